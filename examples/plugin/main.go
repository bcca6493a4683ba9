// This is archimedes with one more plugin: a notepad on which the model keeps findings in view.
//
//	go run . "Read main.go, and note three things that you learn"
package main

import (
	"context"
	"fmt"
	"sync"

	"archimedes/cli"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

func main() { cli.Main(notes) }

var notes = plugin.Plugin{
	ID:          "notes",
	Description: "Keeps the agent's notes in view",
	Settings:    plugin.Fields(shown),
	Setup:       setup,
}

// shown is "archimedes.notes": {"shown": 3} in settings.json, and a row in the settings screens.
var shown = plugin.Setting[int]{Key: "shown", Default: 3, Min: 1, Max: 20, Help: "How many notes are shown"}

// noteArgs gives the tool its JSON Schema, and a call is checked against it.
type noteArgs struct {
	Text string `json:"text" jsonschema:"The note, in one line"`
}

// setup runs for each agent, whenever it opens a session or reloads.
func setup(_ context.Context, host plugin.Host) error {
	pad := &notepad{host: host}
	host.AddTool(tool.Define(tool.Tool{
		Tool:   llm.Tool{Name: "note", Description: "Keep a short finding in the user's view."},
		Effect: tool.Reads,
	}, pad.add))
	host.AddCommand(plugin.Command{Name: "notes-clear", Description: "Clear the notes", Run: pad.clear})
	return nil
}

type notepad struct {
	host plugin.Host

	mu    sync.Mutex // calls that only read run together
	lines []string
}

func (n *notepad) add(_ context.Context, _ tool.Call, args noteArgs) (tool.Result, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, "• "+args.Text)
	n.show()
	return tool.Text(fmt.Sprintf("That is note %d.", len(n.lines))), nil
}

func (n *notepad) clear(context.Context, string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = nil
	n.show()
	return nil
}

// show draws the widget in the terminal and in Studio alike. With no lines it is taken down.
func (n *notepad) show() {
	first := max(0, len(n.lines)-shown.Get(n.host))
	n.host.SetWidget(protocol.AboveEditor, n.lines[first:])
}
