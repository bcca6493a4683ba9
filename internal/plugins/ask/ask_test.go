package ask

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
	"archimedes/tool"
)

func TestLooseArgumentsAreRepairedAndUselessOnesRefused(t *testing.T) {
	asking := askTool(nil)
	const loose = `{"prompt":"Which?","choices":["a",{"label":"b"}],"multiSelect":"true"}`
	prepared, err := asking.Prepare(jsonx.Value(loose))
	require.NoError(t, err)
	const want = `{"questions":[{"question":"Which?","options":[{"label":"a"},{"label":"b"}],"multi":true}]}`
	assert.JSONEq(t, want, string(prepared))
	assert.NotContains(t, string(asking.Parameters), "allowOther")

	for args, want := range map[string]string{
		`{"questions":[]}`: "from 1 to 20",
		`{"questions":[{"question":" ","options":["a"]}]}`:                   "question is empty",
		`{"questions":[{"question":"?","options":[""],"allowOther":false}]}`: "has no option",
	} {
		_, err := asking.Prepare(jsonx.Value(args))
		assert.ErrorContains(t, err, want)
	}
}

func TestStudiosStoredCallsAreDrawn(t *testing.T) {
	details := `{"questions":[{"id":"a","prompt":"Tabs?"},{"id":"b","prompt":"Width?"}],
		"answers":[{"id":"a","value":"y","label":"Yes"}]}`
	call := view.ToolView{Result: tool.Result{Details: jsonx.Value(details)}}
	lines := drawCall(call, term.Screen{Width: 40, Theme: &theme.Theme{}})
	assert.Equal(t, "Tabs?\n› Yes\nWidth?\n› Nothing chosen", strings.Join(lines, "\n"))
}
