// Package plugin is all that a plugin may see. A Host may be an engine in this process or another program at the
// end of a pipe, so everything that is passed to one, or comes from one, is plain data.
package plugin

import (
	"context"
	"fmt"

	"archimedes/internal/config"
	"archimedes/internal/jsonx"
)

// Plugin is one feature.
type Plugin struct {
	// ID names it to people and in the protocol, as in "session-name".
	ID string
	// Key ends the name of its settings object, as "sessionName" does "archimedes.sessionName".
	Key         string
	Description string
	// Required plugins cannot be switched off.
	Required bool
	Settings []Field
	// Setup runs for each agent whenever it opens a session or reloads, and must not wait. When the agent leaves the
	// session, ctx ends and all that Setup registered is dropped. State that must outlive that belongs to the
	// function that builds the Plugin.
	Setup func(ctx context.Context, host Host) error
}

// Manifest is every plugin of a program, in the order in which they are set up and asked.
type Manifest []Plugin

// Configured is a plugin with its checked settings.
type Configured struct {
	Plugin
	Values Values
}

// Enabled returns the plugins that the user's settings leave on. A bad setting is reported and takes its default.
func (m Manifest) Enabled(settings *config.Settings) (enabled []Configured, problems []error) {
	// Older versions of the suite kept all switches in one object, by id.
	var legacy map[string]jsonx.Value
	_ = jsonx.Unmarshal(settings.Plugins[config.PluginPrefix+"plugins"], &legacy)

	for _, p := range m {
		key := config.PluginPrefix + p.Key
		var stored map[string]jsonx.Value
		if object := settings.Plugins[key]; object != nil && jsonx.Unmarshal(object, &stored) != nil {
			problems = append(problems, fmt.Errorf("settings.json: %s must be an object; it is ignored", key))
		}
		on := stored["enabled"]
		if on == nil {
			on = legacy[p.ID]
		}
		if string(on) == "false" && !p.Required {
			continue
		}
		values := Values{}
		for _, field := range p.Settings {
			var err error
			if values[field.Key], err = field.read(stored[field.Key]); err != nil {
				problems = append(problems, fmt.Errorf("settings.json: %s.%s %w; it is ignored", key, field.Key, err))
			}
		}
		enabled = append(enabled, Configured{p, values})
	}
	return enabled, problems
}
