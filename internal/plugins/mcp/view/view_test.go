package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/plugins/mcp/setup"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
	"archimedes/protocol"
	"archimedes/tool"
)

const hostile = "漢字 \x1b]0;title\a\n\tmore "

// terminal keeps the last frame, and the actions that have not been answered.
type terminal struct {
	view.Terminal
	*display
	onKey func(keys.Key)
	frame term.Frame
	sent  []string
	data  jsonx.Value
}

func (t *terminal) OpenOverlay(onKey func(keys.Key)) view.Overlay { t.onKey = onKey; return t }
func (t *terminal) Act(action string, data jsonx.Value) {
	t.sent = append(t.sent, action)
	t.data = data
}
func (t *terminal) Env() environ.Env                   { return environ.Env{"HOME=/home"} }
func (t *terminal) Draw(frame term.Frame)              { t.frame = frame }
func (t *terminal) Close()                             { t.frame = term.Frame{} }
func (t *terminal) After(time.Duration, func()) func() { return func() {} }
func (t *terminal) Notify(protocol.Severity, string)   {}

func (t *terminal) ClaimCalls(view.Claim, func(view.ToolView, term.Screen) []string) {}

func newTerminal(width, height int) *terminal {
	t := new(terminal)
	t.display = &display{
		terminal: t, keys: keys.Default(false), untick: func() {}, screen: term.Screen{
			Width: width, Height: height, Theme: theme.Builtin(true),
		},
	}
	return t
}

func (t *terminal) press(names ...string) {
	for _, name := range names {
		text := map[string]string{"": hostile, "space": " "}[name]
		if len(name) == 1 {
			text = name
		}
		t.onKey(keys.Key{Name: name, Text: text})
	}
}

func (t *terminal) text() string { return term.Unstyled(strings.Join(t.frame.Lines, "\n")) }

func crowd(servers, tools int, suffix string) (state status.State, listed status.News) {
	phases := []status.Phase{
		status.Connected, status.NeedsAuth, status.Failed, status.Disabled, status.Idle, status.Connecting,
	}
	listed = status.News{Action: status.ListTools.Name, Tools: map[string][]status.Tool{}}
	for i := range servers {
		name := fmt.Sprint("server", i, suffix)
		state.Servers = append(state.Servers, status.Server{
			Name: name, Description: suffix, Source: suffix, Address: suffix, Phase: phases[i%len(phases)],
			Error: strings.Repeat(suffix, i*20), SignsIn: true,
		})
		for j := range tools {
			listed.Tools[name] = append(listed.Tools[name], status.Tool{
				Name: fmt.Sprint("tool", j, suffix), Description: strings.Repeat("Does things. "+suffix, 20),
			})
		}
	}
	return state, listed
}

func requireText(t require.TestingT, lines []string, width int) {
	for _, line := range lines {
		require.LessOrEqual(t, term.Width(line), width, line)
		require.NotContains(t, line, "\x1b]")
		require.NotContains(t, line, "\n")
	}
}

func TestAnyKeysLeaveADialogThatFitsAndStaysText(t *testing.T) {
	state, listed := crowd(6, 3, hostile)
	state.Problems = []string{hostile, strings.Repeat(hostile, 20), hostile}
	survey := &setup.Survey{
		Exists: true, Presets: []setup.Preset{{Name: "one"}},
		Sources: []setup.Source{
			{Path: hostile, Names: []string{hostile}}, {Problem: strings.Repeat(hostile, 40)}, {}, {}, {}, {},
		},
	}
	entry := setup.Entry{
		Name: hostile, Source: hostile, Fate: setup.Added, Address: hostile, Warnings: []string{hostile},
		Notes: []string{hostile},
	}
	preview := &setup.Preview{Entries: []setup.Entry{
		entry, {Name: hostile, Reason: hostile}, entry, {Name: hostile, Fate: setup.Kept},
	}}
	names := []string{
		"enter", "enter", "down", "down", "up", "pagedown", "space", "escape", "ctrl+s", "backspace", "/", "a", "e",
		"l", "r", "",
	}
	rapid.Check(t, func(t *rapid.T) {
		shown := newTerminal(rapid.IntRange(30, 200).Draw(t, "width"), rapid.IntRange(12, 60).Draw(t, "height"))
		shown.takeState(state)
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 10, 30).Draw(t, "keys") {
			if shown.dialog == nil {
				shown.command(rapid.SampledFrom([]string{"", "setup"}).Draw(t, "command"))
			}
			shown.press(name)
			if len(shown.sent) > 0 && rapid.Bool().Draw(t, "answered") {
				action, message, failed := shown.sent[0], strings.Repeat(hostile, 9), rapid.Bool().Draw(t, "failed")
				shown.sent = shown.sent[1:]
				switch action {
				case status.ListTools.Name:
					shown.takeNews(listed)
				case setup.PreviewImport.Name:
					shown.takeSetupNews(setup.News{Action: action, Survey: survey, Preview: preview})
				case setup.Look.Name, setup.Scaffold.Name, setup.AddPreset.Name, setup.Import.Name:
					shown.takeSetupNews(setup.News{Action: action, Survey: survey, Message: message, Failed: failed})
				default:
					shown.takeNews(status.News{Action: action, Message: message, Failed: failed})
				}
			}
			require.LessOrEqual(t, len(shown.frame.Lines), shown.screen.Height-4, shown.text())
			requireText(t, shown.frame.Lines, shown.screen.Width)
		}
	})
}

