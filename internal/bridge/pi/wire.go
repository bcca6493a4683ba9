// Package pi runs the plugins inside Pi, as the child of the package in pi/, and lets Studio drive a Pi.
package pi

import (
	"archimedes/internal/bridge/pi/guest"
	"archimedes/internal/bridge/relay"
	"archimedes/internal/front/tui"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
)

// The adapter writes a Start, and then News and the requests of a calls.Table. We write Orders and replies. Each is a
// line of JSON. The package and the binary are of one version, so none of this is a public protocol.

// StudioVariable names the socket at which the child reaches the Studio that has started its Pi.
const StudioVariable = "ARCHIMEDES_STUDIO_SOCKET"

// Start is the session that the child is for.
type Start struct {
	Plugins     []string       `json:"plugins"`
	Header      session.Header `json:"header"`
	SessionFile string         `json:"sessionFile"`
	// Reason is why Pi has started the session, as for plugin.Transition.
	Reason string `json:"reason"`
	// Mode is Pi's: tui, rpc, json or print.
	Mode string `json:"mode"`
	// Permission is the value of that flag for Pi's first child, and Chosen the last Order's for the others.
	Permission string `json:"permission"`
	Chosen     string `json:"chosen,omitzero"`
	// Distrusted is Pi's refusal of the project. Its consent counts only with the flag --approve, or if it is saved.
	Distrusted bool     `json:"distrusted"`
	Flags      []string `json:"flags"`
}

// News is taken in order, and its members in theirs.
type News struct {
	Entries []jsonx.Value `json:"entries,omitzero"`
	// Leaf is "" at the start of the session.
	Leaf     *string         `json:"leaf,omitzero"`
	CaughtUp int             `json:"caughtUp,omitzero"`
	Catalog  *Catalog        `json:"catalog,omitzero"`
	Choice   *Choice         `json:"choice,omitzero"`
	Event    jsonx.Value     `json:"event,omitzero"`
	Moved    *Moved          `json:"moved,omitzero"`
	Answer   *Answer         `json:"answer,omitzero"`
	Streamed *relay.Streamed `json:"streamed,omitzero"`
	// Leaving is why Pi is about to end the session, as for plugin.Transition.
	Leaving string `json:"leaving,omitzero"`

	Look     *Look             `json:"look,omitzero"`
	Statuses map[string]string `json:"statuses,omitzero"`
	Typed    bool              `json:"typed,omitzero"`
	Key      *keys.Key         `json:"key,omitzero"`
	Paste    string            `json:"paste,omitzero"`
	Command  *Command          `json:"command,omitzero"`
}

// Catalog is the models that Pi can call, and the providers that its extensions or flags have changed.
type Catalog struct {
	Models  []*llm.Model `json:"models"`
	Altered []string     `json:"altered"`
}

// Choice is Pi's model, and the tools that its user has switched off.
type Choice struct {
	Model    *llm.Model `json:"model,omitzero"`
	Thinking llm.Level  `json:"thinking"`
	Withheld []string   `json:"withheld"`
	// ForeignShell says that the adapter cannot hand over the calls of bash.
	ForeignShell bool `json:"foreignShell,omitzero"`
}

// Answer answers a dialog of an Order's.
type Answer struct {
	ID       string              `json:"id"`
	Response protocol.UIResponse `json:"response"`
}

// Move asks for a move in the tree, and is answered by the Moved with its ID.
type Move struct {
	ID      int    `json:"id"`
	EntryID string `json:"entryId"`
}

// Moved is what came of a Move.
type Moved struct {
	ID        int    `json:"id"`
	Cancelled bool   `json:"cancelled,omitzero"`
	Error     string `json:"error,omitzero"`
}

// Look is the terminal's size and Pi's theme.
type Look struct {
	Width     int         `json:"width"`
	Height    int         `json:"height"`
	Theme     theme.Theme `json:"theme"`
	TrueColor bool        `json:"trueColor"`
}

// Command is a slash command.
type Command struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Order has one member.
type Order struct {
	Offer *guest.Offer   `json:"offer,omitzero"`
	Keep  *session.Entry `json:"keep,omitzero"`
	// CatchUp is answered by News with this number.
	CatchUp int                 `json:"catchUp,omitzero"`
	Move    *Move               `json:"move,omitzero"`
	Deliver *Delivery           `json:"deliver,omitzero"`
	UI      *protocol.UIRequest `json:"ui,omitzero"`
	Ask     *relay.ModelRequest `json:"ask,omitzero"`
	// Abort is the id of an Ask.
	Abort  int    `json:"abort,omitzero"`
	Chosen string `json:"chosen,omitzero"`
	// Quit says that the Studio which started Pi is gone.
	Quit bool `json:"quit,omitzero"`

	Scene  *tui.Scene  `json:"scene,omitzero"`
	Signal string      `json:"signal,omitzero"`
	Insert string      `json:"insert,omitzero"`
	Attach *Attachment `json:"attach,omitzero"`
}

// Delivery is a plugin's message to the model.
type Delivery struct {
	Message *llm.Message      `json:"message"`
	As      protocol.Delivery `json:"as"`
}

// Attachment is as for view.Keyboard.
type Attachment struct {
	Image     llm.Block `json:"image"`
	Replacing string    `json:"replacing"`
}
