package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin"
	"archimedes/internal/provider/oauth"
)

const (
	streamRetries = 2
	// maxEventBytes leaves room for a message to grow as it is mended.
	maxEventBytes = 4 * maxMessageBytes
	// streamPatience is how long a server has to open its stream of notifications. Some send no headers until they
	// have something to say, and the SDK would wait for them.
	streamPatience = 3 * time.Second
)

func (c *connection) dialHTTP() (*mcp.ClientSession, error) {
	e, err := c.newEndpoint()
	if err != nil {
		return nil, err
	}
	client, address := &http.Client{Transport: e}, e.address.String()
	legacy := func() (*mcp.ClientSession, error) {
		e.legacy.Store(true)
		return c.greet(func() (mcp.Transport, error) {
			return &mcp.SSEClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: maxEventBytes}, nil
		})
	}
	if c.server.spec.SSE {
		if session, err := legacy(); err == nil || !e.wrongTransport() {
			return session, err
		}
		e.legacy.Store(false)
	}
	session, err := c.greet(func() (mcp.Transport, error) {
		return &mcp.StreamableClientTransport{
			Endpoint: address, HTTPClient: client, MaxEventSize: maxEventBytes, MaxRetries: streamRetries,
		}, nil
	})
	if err != nil && e.wrongTransport() && !c.server.spec.SSE {
		if session, again := legacy(); again == nil || errors.Is(again, signin.ErrNeeded) {
			return session, again
		}
	}
	return session, err
}

// endpoint is what all of a connection's HTTP requests pass through.
type endpoint struct {
	conn    *connection
	address *url.URL
	headers http.Header
	next    http.RoundTripper
	// alive ends every request that is still open when the connection is over.
	alive      context.Context
	legacy     atomic.Bool
	lastStatus atomic.Int32
}

func (c *connection) newEndpoint() (_ *endpoint, err error) {
	spec := c.server.spec
	e := &endpoint{conn: c, headers: http.Header{"User-Agent": {"archimedes/" + c.server.pool.Version}}}
	e.address, err = c.server.address()
	if err != nil {
		return nil, err
	}
	c.secrets.add(e.address.RawQuery)
	_, variables, _ := servers.Substitute(spec.Place.Env, spec.WorkDir, spec.URL) // address has checked it
	c.secrets.add(variables...)
	for name, values := range e.address.Query() {
		if isSecretName(name) {
			c.secrets.add(values...)
		}
	}
	for name, typed := range spec.Headers {
		value, err := c.expand(typed, true)
		if err != nil {
			return nil, fmt.Errorf("headers.%s: %w", name, err)
		}
		c.server.pool.noteSecret(name, value)
		e.headers.Set(name, strings.TrimSpace(value))
	}
	if token := cmp.Or(spec.Token, spec.Place.Env.Get(spec.TokenEnv)); token != "" {
		c.secrets.add(token)
		e.headers.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	} else if spec.TokenEnv != "" && spec.OAuth == nil && spec.Provider == "" {
		return nil, fmt.Errorf("bearerTokenEnv: the environment variable %s is not set", spec.TokenEnv)
	}
	if spec.Provider != "" && e.address.Scheme != "https" && !oauth.IsLoopback(e.address) {
		return nil, errors.New("auth.provider needs an https url")
	}
	e.next = c.server.pool.HTTP.Transport
	if c.server.SignsIn() {
		account, err := c.server.account()
		if err != nil {
			return nil, err
		}
		e.next = account.Transport(e.next)
	}
	var hangUp context.CancelFunc
	e.alive, hangUp = context.WithCancel(context.Background())
	// The session's farewell is sent after its end. One that never opened has none.
	context.AfterFunc(c.ctx, func() {
		select {
		case <-c.ready:
		default:
			hangUp()
		}
	})
	c.hangUp = hangUp
	return e, nil
}

func (s *Server) address() (_ *url.URL, err error) {
	text := s.spec.URL
	if !s.spec.Given {
		text, _, err = servers.Substitute(s.spec.Place.Env, s.spec.WorkDir, text)
		if err != nil {
			return nil, fmt.Errorf("url: %w", err)
		}
	}
	address, err := url.Parse(text)
	if err != nil || !servers.IsWeb(address) {
		return nil, errors.New("url must start with http:// or https://, and name a host")
	}
	return address, nil
}

// wrongTransport reports whether the last answer is one that the specification names for a server of the other kind.
func (e *endpoint) wrongTransport() bool {
	status := e.lastStatus.Load()
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

func (e *endpoint) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	unwatch := context.AfterFunc(e.alive, cancel)
	release := func() { unwatch(); cancel() }
	listening := request.Method == http.MethodGet && !e.legacy.Load() && request.Header.Get("Last-Event-ID") == ""
	if listening {
		defer time.AfterFunc(streamPatience, cancel).Stop()
	}
	response, err := e.send(request.Clone(ctx))
	if err != nil {
		silent := ctx.Err() != nil || errors.Is(err, signin.ErrNeeded)
		release()
		if listening && silent {
			// This tells the SDK that there is no such stream. It would try again and again after an error.
			return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: request}, nil
		}
		return nil, transportError{err}
	}
	response.Body = e.conn.mendBody(response, release)
	return response, nil
}

func (e *endpoint) send(request *http.Request) (*http.Response, error) {
	spec := e.conn.server.spec
	if to := request.URL; to.Host != e.address.Host || to.Scheme != e.address.Scheme {
		return nil, fmt.Errorf("it points to %s://%s, which is not in its configuration", to.Scheme, to.Host)
	}
	maps.Copy(request.Header, e.headers)
	if spec.Provider != "" {
		token, err := e.conn.server.pool.Credential(request.Context(), spec.Provider)
		if err != nil {
			return nil, fmt.Errorf("auth.provider: %w", err)
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := e.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	e.lastStatus.Store(int32(response.StatusCode))
	e.conn.secrets.add(response.Request.Header.Get("Authorization")) // tokens come and go
	e.conn.server.pool.noteSecret("Authorization", response.Request.Header.Get("Authorization"))
	if err := e.refusal(request, response); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}
