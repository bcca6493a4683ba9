package prefs

import (
	"archimedes/internal/config"
	"archimedes/internal/jsonx"
	"archimedes/internal/plugin"
)

// legacySwitches is where older versions of the suite kept every plugin's switch, by its id.
const legacySwitches = config.PluginPrefix + "plugins"

// change is a new value for one of a plugin's settings.
type change struct {
	owner plugin.Plugin
	key   string
	value any
}

// store writes each value where the file has it now, so that the suite inside Pi sees the change too.
func store(doc *config.Document, changes []change) error {
	for _, c := range changes {
		object, other := config.PluginPrefix+c.owner.Key, config.PluginPrefix+c.owner.OtherKey
		if membersOf(doc, object)[c.key] == nil && membersOf(doc, other)[c.key] != nil {
			object = other
		}
		if err := doc.Set(c.value, object, c.key); err != nil {
			return err
		}
	}
	return nil
}

// switching is the edit that turns a plugin on or off. It first moves the legacy switches to their plugins' objects.
func switching(manifest plugin.Manifest, flipped plugin.Plugin, on bool) func(*config.Document) error {
	return func(doc *config.Document) error {
		legacy := membersOf(doc, legacySwitches)
		for _, p := range manifest {
			if legacy[p.ID] == nil {
				continue
			}
			if string(legacy[p.ID]) == "false" && membersOf(doc, config.PluginPrefix+p.Key)["enabled"] == nil {
				if err := doc.Set(false, config.PluginPrefix+p.Key, "enabled"); err != nil {
					return err
				}
			}
			remove(doc, legacySwitches, p.ID)
		}
		if on {
			remove(doc, config.PluginPrefix+flipped.Key, "enabled")
			return nil
		}
		return doc.Set(false, config.PluginPrefix+flipped.Key, "enabled")
	}
}

// remove deletes a member, and its object if that is then empty.
func remove(doc *config.Document, object, key string) {
	doc.Delete(object, key)
	if members := membersOf(doc, object); members != nil && len(members) == 0 {
		doc.Delete(object)
	}
}

// membersOf returns nil unless the key holds an object.
func membersOf(doc *config.Document, key string) (members map[string]jsonx.Value) {
	var file map[string]jsonx.Value
	if doc.Decode(&file) != nil || jsonx.Unmarshal(file[key], &members) != nil {
		return nil
	}
	return members
}
