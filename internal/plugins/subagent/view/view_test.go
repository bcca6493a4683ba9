package view

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
	"archimedes/tool"
)

func TestCallsThatOtherProgramsStoredAreDrawn(t *testing.T) {
	details := `{"mode":"parallel","results":[
		{"agent":"a","task":"One","exitCode":0,"usage":{"input":1200,"cost":0.5},"finalOutput":"Fine","progressSummary":{"toolCount":2,"durationMs":3000}},
		{"agent":"b","agentSource":"user","task":"Two","exitCode":1,"messages":[],"usage":{"cost":0.25,"contextTokens":5}}]}`
	call := view.ToolView{Result: tool.Result{Details: jsonx.Value(details)}}
	lines := drawCall(call, term.Screen{Width: 50, Theme: &theme.Theme{}})
	assert.Equal(t, `✓ a  One                             2 tools ·  3s
  Fine
✗ b  Two                    failed · 0 tools ·  0s
1 completed · 1 failed · 1.2k tokens · $0.75`, strings.Join(lines, "\n"))
}

func TestAnyFleetFitsAndStaysText(t *testing.T) {
	const hostile = "漢字 \x1b]0;title\a\nmore "
	phases := rapid.SampledFrom([]status.Phase{status.Queued, status.Running, status.Failed, hostile})
	rapid.Check(t, func(t *rapid.T) {
		var runs []status.Run
		for n := range rapid.IntRange(1, 30).Draw(t, "runs") {
			runs = append(runs, status.Run{
				Number: n + 1, Parent: rapid.IntRange(0, 30).Draw(t, "parent"), Agent: hostile,
				Task: strings.Repeat(hostile, 9), Error: hostile,
				Output: hostile, Branch: hostile,
				Calls: []status.Call{{Name: hostile, Preview: hostile, Running: true}},
				Phase: phases.Draw(t, "phase"),
			})
		}
		require.Len(t, treeOf(runs), len(runs))
		screen := term.Screen{Width: rapid.IntRange(10, 200).Draw(t, "width"), Theme: theme.Builtin(true)}
		most := rapid.IntRange(1, 20).Draw(t, "rows")
		lines := widget(treeOf(runs), most, screen)
		require.LessOrEqual(t, len(lines), most)
		result := tool.Result{Details: status.CallDetails.Encode(status.Details{Results: runs})}
		call := view.ToolView{Result: result, Expanded: rapid.Bool().Draw(t, "expanded")}
		for _, line := range append(lines, drawCall(call, screen)...) {
			require.LessOrEqual(t, term.Width(line), screen.Width, line)
			require.NotContains(t, line, "\x1b]")
			require.NotContains(t, line, "\n")
		}
	})
}
