// Package plugin is all that a plugin may see. Behind a Host may be Pi, at the end of a pipe, so everything that is
// passed to one, or comes from one, is plain data.
package plugin

import (
	"cmp"
	"context"
	"fmt"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// Plugin is one feature.
type Plugin struct {
	// ID names it to people and in the protocol, as in "session-name".
	ID string
	// Key ends the name of its settings object, as "sessionName" does "archimedes.sessionName". It defaults to ID.
	Key string
	// OtherKey, if set, names an object whose members count where the plugin's own has none.
	OtherKey    string
	Description string
	// Required plugins cannot be switched off.
	Required bool
	Settings []Field
	// Imposed outranks settings.json, by a field's key.
	Imposed map[string]jsonx.Value
	// Setup runs for each agent whenever it opens a session or reloads, and must not wait. When the agent leaves the
	// session, ctx ends and all that Setup registered is dropped. State that must outlive that goes in the session,
	// with Host.Store, or in Shared.
	Setup func(ctx context.Context, host Host) error
	// View runs on the plugin's goroutine in a terminal, at its start and after a reload, and must not wait.
	// Either it or Setup may be nil.
	View func(terminal Terminal)
}

func (p Plugin) key() string { return cmp.Or(p.Key, p.ID) }

// Manifest is every plugin of a program, in the order in which they are set up and asked.
type Manifest []Plugin

// Configured is a plugin with its switch and its checked settings.
type Configured struct {
	Plugin
	On     bool
	Values Values
}

// Enabled returns the plugins that the user's settings leave on. A bad setting is reported and takes its default.
func (m Manifest) Enabled(settings *config.Settings) (enabled []Configured, problems []error) {
	for _, p := range m {
		if configured, bad := p.Configure(settings); configured.On {
			enabled, problems = append(enabled, configured), append(problems, bad...)
		}
	}
	return enabled, problems
}

// Configure reads the plugin's switch and settings.
func (p Plugin) Configure(settings *config.Settings) (configured Configured, problems []error) {
	object := func(key string) (members map[string]jsonx.Value) {
		key = config.PluginPrefix + key
		if stored := settings.Plugins[key]; stored != nil && jsonx.Unmarshal(stored, &members) != nil {
			problems = append(problems, fmt.Errorf("settings.json: %s must be an object; it is ignored", key))
		}
		return members
	}
	own, other := object(p.key()), object(p.OtherKey)
	on := own["enabled"]
	if on == nil {
		on = object("plugins")[p.ID] // where older versions of the suite kept all switches
	}
	configured = Configured{Plugin: p, On: string(on) != "false" || p.Required, Values: Values{}}
	for _, field := range p.Settings {
		key, stored := p.key(), own[field.Key]
		if stored == nil {
			key, stored = p.OtherKey, other[field.Key]
		}
		if imposed := p.Imposed[field.Key]; imposed != nil {
			stored = imposed
		}
		var err error
		if configured.Values[field.Key], err = field.Read(stored); err != nil {
			problems = append(problems, fmt.Errorf("settings.json: %s%s.%s %w; it is ignored", config.PluginPrefix, key, field.Key, err))
		}
	}
	return configured, problems
}
