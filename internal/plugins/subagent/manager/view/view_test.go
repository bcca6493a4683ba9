package view

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/resources/agentstore"
	"archimedes/internal/plugins/subagent/manager"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

const hostile = "漢字 \x1b]0;title\a\n\tmore "

// terminal keeps the last frame and the last action's data.
type terminal struct {
	view.Terminal
	frame term.Frame
	sent  jsonx.Value
}

func (t *terminal) OpenOverlay(func(keys.Key)) view.Overlay { return t }
func (t *terminal) Act(_ string, data jsonx.Value)          { t.sent = data }
func (t *terminal) Env() environ.Env                        { return environ.Env{"HOME=/home"} }
func (t *terminal) Draw(frame term.Frame)                   { t.frame = frame }
func (t *terminal) Close()                                  {}

func hostileRoster() *agentstore.Roster {
	agent := resources.Agent{
		Name: hostile, Description: hostile, Model: hostile, Tools: []string{hostile},
		Body: strings.Repeat(hostile, 40), Scope: agentstore.User, Path: hostile,
	}
	return &agentstore.Roster{
		Entries: []agentstore.Entry{
			{Agent: agent}, {Agent: agent, ShadowedBy: agentstore.User}, {Agent: agent, Problem: hostile},
		},
		Places: []resources.AgentPlace{
			{Scope: agentstore.User, Dir: hostile}, {Scope: agentstore.Project, NeedsTrust: true},
		},
		Models: []string{hostile}, Tools: []string{"read"}, Problems: []string{hostile},
	}
}

func opened(width, height int) (*dialog, *terminal) {
	shown := &terminal{}
	d := &dialog{terminal: shown, screen: term.Screen{Width: width, Height: height, Theme: theme.Builtin(true)}}
	d.open("")
	d.take(manager.News{Agents: hostileRoster()})
	return d, shown
}

func TestWhatWasNotEditedIsSentAsItCame(t *testing.T) {
	d, shown := opened(80, 24)
	d.key(keys.Key{Name: "enter"})
	require.False(t, d.form.dirty())
	d.key(keys.Key{Name: "ctrl+s"})
	var change agentstore.Change
	require.NoError(t, jsonx.Unmarshal(shown.sent, &change))
	require.Equal(t, hostileRoster().Entries[0].Agent, change.Agent)

	d.take(manager.News{Agents: hostileRoster(), Outcome: manager.Failed})
	require.NotNil(t, d.form, "a failed save keeps the form")
}

func TestAnyKeysLeaveADialogThatFitsAndStaysText(t *testing.T) {
	names := []string{
		"enter", "enter", "down", "down", "tab", "up", "shift+tab", "space", "escape",
		"ctrl+n", "ctrl+d", "ctrl+s", "backspace", "",
	}
	rapid.Check(t, func(t *rapid.T) {
		d, shown := opened(rapid.IntRange(40, 200).Draw(t, "width"), rapid.IntRange(14, 60).Draw(t, "height"))
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 20, 60).Draw(t, "keys") {
			d.key(keys.Key{Name: name, Text: map[string]string{"": hostile, "space": " "}[name]})
			if d.waiting {
				outcomes := rapid.SampledFrom([]string{manager.Done, manager.Failed, manager.Conflict})
				d.take(manager.News{Agents: hostileRoster(), Outcome: outcomes.Draw(t, "outcome")})
			}
			require.LessOrEqual(t, len(shown.frame.Lines), d.screen.Height)
			if caret := shown.frame.Caret; caret != nil {
				require.True(t, caret.Y > 0 && caret.Y < len(shown.frame.Lines)-1 && caret.X < d.screen.Width, caret)
			}
			for _, line := range shown.frame.Lines {
				require.Equal(t, d.screen.Width, term.Width(line), line)
				require.NotContains(t, line, "\x1b]")
				require.NotContains(t, line, "\n")
			}
		}
	})
}
