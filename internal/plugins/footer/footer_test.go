package footer

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"archimedes/plugin/view"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/protocol"
)

// stillTerminal keeps slow work until a test runs it.
type stillTerminal struct {
	view.Terminal
	dir    string
	footer []string
	work   []func(context.Context) func()
	event  func(protocol.Record)
	key    func()
}

func (*stillTerminal) Settings() plugin.Values {
	return plugin.Values{"splitThreshold": 150, "icons": false}
}
func (*stillTerminal) Env() environ.Env { return nil }

func (*stillTerminal) OnScreen(do func(term.Screen)) {
	do(term.Screen{Width: 80, Theme: &theme.Theme{}})
}
func (s *stillTerminal) OnStatus(do func(view.Status))        { do(view.Status{WorkDir: s.dir}) }
func (s *stillTerminal) OnEvent(do func(protocol.Record))     { s.event = do }
func (s *stillTerminal) OnKey(do func())                      { s.key = do }
func (s *stillTerminal) SetFooter(lines []string)             { s.footer = lines }
func (s *stillTerminal) Go(work func(context.Context) func()) { s.work = append(s.work, work) }

func TestGitIsAskedAfterTheFirstFooterAndThenOnlyWithAReason(t *testing.T) { synctest.Test(t, askGit) }

func askGit(t *testing.T) {
	terminal := &stillTerminal{dir: t.TempDir()}
	startView(terminal)
	assert.Contains(t, terminal.footer[0], "no model")
	for range 5 {
		terminal.event(&protocol.ToolEnd{ToolName: "edit"})
	}
	require.Len(t, terminal.work, 1, "one at a time")
	terminal.work[0](t.Context())()
	require.Len(t, terminal.work, 2, "once more for all that happened meanwhile")
	terminal.work[1](t.Context())()

	terminal.event(&protocol.ToolEnd{ToolName: "read"})
	terminal.event(&protocol.TurnStart{})
	assert.Len(t, terminal.work, 2)

	terminal.key()
	assert.Len(t, terminal.work, 2)
	time.Sleep(freshFor + time.Second)
	terminal.key()
	assert.Len(t, terminal.work, 3, "the person may have been elsewhere")
}
