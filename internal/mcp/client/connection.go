package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"archimedes/internal/mcp/cache"
)

const (
	// lastHandshake is the newest revision that starts with initialize, and stateless the first that does not.
	lastHandshake = "2025-11-25"
	stateless     = "2026-07-28"

	maxMessageBytes = 32 << 20
	// A server floods when it is floodCount requests and notifications ahead of steadyRate a second.
	floodCount = 50_000
	steadyRate = 200
	// relistPause keeps a server that announces changes without end from being asked without end.
	relistPause = 250 * time.Millisecond
	// farewell is how long a server has to hear that its session is over.
	farewell = time.Second
)

// connection is one attempt to connect and, if that succeeds, one session.
type connection struct {
	server *Server
	began  time.Time
	// ctx ends with the reason for which the connection does.
	ctx context.Context
	end context.CancelCauseFunc
	// ready is closed when the attempt is over, and done when nothing is left of the connection.
	ready, done chan struct{}
	// session is set before ready, if at all.
	session *mcp.ClientSession
	// hangUp ends the transport.
	hangUp func()
	stale  chan struct{}

	// process is nil over HTTP.
	process  atomic.Pointer[process]
	secrets  secrets
	requests requests
}

func newConnection(s *Server) *connection {
	c := &connection{
		server: s, began: time.Now(), hangUp: func() {},
		ready: make(chan struct{}), done: make(chan struct{}), stale: make(chan struct{}, 1),
	}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	return c
}

func (c *connection) open() (catalog *cache.Catalog, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	spec := c.server.spec
	limit := time.AfterFunc(spec.Timeout, func() { c.end(errSilent(spec.Timeout)) })
	defer limit.Stop()
	dial := c.dialHTTP
	if spec.Command != "" {
		dial = c.dialStdio
	}
	session, err := dial()
	if err != nil {
		return nil, err
	}
	limit.Reset(spec.Timeout)
	catalog, err = c.list(session)
	if err != nil {
		go session.Close()
		return nil, err
	}
	c.session = session
	return catalog, nil
}

// greet opens a session with initialize, since old servers stop answering at a request that they do not know.
// Only one that refuses it is asked in the stateless way, over a new transport.
func (c *connection) greet(transport func() (mcp.Transport, error)) (*mcp.ClientSession, error) {
	pinned := c.server.spec.Protocol
	session, err := c.greetAs(cmp.Or(pinned, lastHandshake), transport)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && pinned == "" && !isOurs(err) && c.ctx.Err() == nil {
		if session, again := c.greetAs(stateless, transport); again == nil {
			return session, nil
		}
	}
	return session, err
}

func (c *connection) greetAs(revision string, transport func() (mcp.Transport, error)) (*mcp.ClientSession, error) {
	t, err := transport()
	if err != nil {
		return nil, err
	}
	return c.newClient().Connect(c.ctx, t, &mcp.ClientSessionOptions{ProtocolVersion: revision})
}

func (c *connection) newClient() *mcp.Client {
	changed := func() {
		select {
		case c.stale <- struct{}{}:
		default:
		}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "archimedes", Version: c.server.pool.Version}, &mcp.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { changed() },
		PromptListChangedHandler:    func(context.Context, *mcp.PromptListChangedRequest) { changed() },
		ResourceListChangedHandler:  func(context.Context, *mcp.ResourceListChangedRequest) { changed() },
		ProgressNotificationHandler: c.requests.progress,
		ElicitationHandler:          c.requests.elicit,
	})
	dir := c.server.spec.WorkDir
	root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
	//nolint:staticcheck // older servers ask for them
	client.AddRoots(&mcp.Root{URI: root.String(), Name: filepath.Base(dir)})
	client.AddReceivingMiddleware(c.guard)
	return client
}

// guard ends a connection that floods, and keeps a panic over a server's message from ending the process.
func (c *connection) guard(next mcp.MethodHandler) mcp.MethodHandler {
	limiter := rate.NewLimiter(steadyRate, floodCount)
	return func(ctx context.Context, method string, request mcp.Request) (_ mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		if !limiter.Allow() {
			c.end(fmt.Errorf("it sent a flood of over %d messages, and was disconnected", floodCount))
		}
		return next(ctx, method, request)
	}
}

// tend keeps the catalogue true until the connection ends.
func (c *connection) tend() {
	go func() {
		if err := c.session.Wait(); err != nil {
			c.end(err)
		}
		c.end(errors.New("the server closed the connection"))
	}()
	var checks <-chan time.Time
	if strings.HasSuffix(string(c.server.spec.Lifecycle), "keep-alive") {
		ticker := time.NewTicker(checkEvery)
		defer ticker.Stop()
		checks = ticker.C
	}
	var stale <-chan struct{} = c.stale
	var rested <-chan time.Time
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-checks:
			c.check()
		case <-rested:
			stale = c.stale
		case <-stale:
			// After a failure the old catalogue is the best there is.
			if catalog, err := c.list(c.session); err == nil {
				c.server.record(c, catalog, cache.Connected, "")
			}
			stale, rested = nil, time.After(relistPause)
		}
	}
}

// check finds out that an unused connection is dead. Any answer shows that it is not, even a refusal.
func (c *connection) check() {
	if c.requests.latest() != nil {
		return // a busy server may not answer
	}
	err := c.request(c.ctx, Caller{}, func(ctx context.Context, _ string) error { return c.session.Ping(ctx, nil) })
	if _, answered := errors.AsType[*jsonrpc.Error](err); err != nil && (!answered || isOurs(err)) {
		c.end(err)
		return
	}
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.backoff = 0
}

func (c *connection) shutDown() {
	if c.session != nil && c.server.spec.Command == "" {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			_ = c.session.Close()
		}()
		select {
		case <-closed:
		case <-time.After(farewell):
		}
	}
	c.hangUp()
	if c.session != nil {
		go c.session.Close() // it waits for handlers, which end with the transport
	}
}
