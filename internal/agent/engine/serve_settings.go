package engine

import (
	"context"
	"errors"
	"fmt"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/store/config"
	"archimedes/plugin"
	"archimedes/protocol"
)

// serveSettings serves the commands that change a setting or read them all again.
func serveSettings(e *Engine) {
	r := e.router
	perform(r, func(l *Load, c *protocol.SetSteeringMode) error {
		field := func(s *config.Settings) *config.QueueMode { return &s.SteeringMode }
		return setQueueMode(l, "steeringMode", c.Mode, field)
	})
	perform(r, func(l *Load, c *protocol.SetFollowUpMode) error {
		field := func(s *config.Settings) *config.QueueMode { return &s.FollowUpMode }
		return setQueueMode(l, "followUpMode", c.Mode, field)
	})
	perform(r, func(l *Load, c *protocol.SetAutoCompaction) error {
		return setEnabled(l, "compaction", c.Enabled, func(s *config.Settings) *bool { return &s.Compaction.Enabled })
	})
	perform(r, func(l *Load, c *protocol.SetAutoRetry) error {
		return setEnabled(l, "retry", c.Enabled, func(s *config.Settings) *bool { return &s.Retry.Enabled })
	})
	e.screenReload(perform(r, func(*Load, *protocol.Reload) error { return e.reload(config.Undecided) }))
	e.screenReload(perform(r, func(_ *Load, c *protocol.SetTrust) error { return e.reload(trustOf(c.Trusted)) }))
}

func (e *Engine) screenReload(r *route) {
	r.unloads = true
	r.screen = func(ctx context.Context, l *Load, c call) protocol.Record {
		err := errBusyReload
		if !e.role.Runner.Status().Running {
			err = hooks.Check(ctx, l.Hooks, plugin.BeforeReload, plugin.None{})
		}
		if err != nil {
			c.reply(nil, err)
			return nil
		}
		return c.command
	}
}

func setQueueMode(l *Load, key, name string, field func(*config.Settings) *config.QueueMode) error {
	var mode config.QueueMode
	if err := mode.UnmarshalText([]byte(name)); err != nil {
		return fmt.Errorf("mode %w", err)
	}
	prefer(l, func(s *config.Settings) { *field(s) = mode }, mode, key)
	return nil
}

func setEnabled(l *Load, section string, enabled *bool, field func(*config.Settings) *bool) error {
	if enabled == nil {
		return errors.New("enabled is required")
	}
	prefer(l, func(s *config.Settings) { *field(s) = *enabled }, *enabled, section, "enabled")
	return nil
}

func prefer(l *Load, apply func(*config.Settings), value any, keys ...string) {
	if err := l.Workspace.Prefer(l.Tasks.Context(), apply, value, keys...); err != nil {
		l.Events.Warn(err.Error())
	}
}
