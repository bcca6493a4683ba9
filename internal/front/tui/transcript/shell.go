package transcript

import (
	"fmt"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
	"archimedes/tool"
)

// maxLiveOutput bounds what is kept of a command that is still printing.
const maxLiveOutput = 32 << 10

// StartShell adds a command of the user's, whose output comes with that id.
func (t *Transcript) StartShell(id string, command protocol.Bash) {
	c := &call{name: "!", args: jsonx.MustMarshal(map[string]string{"command": command.Command})}
	if command.ExcludeFromContext {
		c.name = "!!"
	}
	t.shells[id] = t.add(c)
	t.shells[id].live = true
}

// Shells returns how many commands of the user's are running.
func (t *Transcript) Shells() int { return len(t.shells) }

func (t *Transcript) shellOutput(update *protocol.BashUpdate) {
	if it := t.shells[update.ID]; it != nil {
		output := it.block.(*call).result.Content.Text() + update.Delta
		t.update(it, pending, tool.Text(output[max(len(output)-maxLiveOutput, 0):]))
	}
}

// EndShell completes a command.
func (t *Transcript) EndShell(id string, result protocol.BashResult) {
	text, state := strings.TrimRight(result.Output, "\n"), failed
	switch {
	case result.Cancelled:
		text += "\nStopped."
	case result.ExitCode != nil && *result.ExitCode != 0:
		text += fmt.Sprintf("\nExit code %d.", *result.ExitCode)
	case result.ExitCode != nil:
		state = succeeded
	}
	if result.FullOutputPath != "" {
		text += "\nAll of the output is in " + result.FullOutputPath
	}
	t.update(t.shells[id], state, tool.Text(text))
	delete(t.shells, id)
}
