package changes

import (
	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

// What the plugin declares for going back to before a prompt.
var (
	// Offer has the Points sent as Offered.
	Offer   = plugin.Action[plugin.None, plugin.None]{Plugin: ID, Name: "offer"}
	Offered = plugin.News[Points]{Plugin: ID}
	GoBack  = plugin.Action[Destination, plugin.None]{Plugin: ID, Name: "go_back"}
)

// RewindHelp describes /rewind.
const RewindHelp i18n.ID = "Go back to before a prompt: the conversation, the code or both"

// Points are the prompts of the active branch, oldest first.
type Points struct {
	Points []Point `json:"points"`
}

// Point is a prompt to which one can go back.
type Point struct {
	EntryID string `json:"entryId"`
	// Prompt is the start of its text.
	Prompt string `json:"prompt"`
	// Files are the first of those that changed in answer to it, and Changed counts them all.
	Files   []Touched `json:"files"`
	Changed int       `json:"changed"`
	// Restores counts the files that are not as they were before it, and Incomplete says that not all is on record.
	Restores   int  `json:"restores"`
	Incomplete bool `json:"incomplete,omitzero"`
}

// Touched is a file that changed.
type Touched struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
}

// Scope is what goes back. It is also the label of that choice.
type Scope string

// The scopes.
const (
	Both         = Scope(i18n.ID("Conversation and code"))
	Conversation = Scope(i18n.ID("Conversation only"))
	Code         = Scope(i18n.ID("Code only"))
)

// Scopes lists them as they are offered.
func Scopes() []Scope { return []Scope{Both, Conversation, Code} }

// Destination is the place before a prompt.
type Destination struct {
	EntryID string `json:"entryId"`
	Scope   Scope  `json:"scope"`
}
