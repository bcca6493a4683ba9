package manifest

import (
	"fmt"

	"archimedes/internal/store/config"
	"archimedes/plugin"
)

// legacySwitches is where older versions of the suite kept every plugin's switch, by its id.
const legacySwitches = config.PluginPrefix + "plugins"

// Store writes a setting where settings.json has it now, so that the suite inside Pi sees the change too.
func Store(p plugin.Plugin, doc *config.Document, key string, value any) error {
	for _, field := range p.Settings {
		if field.Key == key && field.Check != nil {
			if err := field.Check(value); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	object, other := config.PluginPrefix+keyOf(p), config.PluginPrefix+p.OtherKey
	if doc.Get(object, key) == nil && doc.Get(other, key) != nil {
		object = other
	}
	return doc.Set(value, object, key)
}

// Switching is the edit that turns a plugin on or off. It first moves the legacy switches to their plugins' objects.
func (m List) Switching(flipped plugin.Plugin, on bool) func(*config.Document) error {
	return func(doc *config.Document) error {
		for _, p := range m {
			legacy := doc.Get(legacySwitches, p.ID)
			if legacy == nil {
				continue
			}
			if string(legacy) == "false" && doc.Get(config.PluginPrefix+keyOf(p), "enabled") == nil {
				if err := doc.Set(false, config.PluginPrefix+keyOf(p), "enabled"); err != nil {
					return err
				}
			}
			doc.Unset(legacySwitches, p.ID)
		}
		if on {
			doc.Unset(config.PluginPrefix+keyOf(flipped), "enabled")
			return nil
		}
		return doc.Set(false, config.PluginPrefix+keyOf(flipped), "enabled")
	}
}
