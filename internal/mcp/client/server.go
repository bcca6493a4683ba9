package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin"
)

const (
	// checkEvery is how often a server that is kept alive is pinged, and the longest pause before it is tried again.
	checkEvery = 30 * time.Second
	firstRetry = time.Second
)

// Slow is how long a server is worth waiting for at the start. An attempt that is given up later counts as failed.
const Slow = 5 * time.Second

// These end a connection on purpose.
var (
	errClosed  = errors.New("the connection was closed")
	errExpired = fmt.Errorf("%w: its session had expired", errClosed)
)

// Server is one server and, at times, a connection to it. It is safe for concurrent use.
type Server struct {
	pool *Pool
	id   identity
	spec Spec
	// holders is replaced, never changed, under the pool's mu.
	holders []*Holder
	account func() (*signin.Account, error)
	tasks   sync.WaitGroup

	mu    sync.Mutex
	state State
	// conn is nil while there is none, and none is being made.
	conn  *connection
	users int
	// timer closes an idle connection, or opens a lost one again after backoff.
	timer   *time.Timer
	backoff time.Duration
	// used says that it has had a call, from which on LazyKeepAlive keeps it alive.
	used, closed bool
}

// State is a server at one moment.
type State struct {
	Connected, Connecting bool
	// Catalog is nil until it is known. Edition counts its changes.
	Catalog *cache.Catalog
	Edition int
	Outcome cache.Outcome
}

func newServer(pool *Pool, id identity, spec Spec, cached cache.Contents) *Server {
	s := &Server{pool: pool, id: id, spec: spec}
	s.state.Catalog, s.state.Outcome = cached.Of(spec.Name, spec.Hash, time.Now())
	s.account = sync.OnceValues(s.newAccount)
	return s
}

// State returns how the server stands.
func (s *Server) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Start connects in the background if the lifecycle says so, or if that is the only way to learn what the server
// offers. The channel is closed when the attempt is over, or at once if there is none.
func (s *Server) Start() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	atStart := s.spec.Lifecycle == servers.Eager || s.spec.Lifecycle == servers.KeepAlive
	if atStart || s.state.Catalog == nil && s.state.Outcome.Status != cache.NeedsAuth {
		return s.current().ready
	}
	none := make(chan struct{})
	close(none)
	return none
}

// Connect returns once there is a connection, and the catalogue is the server's present one.
func (s *Server) Connect(ctx context.Context) error {
	return s.use(ctx, func(*connection) error { return nil })
}

// Disconnect ends the connection, and the calls on it. The next call makes another.
func (s *Server) Disconnect() {
	s.mu.Lock()
	c := s.conn
	s.stopTimer()
	s.mu.Unlock()
	if c != nil {
		c.end(errClosed)
		<-c.done
	}
}

// Reconnect is Disconnect, and then Connect.
func (s *Server) Reconnect(ctx context.Context) error {
	s.Disconnect()
	return s.Connect(ctx)
}

func (s *Server) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Disconnect()
	s.tasks.Wait()
	s.settleAccount()
}

// current returns the connection, which it begins to make if there is none. The caller holds mu.
func (s *Server) current() *connection {
	if s.conn != nil && s.conn.ctx.Err() == nil {
		return s.conn
	}
	c := newConnection(s)
	if s.closed {
		c.end(errClosed)
		close(c.ready)
		return c
	}
	previous := s.conn
	s.conn, s.state.Connected, s.state.Connecting = c, false, true
	s.tasks.Go(func() { s.run(c, previous) })
	return c
}

// use does work on an open connection, which does not count as idle meanwhile.
func (s *Server) use(ctx context.Context, work func(*connection) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	s.users, s.used = s.users+1, true
	s.stopTimer()
	c := s.current()
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.users--
		s.schedule()
	}()
	select {
	case <-c.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.session == nil {
		return c.explain(context.Cause(c.ctx))
	}
	return c.explain(work(c))
}

// run is a connection's whole life.
func (s *Server) run(c *connection, previous *connection) {
	defer close(c.done)
	s.announce()
	if previous != nil {
		<-previous.done // it may hold a port or a lock that its successor needs
	}
	catalog, err := c.open()
	if err != nil {
		c.end(err)
		s.finish(c)
		close(c.ready)
	} else {
		s.record(c, catalog, cache.Connected, "")
		close(c.ready)
		c.tend()
		s.finish(c)
	}
	c.shutDown()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != c {
		return
	}
	s.conn = nil
	if c.session != nil && errors.Is(context.Cause(c.ctx), errExpired) && s.keptAlive() {
		s.current()
	}
}

// finish records why a connection has ended.
func (s *Server) finish(c *connection) {
	switch cause := context.Cause(c.ctx); {
	case errors.Is(cause, errClosed) && c.session == nil && time.Since(c.began) >= Slow:
		s.record(c, nil, cache.Failed, "it had not answered after "+time.Since(c.began).Round(time.Second).String())
	case errors.Is(cause, errClosed):
		s.record(c, nil, "", "")
	case errors.Is(cause, signin.ErrNeeded):
		s.record(c, nil, cache.NeedsAuth, c.explain(cause).Error())
	default:
		s.record(c, nil, cache.Failed, c.explain(cause).Error())
	}
}

// record keeps a catalogue, unless it is nil, and an outcome, unless status is "".
func (s *Server) record(c *connection, catalog *cache.Catalog, status cache.Status, reason string) {
	outcome := cache.Outcome{Status: status, Error: reason, At: time.Now().UnixMilli(), Hash: s.spec.Hash}
	s.mu.Lock()
	if s.conn != c {
		s.mu.Unlock()
		return
	}
	s.state.Connected, s.state.Connecting = status == cache.Connected, false
	if catalog != nil {
		s.state.Catalog, s.state.Edition = catalog, s.state.Edition+1
	}
	if status != "" {
		s.state.Outcome = outcome
		s.schedule()
	}
	s.mu.Unlock()
	s.announce()
	if status != "" && !s.spec.Given {
		file := cache.Locate(s.spec.Place.Env, s.spec.AgentDir)
		_ = s.pool.saver.Save(file, s.spec.Name, catalog, outcome) // it only saves time
	}
}

func (s *Server) keptAlive() bool {
	return s.spec.Lifecycle == servers.KeepAlive || s.spec.Lifecycle == servers.LazyKeepAlive && s.used
}

// schedule sets the timer for what the lifecycle asks of a server that nobody is using. The caller holds mu.
func (s *Server) schedule() {
	s.stopTimer()
	idle := s.spec.Idle
	if s.spec.IdleTimeout != nil {
		idle = *s.spec.IdleTimeout
	} else if s.spec.Lifecycle == servers.Eager {
		idle = 0
	}
	switch {
	case s.closed || s.users > 0 || s.state.Connecting:
	case s.state.Connected && !s.keptAlive() && idle > 0:
		s.after(idle, func() { s.conn.end(errClosed) })
	case !s.state.Connected && s.keptAlive() && s.state.Outcome.Status == cache.Failed:
		s.backoff = min(max(2*s.backoff, firstRetry), checkEvery)
		s.after(s.backoff, func() { s.current() })
	}
}

// after calls do under mu, unless the timer is stopped first.
func (s *Server) after(delay time.Duration, do func()) {
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.timer == timer && (s.conn != nil || !s.state.Connected) {
			do()
		}
	})
	s.timer = timer
}

func (s *Server) stopTimer() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}
