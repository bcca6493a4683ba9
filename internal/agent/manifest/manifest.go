// Package manifest lists a program's plugins, and reads and writes their switches and settings in settings.json.
package manifest

import (
	"cmp"
	"fmt"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// List is every plugin of a program, in the order in which they are set up and asked.
type List []plugin.Plugin

// Find returns the plugin with that ID, or the zero value.
func (m List) Find(id string) plugin.Plugin {
	if at := slices.IndexFunc(m, func(p plugin.Plugin) bool { return p.ID == id }); at >= 0 {
		return m[at]
	}
	return plugin.Plugin{}
}

// Last returns the last plugin whose capabilities fit, or the zero value.
func (m List) Last(fits func(plugin.Capabilities) bool) plugin.Plugin {
	for _, p := range slices.Backward(m) {
		if fits(p.Capabilities) {
			return p
		}
	}
	return plugin.Plugin{}
}

// Configured is a plugin with its switch and its checked settings.
type Configured struct {
	plugin.Plugin
	On     bool
	Values plugin.Values
}

// Enabled returns the plugins that the user's settings leave on. A bad setting is reported and takes its default.
func (m List) Enabled(settings *config.Settings) (enabled []Configured, problems []error) {
	for _, p := range m {
		if configured, bad := Configure(p, settings); configured.On {
			enabled = append(enabled, configured)
			problems = append(problems, bad...)
		}
	}
	return enabled, problems
}

// Configure reads a plugin's switch and settings.
func Configure(p plugin.Plugin, settings *config.Settings) (configured Configured, problems []error) {
	object := func(key string) (members map[string]jsonx.Value) {
		key = config.PluginPrefix + key
		if stored := settings.Plugins[key]; stored != nil && jsonx.Unmarshal(stored, &members) != nil {
			problems = append(problems, fmt.Errorf("settings.json: %s must be an object; it is ignored", key))
		}
		return members
	}
	own, other := object(keyOf(p)), object(p.OtherKey)
	on := own["enabled"]
	if on == nil {
		on = object("plugins")[p.ID] // where older versions of the suite kept all switches
	}
	configured = Configured{Plugin: p, On: string(on) != "false" || p.Required, Values: plugin.Values{}}
	for _, field := range p.Settings {
		key, stored := keyOf(p), own[field.Key]
		if stored == nil {
			key, stored = p.OtherKey, other[field.Key]
		}
		if imposed := p.Imposed[field.Key]; imposed != nil {
			stored = imposed
		}
		value, err := field.Read(stored)
		configured.Values[field.Key] = value
		if err != nil {
			name := config.PluginPrefix + key + "." + field.Key
			problems = append(problems, fmt.Errorf("settings.json: %s %w; it is ignored", name, err))
		}
	}
	return configured, problems
}

func keyOf(p plugin.Plugin) string { return cmp.Or(p.Key, p.ID) }
