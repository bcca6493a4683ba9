package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// serveSessions serves the commands that name a session or move to another.
func serveSessions(e *Engine) {
	r, s := e.router, switcher{e}
	perform(r, func(l *Load, c *protocol.SetSessionName) error { return l.Journal.Rename(c.Name) })
	perform(r, func(l *Load, c *protocol.SetLabel) error { return l.Journal.Label(c.EntryID, c.Label) })
	for _, route := range []*route{handle(r, s.create), handle(r, s.resume), handle(r, s.fork), handle(r, s.clone)} {
		route.screen, route.waitsFor = screenSwitch, plugin.BeforeSwitch.Name
		route.needsPlugins, route.unloads = true, true
	}
}

func screenSwitch(ctx context.Context, l *Load, c call) protocol.Record {
	switch err := hooks.Check(ctx, l.Hooks, plugin.BeforeSwitch, c.command); {
	case err == nil:
		return c.command
	case errors.Is(err, plugin.ErrDismissed):
		c.reply(protocol.Switched{Cancelled: true}, nil)
	default:
		c.reply(nil, err)
	}
	return nil
}

// switcher moves an engine to another session.
type switcher struct{ engine *Engine }

func (s switcher) create(l *Load, c *protocol.NewSession) (protocol.Switched, error) {
	return s.switchTo(l, "new", func() (*session.Session, error) { return session.New(s.spec(l, c.ParentSession)), nil })
}

func (s switcher) resume(l *Load, c *protocol.SwitchSession) (protocol.Switched, error) {
	if c.SessionPath == "" {
		return protocol.Switched{}, errors.New("sessionPath is required")
	}
	path, current := l.abs(c.SessionPath), l.Journal.Session.Path()
	if current != "" && safefile.RealPath(path) == safefile.RealPath(current) {
		return protocol.Switched{}, nil
	}
	if _, err := os.Stat(path); err != nil {
		return protocol.Switched{}, err
	}
	return s.switchTo(l, "resume", func() (*session.Session, error) {
		return session.Resume(path, l.Workspace.Dir, s.engine.opts.Store != nil)
	})
}

func (s switcher) fork(l *Load, c *protocol.Fork) (protocol.Switched, error) {
	old := l.Journal.Session
	entry, err := old.Entry(c.EntryID)
	if err != nil {
		return protocol.Switched{}, err
	}
	if !entry.Is(llm.RoleUser) {
		return protocol.Switched{}, fmt.Errorf("entry %q is not a user message", c.EntryID)
	}
	switched, err := s.switchTo(l, "fork", func() (*session.Session, error) {
		return old.Fork(s.spec(l, old.Path()), entry.Parent())
	})
	switched.Text = new(entry.Message.Content.Text())
	return switched, err
}

func (s switcher) clone(l *Load, c *protocol.Clone) (protocol.Switched, error) {
	old := l.Journal.Session
	if len(old.Context()) == 0 {
		return protocol.Switched{}, errors.New("there is nothing to clone: the session has no message yet")
	}
	leaf := old.Leaf()
	if c.EntryID != "" {
		var err error
		leaf, err = old.Entry(c.EntryID)
		if err != nil {
			return protocol.Switched{}, err
		}
	}
	return s.switchTo(l, "fork", func() (*session.Session, error) {
		return old.Fork(s.spec(l, old.Path()), leaf)
	})
}

// switchTo stops all work and moves to the session that open returns. If open fails, the engine stays.
func (s switcher) switchTo(l *Load, reason string, open func() (*session.Session, error)) (protocol.Switched, error) {
	resume := s.engine.role.Runner.Stop()
	defer resume()
	next, err := open()
	if err != nil {
		return protocol.Switched{}, err
	}
	if work := s.backgroundWork(l); work != "" {
		l.Events.Warn("the " + work + " of the session that you left are stopped")
	}
	why := plugin.Transition{Reason: reason, From: l.Journal.Session.Path(), To: next.Path()}
	if err := s.engine.leave(why); err != nil {
		l.Events.Warn(err.Error())
	}
	s.engine.enter(next, loadOptions{why: why})
	return protocol.Switched{}, nil
}

func (s switcher) spec(l *Load, parent string) session.Spec {
	spec := session.Spec{WorkDir: l.Workspace.Dir, Parent: parent}
	if store := s.engine.opts.Store; store != nil {
		spec.Dir = store.DirFor(spec.WorkDir)
	}
	return spec
}

// backgroundWork names what leaving the session would end, or is "".
func (s switcher) backgroundWork(l *Load) string {
	var kinds []string
	if l.Jobs.Running() > 0 {
		kinds = append(kinds, "background jobs")
	}
	if s.engine.children.Load() > 0 {
		kinds = append(kinds, "subagents")
	}
	return strings.Join(kinds, " and ")
}
