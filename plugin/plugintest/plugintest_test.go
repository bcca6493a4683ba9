package plugintest_test

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/plugin/plugintest"
	"archimedes/protocol"
	"archimedes/tool"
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

func TestAToolRunsACommandInTheProject(t *testing.T) {
	where := plugin.Plugin{ID: "where", Setup: func(_ context.Context, host plugin.Host) error {
		run := func(ctx context.Context, _ tool.Call, _ struct{}) (tool.Result, error) {
			output, code, err := plugin.Exec(ctx, host, "touch made; printf said; exit 3")
			host.SetStatus(strconv.Itoa(code))
			return tool.Text(output), err
		}
		host.AddTool(tool.Define(tool.Tool{Tool: llm.Tool{Name: "make", Description: "Make a file."}}, run))
		return nil
	}}
	agent := plugintest.Start(t, where, nil)
	assert.Equal(t, "said", agent.Call("make", nil).Content.Text())
	assert.Equal(t, "3", agent.Status().Texts["where"])
	assert.FileExists(t, filepath.Join(agent.Home.Project, "made"))
}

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
