package client_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve starts a server with the tools echo and ask, behind a handler that wrap may change.
func serve(t *testing.T, wrap func(http.Handler) http.Handler) (*mcp.Server, *client.Pool, client.Spec) {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	answer := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	object := map[string]any{"type": "object"}
	server.AddTool(&mcp.Tool{Name: "echo", InputSchema: object},
		func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return answer(string(call.Params.Arguments)), nil
		})
	server.AddTool(&mcp.Tool{Name: "ask", InputSchema: object},
		func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, err := call.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Well?", RequestedSchema: object})
			if err != nil {
				return nil, err
			}
			return answer(result.Action), nil
		})
	listener := httptest.NewServer(
		wrap(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)),
	)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
		for session := range server.Sessions() {
			session.Close()
		}
	})
	return server, &client.Pool{HTTP: listener.Client()}, client.Spec{
		Server: &servers.Server{
			Name: "s", URL: listener.URL, Token: "token", Lifecycle: servers.Lazy, Timeout: time.Minute,
		},
		Place: servers.Place{AgentDir: t.TempDir(), WorkDir: t.TempDir()},
	}
}

func plain(handler http.Handler) http.Handler { return handler }

func hold(t *testing.T, pool *client.Pool, spec client.Spec) *client.Server {
	holder := new(client.Holder)
	s := pool.Hold(spec, cache.Contents{}, holder)
	t.Cleanup(func() { s.Release(holder) })
	return s
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

func TestHoldersShareAConnectionUntilTheLastLeaves(t *testing.T) {
	server, pool, spec := serve(t, plain)
	first, second := new(client.Holder), new(client.Holder)
	s := pool.Hold(spec, cache.Contents{}, first)
	require.Same(t, s, pool.Hold(spec, cache.Contents{}, second))
	require.NoError(t, s.Connect(t.Context()))
	s.Release(first)
	assert.True(t, s.State().Connected)
	s.Release(second)
	assert.Empty(t, slices.Collect(server.Sessions()))
	assert.EqualError(t, s.Connect(t.Context()), "the connection was closed")
}

func TestEachCallGetsItsOwnAnswerWhileConnectionsComeAndGo(t *testing.T) {
	_, pool, spec := serve(t, plain)
	spec.Idle = time.Millisecond
	var users sync.WaitGroup
	for user := range uint64(6) {
		users.Go(func() {
			dice := rand.New(rand.NewPCG(1, user))
			for step := range 25 {
				holder := new(client.Holder)
				s, args := pool.Hold(spec, cache.Contents{}, holder), fmt.Sprintf(`{"user":%d,"step":%d}`, user, step)
				ctx, cancel := context.WithCancel(t.Context())
				switch dice.IntN(8) {
				case 0:
					s.Disconnect()
				case 1:
					go cancel()
				}
				if result, err := s.CallTool(ctx, client.Caller{}, "echo", jsonx.Value(args)); err == nil {
					assert.Equal(t, args, textOf(result))
				} else if ctx.Err() == nil {
					assert.EqualError(t, err, "the connection was closed")
				}
				cancel()
				s.Release(holder)
			}
		})
	}
	users.Wait()
	assert.NoError(t, hold(t, pool, spec).Connect(t.Context()))
}

func TestTimeDoesNotRunOutWhileThePersonThinks(t *testing.T) {
	_, pool, spec := serve(t, plain)
	spec.Timeout = time.Second
	result, err := hold(t, pool, spec).CallTool(t.Context(),
		client.Caller{Ask: func(ctx context.Context, _ *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			select {
			case <-ctx.Done():
			case <-time.After(spec.Timeout * 3 / 2):
			}
			return &mcp.ElicitResult{Action: "decline"}, nil
		}}, "ask", jsonx.Value("{}"))
	require.NoError(t, err)
	assert.Equal(t, "decline", textOf(result))
}

func TestAServerThatNeverOpensItsStreamStillConnects(t *testing.T) {
	_, pool, spec := serve(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				<-r.Context().Done()
			} else {
				next.ServeHTTP(w, r)
			}
		})
	})
	s := hold(t, pool, spec)
	require.NoError(t, s.Connect(t.Context()))
	assert.Len(t, s.State().Catalog.Tools, 2)
}

