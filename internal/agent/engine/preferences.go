package engine

import (
	"errors"
	"fmt"

	"archimedes/internal/store/config"
)

// prefer changes a setting for this engine, and saves it for the next. The change holds even if saving fails.
func (e *Engine) prefer(apply func(*config.Settings), value any, keys ...string) {
	e.mu.Lock()
	settings, ctx := *e.settings, e.stay.ctx
	apply(&settings)
	e.settings = &settings
	e.mu.Unlock()
	if err := config.Save(ctx, e.services.AgentDir, value, keys...); err != nil {
		e.warn("the setting was not saved: " + err.Error())
	}
}

func (e *Engine) setQueueMode(key, name string, field func(*config.Settings) *config.QueueMode) error {
	var mode config.QueueMode
	if err := mode.UnmarshalText([]byte(name)); err != nil {
		return fmt.Errorf("mode %w", err)
	}
	e.prefer(func(s *config.Settings) { *field(s) = mode }, mode, key)
	return nil
}

func (e *Engine) setEnabled(section string, enabled *bool, field func(*config.Settings) *bool) error {
	if enabled == nil {
		return errors.New("enabled is required")
	}
	e.prefer(func(s *config.Settings) { *field(s) = *enabled }, *enabled, section, "enabled")
	return nil
}
