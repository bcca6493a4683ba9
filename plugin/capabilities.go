package plugin

import (
	"archimedes/internal/sys/i18n"
	"archimedes/protocol"
)

// Capabilities put a plugin in terms that every front end knows, so that none has to know the plugin. All are optional.
// The functions get the plugin's published state, for State.Read, and do nothing but read it.
type Capabilities struct {
	// ToolKinds says what its tools do, by name, for an editor's icons.
	ToolKinds map[string]ToolKind
	// Plan returns the steps that an editor shows as the agent's plan.
	Plan func(state JSON) []PlanEntry
	// Busy reports work in the background, for which Studio keeps a session open that nobody looks at.
	Busy        func(state JSON) bool
	Modes       *Modes
	Transcripts *Transcripts
}

// ToolKind is one of the Agent Client Protocol's kinds of tool.
type ToolKind string

// Some kinds of tool. A call of KindExecute is headed by its argument "command".
const (
	KindExecute    ToolKind = "execute"
	KindFetch      ToolKind = "fetch"
	KindSearch     ToolKind = "search"
	KindThink      ToolKind = "think"
	KindSwitchMode ToolKind = "switch_mode"
)

// PlanEntry is one step of a plan.
type PlanEntry struct {
	Content string
	// Status is "pending", "in_progress" or "completed".
	Status string
}

// Modes are ways of working among which the person picks. An editor has one picker, which goes to the last plugin
// that has modes and has published a state.
type Modes struct {
	Choices []Mode
	Read    func(state JSON) ModeState
	// Set returns the command that picks a mode.
	Set func(id string) *protocol.PluginAction
}

// Mode is one of Modes.Choices.
type Mode struct {
	ID                string
	Name, Description i18n.ID
}

// ModeState is how Modes stand.
type ModeState struct {
	// Current is the ID of the mode in force.
	Current string
	// Chosen is what the person has picked in place of their settings, in a form that Set takes, or "".
	Chosen string
	// Temporary says that Current lies over that choice, which holds again when it ends.
	Temporary bool
}