func TestAnAnswerWithoutEndIsRefused(t *testing.T) {
	_, pool, spec := serve(t, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			for blank := make([]byte, 1<<20); ; {
				if _, err := w.Write(blank); err != nil {
					return
				}
			}
		})
	})
	s := hold(t, pool, spec)
	assert.EqualError(t, s.Connect(t.Context()), "it sent a message of over 32 MB")
	_, outcome := cache.Locate(nil, spec.AgentDir).Read().Of("s", "", time.Now())
	assert.Equal(t, cache.Failed, outcome.Status)
}

// refusing lets refuse answer each call of a tool, or pass it on by returning false.
func refusing(refuse func(w http.ResponseWriter, r *http.Request, body string) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if !bytes.Contains(body, []byte("tools/call")) || !refuse(w, r, string(body)) {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func TestAllCallsThatAnExpiredSessionTurnsAwayAreSentAgain(t *testing.T) {
	const calls = 5
	var arrived sync.WaitGroup
	arrived.Add(calls)
	var count atomic.Int32
	_, pool, spec := serve(t, refusing(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		place := count.Add(1)
		if place > calls {
			return false
		}
		arrived.Done()
		arrived.Wait()
		time.Sleep(time.Duration(place) * 20 * time.Millisecond) // the refusals straggle
		w.WriteHeader(http.StatusNotFound)
		return true
	}))
	s := hold(t, pool, spec)
	var callers sync.WaitGroup
	for range calls {
		callers.Go(func() {
			_, err := s.CallTool(t.Context(), client.Caller{}, "echo", jsonx.Value("{}"))
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.EqualValues(t, 2*calls, count.Load())
}

func TestARefusalCostsOneCallAndGivesItsReason(t *testing.T) {
	for _, refusal := range []struct {
		status     int
		body, want string
		sessions   int
	}{
		{403, "not for you", "it answered 403 Forbidden: not for you", 1},
		{
			429, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"wait 20s"}}`,
			"it answered 429 Too Many Requests: wait 20s", 1,
		},
		{500, "no tenant for key-in-path", "it answered 500 Internal Server Error: no tenant for [hidden]", 1},
		{
			500, "no tenant for Bearer of-a-provider",
			"it answered 500 Internal Server Error: no tenant for Bearer [hidden]", 1,
		},
		{502, "<html>", "it answered 502 Bad Gateway", 1},
		{
			400, "charged, but the checkout session expired",
			"it answered 400 Bad Request: charged, but the checkout session expired", 2,
		},
	} {
		var sessions []string
		_, pool, spec := serve(t, refusing(func(w http.ResponseWriter, r *http.Request, body string) bool {
			sessions = append(sessions, r.Header.Get("Mcp-Session-Id"))
			if !strings.Contains(body, "refused") {
				return false
			}
			w.WriteHeader(refusal.status)
			_, _ = io.WriteString(w, refusal.body)
			return true
		}))
		pool.Credential = func(context.Context, string) (string, error) { return "of-a-provider", nil }
		spec.URL, spec.Provider, spec.Place.Env = spec.URL+"/${K}", "p", []string{"K=key-in-path"}
		s := hold(t, pool, spec)
		_, err := s.CallTool(t.Context(), client.Caller{}, "echo", jsonx.Value(`{"refused":true}`))
		require.EqualError(t, err, refusal.want)
		_, err = s.CallTool(t.Context(), client.Caller{}, "echo", jsonx.Value("{}"))
		require.NoError(t, err)
		assert.Len(t, sessions, 2, "nothing is sent twice")
		assert.Len(t, slices.Compact(sessions), refusal.sessions, refusal.want)
	}
}

func TestAServerThatIsKeptAliveGetsANewSessionByItself(t *testing.T) {
	server, pool, spec := serve(t, refusing(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		http.Error(w, "unknown session", http.StatusBadRequest)
		return true
	}))
	spec.Lifecycle = servers.KeepAlive
	s := hold(t, pool, spec)
	_, err := s.CallTool(t.Context(), client.Caller{}, "echo", jsonx.Value("{}"))
	require.ErrorContains(t, err, "unknown session")
	require.Eventually(t, func() bool { return s.State().Edition == 2 }, time.Minute, time.Millisecond)
	assert.Len(t, slices.Collect(server.Sessions()), 1)
}
