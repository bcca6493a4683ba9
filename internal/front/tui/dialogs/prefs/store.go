package prefs

import (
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
		if err := c.owner.Store(doc, c.key, c.value); err != nil {
			return err
		}
	}
	return nil
}
