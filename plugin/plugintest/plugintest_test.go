package plugintest_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/plugin"
	"archimedes/plugin/plugintest"
	"archimedes/protocol"
)

var greeter = plugin.Plugin{ID: "greeter", Setup: func(_ context.Context, host plugin.Host) error {
	host.AddCommand(plugin.Command{Name: "greet", Run: func(ctx context.Context, _ string) error {
		answers, err := host.Ask(ctx, protocol.Form{Questions: []protocol.Question{{Kind: protocol.Input, Title: "Whom?"}}})
		if err == nil {
			host.Notify(protocol.SeverityInfo, "Hello, "+answers[0].Text)
		}
		return err
	}})
	return nil
}}

// recorder keeps the failure that would have ended the test.
type recorder struct {
	testing.TB
	failure error
}

func (r *recorder) Fatal(args ...any) { r.failure = errors.Join(r.failure, args[0].(error)) }

func TestFormsAreAnsweredAndAPluginsErrorFailsTheTest(t *testing.T) {
	test := &recorder{TB: t}
	agent := plugintest.Start(test, greeter, nil)
	agent.WillAnswer(protocol.Answer{Text: "world"})
	agent.Say("/greet")
	assert.Equal(t, []string{"Hello, world"}, agent.Notices())
	assert.NoError(t, test.failure)

	agent.Say("/greet")
	assert.EqualError(t, test.failure, "command: the question was dismissed")
}
