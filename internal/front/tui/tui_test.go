//go:build unix

package tui

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/front/tui/ui"
	"archimedes/llm"
	"archimedes/protocol"
)

// brokenEngine answers the questions of the start. Given a prompt, it fills the editor and then makes the UI panic.
type brokenEngine struct {
	dir     string
	records chan []protocol.Record
}

func (e brokenEngine) Send(id string, command protocol.Record) {
	response := &protocol.Response{ID: id, Success: true}
	records := []protocol.Record{response}
	switch command.(type) {
	case *protocol.Hello:
		records = []protocol.Record{
			&protocol.WorkspaceChanged{Workspace: protocol.Workspace{WorkDir: e.dir}},
			&protocol.StateChanged{State: protocol.State{Model: &llm.Model{}}},
			response,
		}
	case *protocol.Prompt:
		records = append(records, &protocol.UIRequest{Method: "set_editor_text", Text: new("half a thought")},
			(*protocol.Warning)(nil))
	}
	e.records <- records
}

func (e brokenEngine) Receive() []protocol.Record { return <-e.records }

func (e brokenEngine) Close() { close(e.records) }

func TestAPanicLeavesTheDraftBehind(t *testing.T) {
	dir := t.TempDir()
	keyboard, in, err := pty.Open()
	require.NoError(t, err)
	defer in.Close()
	defer keyboard.Close()
	out, err := os.Create(filepath.Join(dir, "screen"))
	require.NoError(t, err)
	defer out.Close()

	_, err = Run(t.Context(), Options{
		Conn: brokenEngine{dir, make(chan []protocol.Record, 100)}, Home: ui.Home{AgentDir: dir}, In: in, Out: out,
		Prompts: []*protocol.Prompt{{Message: "Start"}},
	})
	require.ErrorIs(t, err, errPanic)
	written, err := os.ReadFile(out.Name())
	require.NoError(t, err)
	assert.Regexp(t, `\nhalf a thought\n$`, string(written))
}
