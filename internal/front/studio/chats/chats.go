// Package chats runs the sessions of a workspace for Studio's pages. A chat is an engine with a client of ours that
// keeps all that a page shows, so a run needs no page, and a page that comes later misses nothing.
package chats

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/store/session"
	"archimedes/internal/store/session/artifacts"
	"archimedes/internal/sys/calls"
	"archimedes/internal/term/complete"
	"archimedes/plugin"
	"archimedes/protocol"
)

// grace is how long a chat that was only looked at stays open, so that a page's reload does not load it again.
const grace = 10 * time.Second

var (
	errClosed  = &calls.Error{Code: "closed", Message: "the session has been closed"}
	errDeleted = &calls.Error{Code: "deleted", Message: "the session has been deleted"}
)

// Chats is safe for concurrent use.
type Chats struct {
	home   home.Home
	drafts *drafts.Store
	files  *complete.Files
	// listed is told of each change that the list of sessions shows.
	listed   calls.Changes
	outlines outlines
	unread   *unread
	// lastExtensions are those of the chat that ended last. An unused one ends when the person goes to the settings.
	lastExtensions atomic.Pointer[[]protocol.Extension]

	// opening lets one session at a time be opened, closed, renamed on disk or removed. It is taken before mu.
	opening sync.Mutex
	ended   bool

	mu   sync.Mutex
	open map[string]*chat
}

// New starts nothing.
func New(h home.Home) *Chats {
	cs := &Chats{
		home: h, drafts: drafts.New(h.AgentDir, h.WorkDir), files: complete.NewFiles(h.Env, h.WorkDir),
		open: map[string]*chat{},
	}
	cs.unread = newUnread(h.AgentDir, &cs.listed)
	return cs
}

// Reload has each chat read the user's files again, once that would interrupt nothing.
func (cs *Chats) Reload() {
	for _, c := range cs.all() {
		c.outdate()
	}
}

// ExtensionFailure says why the extension at a path does not run in the open chats or, without any, did not in the last.
func (cs *Chats) ExtensionFailure(path string) string {
	var known []protocol.Extension
	for _, c := range cs.all() {
		known = append(known, c.extensions()...)
	}
	if last := cs.lastExtensions.Load(); known == nil && last != nil {
		known = *last
	}
	for _, extension := range known {
		if extension.SourceInfo.Path == path && extension.Error != "" {
			return extension.Error
		}
	}
	return ""
}

func (c *chat) extensions() []protocol.Extension {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known.agent.Workspace.Extensions
}

// Close stops all runs, and saves their sessions and the drafts.
func (cs *Chats) Close() (err error) {
	cs.opening.Lock()
	defer cs.opening.Unlock()
	cs.ended = true
	for _, c := range cs.all() {
		err = errors.Join(err, cs.end(c.id))
	}
	cs.unread.writes.Wait()
	return errors.Join(err, cs.drafts.Save())
}

func (cs *Chats) all() (all []*chat) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.open {
		all = append(all, c)
	}
	return all
}

// running returns nil if the session is not open.
func (cs *Chats) running(id string) *chat {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.open[id]
}

// acquire opens a session if need be, and keeps it open until leave is called. An id that is not stored begins one.
func (cs *Chats) acquire(id string) (c *chat, leave func(), err error) {
	if err := session.CheckID(id); err != nil {
		return nil, nil, err
	}
	cs.opening.Lock()
	defer cs.opening.Unlock()
	if dead := cs.running(id); dead != nil && dead.life.Err() != nil {
		_ = cs.end(id) // its engine was another process, and has died
	}
	c = cs.running(id)
	if c == nil {
		s, err := cs.load(id)
		if errors.Is(err, session.ErrInUse) {
			return nil, nil, &calls.Error{Code: "inUse", Message: session.ErrInUse.Error()}
		} else if err != nil {
			return nil, nil, err
		}
		c, err = cs.start(s)
		if err != nil {
			return nil, nil, err
		}
	}
	c.holders++
	return c, func() { time.AfterFunc(grace, func() { cs.leave(c) }) }, nil
}

// leave closes a chat that nobody has used, which lets another process have its session.
func (cs *Chats) leave(c *chat) {
	cs.opening.Lock()
	defer cs.opening.Unlock()
	c.holders--
	if c.holders == 0 && !c.used.Load() && cs.running(c.id) == c {
		_ = cs.end(c.id) // it has nothing to save
	}
}

func (cs *Chats) load(id string) (*session.Session, error) {
	if file, stored := cs.stored(id); stored {
		return session.Resume(file.Path, cs.home.WorkDir, true)
	}
	spec := cs.spec("")
	spec.ID = id
	return session.New(spec), nil
}

func (cs *Chats) spec(parent string) session.Spec {
	return session.Spec{Dir: cs.home.Sessions.DirFor(cs.home.WorkDir), WorkDir: cs.home.WorkDir, Parent: parent}
}

func (cs *Chats) stored(id string) (session.File, bool) {
	for file := range cs.home.Sessions.Recent(cs.home.WorkDir) {
		if file.Header.ID == id {
			return file, true
		}
	}
	return session.File{}, false
}

// start needs the lock opening.
func (cs *Chats) start(s *session.Session) (*chat, error) {
	if cs.ended {
		return nil, errors.Join(errClosed, s.Close())
	}
	engine, err := cs.home.Start(s)
	if err != nil {
		return nil, err
	}
	c := newChat(s.Header().ID, engine, cs.home.Plugins, cs.drafts, &cs.listed, cs.unread)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open[c.id] = c
	cs.listed.Announce()
	return c, nil
}

// end needs the lock opening.
func (cs *Chats) end(id string) error {
	cs.mu.Lock()
	c := cs.open[id]
	delete(cs.open, id)
	cs.mu.Unlock()
	if c == nil {
		return nil
	}
	defer cs.listed.Announce()
	cs.unqueueAll(c)
	cs.lastExtensions.Store(new(c.extensions()))
	return c.close()
}

func (cs *Chats) close(id string) error {
	cs.opening.Lock()
	defer cs.opening.Unlock()
	if c := cs.running(id); c != nil {
		c.dismissed.Store(true)
	}
	return cs.end(id)
}

func (c *chat) atRest() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	busy := func(p plugin.Plugin) bool {
		return p.Capabilities.Busy != nil && p.Capabilities.Busy(c.known.agent.Plugins[p.ID])
	}
	return c.known.activity() == Idle && !slices.ContainsFunc(c.plugins, busy)
}

// release closes a chat unless that would interrupt something.
func (cs *Chats) release(id string) error {
	if c := cs.running(id); c == nil || !c.atRest() {
		return nil
	}
	return cs.close(id)
}

func (cs *Chats) remove(id string) error {
	cs.opening.Lock()
	defer cs.opening.Unlock()
	defer cs.listed.Announce()
	if c := cs.running(id); c != nil {
		c.deleted.Store(true)
	}
	_ = cs.end(id) // what it could not save is not wanted
	if file, stored := cs.stored(id); stored {
		if err := artifacts.Delete(cs.home.Sessions, file); err != nil {
			return err
		}
	}
	cs.drafts.Set(id, drafts.Draft{})
	cs.unread.clear(id)
	return nil
}
