// Package plugin is all that a plugin may see. Behind a Host may be Pi, at the end of a pipe, so everything that is
// passed to one, or comes from one, is plain data.
//
// An i18n.ID is a string. Any text will do, also one that is made at run time: Studio shows as it is what it has no
// translation for.
package plugin

import (
	"context"

	"archimedes/internal/sys/i18n"
	"archimedes/plugin/view"
	"archimedes/tool"
)

// JSON is encoded JSON, as a []byte that json.Marshal gives and json.Unmarshal takes.
type JSON = tool.JSON

// Plugin is one feature.
type Plugin struct {
	// ID names it to people and in the protocol, as in "session-name".
	ID string
	// Key ends the name of its settings object, as "sessionName" does "archimedes.sessionName". It defaults to ID.
	Key string
	// OtherKey, if set, names an object whose members count where the plugin's own has none.
	OtherKey    string
	Description i18n.ID
	// Required plugins cannot be switched off.
	Required bool
	// Settings lists each Setting; see Fields.
	Settings []Field
	// Declares lists its State, News, Actions and Details. Studio's TypeScript types are generated from them.
	Declares []Declaration
	// Capabilities tell front ends what the state and the tools mean.
	Capabilities Capabilities
	// Imposed outranks settings.json, by a field's key.
	Imposed map[string]JSON
	// Setup runs for each agent whenever it opens a session or reloads, and must not wait. When the agent leaves the
	// session, ctx ends and all that Setup registered is dropped. State that must outlive that goes in the session,
	// with Host.Store, or in Shared.
	Setup func(ctx context.Context, host Host) error
	// View runs on the plugin's goroutine in a terminal, at its start and after a reload, and must not wait.
	// Either it or Setup may be nil.
	View func(terminal view.Terminal)
}
