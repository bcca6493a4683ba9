package hooks

import (
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// These hooks reach into a run further than plugins are promised. They are for the host of Pi's extensions.
var (
	// Event sees each event of a run before clients do, and the run waits for it.
	Event = plugin.Hook[protocol.Record, plugin.None]{Name: "event"}

	// Message may replace a finished message before it is saved.
	Message = plugin.Hook[plugin.None, *llm.Message]{Name: "message_end"}

	// TurnEnd says whether there is to be another turn in any case.
	TurnEnd = plugin.Hook[*protocol.TurnEnd, bool]{Name: "turn_end"}

	// Context may change what one request says. The session stays as it is.
	Context = plugin.Hook[plugin.None, Prompt]{Name: "context"}

	// Client may put another client in the way of a request.
	Client = plugin.Hook[plugin.None, llm.Client]{Name: "provider"}

	// UserShell may run a command of the user's itself, and then returns its result.
	UserShell = plugin.Hook[ShellRequest, *protocol.BashResult]{Name: "user_bash", Guard: true}

	// PrepareMove sees a move in the tree before anything is summarised, and may supply the summary.
	PrepareMove = plugin.Hook[Move, *plugin.Summary]{Name: "tree_summary", Guard: true}
)

// Prompt is the content of a request.
type Prompt struct {
	System   string
	Messages []*llm.Message
}

// ShellRequest is a command of the user's, and the way to show its output.
type ShellRequest struct {
	*protocol.Bash
	OnOutput func(chunk string)
}

// Move is a move in the tree, with the entries that it leaves behind.
type Move struct {
	*protocol.NavigateTree
	Left []*session.Entry
}
