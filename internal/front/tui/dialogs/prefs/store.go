package prefs

import (
	"archimedes/internal/agent/manifest"
	"archimedes/internal/store/config"
	"archimedes/plugin"
)

// change is a new value for one of a plugin's settings.
type change struct {
	owner plugin.Plugin
	key   string
	value any
}

func store(doc *config.Document, changes []change) error {
	for _, c := range changes {
		if err := manifest.Store(c.owner, doc, c.key, c.value); err != nil {
			return err
		}
	}
	return nil
}