func TestThePanelWaitsForTheFirstState(t *testing.T) {
	shown := newTerminal(80, 24)
	shown.command("")
	assert.Contains(t, shown.text(), "Reading…")
	shown.takeState(status.State{Servers: []status.Server{}})
	assert.Contains(t, shown.text(), "MCP setup")
}

func TestUnsavedChoicesAndTheCursorOutliveANewListOfTools(t *testing.T) {
	shown := newTerminal(80, 24)
	state, listed := crowd(2, 2, "")
	shown.takeState(state)
	shown.command("")
	shown.takeNews(listed)
	shown.press("enter", "down", "down", "space")

	listed.Tools["server0"] = append([]status.Tool{{Name: "new", Direct: true}}, listed.Tools["server0"]...)
	shown.takeNews(listed)
	assert.Contains(t, shown.text(), "›   * [✓] tool1")
	shown.press("ctrl+s")
	assert.JSONEq(t, `{"server0": ["new", "tool1"]}`, string(shown.data))
}

func TestEachUseOfTheGatewayHasItsTwoLines(t *testing.T) {
	direct := map[string]status.Target{"db_rows": {Server: "db", Tool: "rows"}}
	for args, want := range map[string]string{
		`{}`:                               "status|done",
		`{"server": "db", "search": null}`: "list|server: db",
		`{"search": "x", "server": "db"}`:  "search db|query: x",
		`{"describe": "db_rows"}`:          "describe|tool: db_rows",
		`{"connect": "db"}`:                "connect|server: db",
		`{"resources": "db"}`:              "resources|server: db",
		`{"read": "a:b", "server": "db"}`:  "read db|uri: a:b",
		`{"tool": "db_rows", "args": {"limit": 5, "schema": "s", "table": "t"}}`: "db/rows|table: t",
		`{"tool": "rows", "server": "db", "args": "{\"z\": 5, \"a\": [1]}"}`:     "db/rows|z: 5",
		`{"tool": "rows", "table": "t"}`:                                         "rows|table: t",
		`{"tool": "rows", "args": "{not JSON"}`:                                  "rows|done",
	} {
		lines := drawCall(view.ToolView{Name: "mcp", Args: jsonx.Value(args), Result: tool.Text("hidden")}, direct,
			"ctrl+o", term.Screen{Width: 60, Theme: theme.Builtin(true)})
		target, summary, _ := strings.Cut(want, "|")
		assert.Equal(t, "● mcp "+target+"\n  → "+summary+" (ctrl+o)", term.Unstyled(strings.Join(lines, "\n")))
	}
}

func TestACallFitsAndStaysText(t *testing.T) {
	args := jsonx.MustMarshal(map[string]string{hostile: strings.Repeat(hostile, 30)})
	rapid.Check(t, func(t *rapid.T) {
		call := view.ToolView{
			Name:   rapid.SampledFrom([]string{"mcp", hostile}).Draw(t, "name"),
			Result: tool.Text(strings.Repeat(hostile, 30)),
			Args: rapid.SampledFrom(
				[]jsonx.Value{nil, args, jsonx.MustMarshal(map[string]string{"tool": hostile, "args": hostile})},
			).Draw(t, "args"),
		}
		call.Expanded, call.Running, call.Failed = rapid.Bool().Draw(t, "expanded"), rapid.Bool().Draw(t,
			"running"), rapid.Bool().Draw(t, "failed")
		width := rapid.IntRange(8, 120).Draw(t, "width")
		requireText(t, drawCall(call, nil, "ctrl+o", term.Screen{Width: width, Theme: theme.Builtin(true)}), width)
	})
}

// BenchmarkPanel has 30 servers with 1,020 tools, all of which the search finds.
func BenchmarkPanel(b *testing.B) {
	for name, presses := range map[string][]string{"move": {"down", "down"}, "search": {"/", "s", "backspace"}} {
		b.Run(name, func(b *testing.B) {
			shown := newTerminal(120, 40)
			state, listed := crowd(30, 34, "")
			shown.takeState(state)
			shown.command("")
			shown.takeNews(listed)
			shown.press("/", "t", "h", "i", "n", "g", "enter")
			shown.press(presses[:len(presses)-2]...)
			for b.Loop() {
				shown.press(presses[len(presses)-2:]...)
			}
		})
	}
}
