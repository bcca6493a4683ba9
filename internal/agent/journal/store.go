package journal

import (
	"context"

	"archimedes/internal/store/session"
	"archimedes/internal/store/session/artifacts"
)

// Store writes a session.
type Store interface {
	// Append does not wait for another program.
	Append(entry *session.Entry) error
	// Flush waits until the session shows all that was appended.
	Flush(ctx context.Context)
	Sync() error
	Close() error
}

// Plain returns a store that leaves it to the system when the file reaches the disk. It suits a child agent, whose
// outcome is in its parent's session.
func Plain(s *session.Session) Store { return plain{s} }

type plain struct{ *session.Session }

func (plain) Flush(context.Context) {}

func (plain) Sync() error { return nil }

// Durable returns a store that syncs the file, and notes which other files are to be deleted with it.
func Durable(agentDir string, s *session.Session) Store {
	if s.Path() == "" {
		return Plain(s)
	}
	return durable{plain{s}, artifacts.Track(agentDir, s)}
}

type durable struct {
	plain
	artifacts *artifacts.Tracker
}

func (d durable) Sync() error {
	d.artifacts.Update()
	return d.Session.Sync()
}

func (d durable) Close() error {
	defer d.artifacts.Close()
	return d.Session.Close()
}
