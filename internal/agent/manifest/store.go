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
	return doc.Set(value, objectWith(p, doc, key), key)
}

// Check returns what Store would refuse of the values in a settings.json.
func (m List) Check(doc *config.Document) (problems []error) {
	for _, p := range m {
		for _, field := range p.Settings {
			stored := doc.Get(objectWith(p, doc, field.Key), field.Key)
			if value, err := field.Read(stored); stored != nil && err == nil && field.Check != nil {
				if err := field.Check(value); err != nil {
					problems = append(problems, fmt.Errorf("%s: %w", field.Key, err))
				}
			}
		}
	}
	return problems
}

// objectWith returns the member of settings.json in which a plugin's setting stands, or else belongs.
func objectWith(p plugin.Plugin, doc *config.Document, key string) string {
	own, other := config.PluginPrefix+keyOf(p), config.PluginPrefix+p.OtherKey
	if doc.Get(own, key) == nil && doc.Get(other, key) != nil {
		return other
	}
	return own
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
