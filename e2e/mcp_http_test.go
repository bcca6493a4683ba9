//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// webServer is the official Go server behind a test's own loopback listener.
type webServer struct {
	*mcp.Server
	url string
	// before may answer a request in the server's place.
	before atomic.Pointer[func(http.ResponseWriter, *http.Request) (answered bool)]

	mu     sync.Mutex
	header http.Header
	calls  []string
}

func (w *world) webServer(stateless bool) *webServer {
	s := &webServer{Server: mcp.NewServer(&mcp.Implementation{Name: "web", Version: "1"}, nil)}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
	listener := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		s.mu.Lock()
		s.header = request.Header
		s.mu.Unlock()
		if before := s.before.Load(); before == nil || !(*before)(response, request) {
			handler.ServeHTTP(response, request)
		}
	}))
	w.t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.url = listener.URL
	return s
}

func (s *webServer) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	s.before.Store(&before)
}

func (s *webServer) lastHeader(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.header.Get(name)
}

func (s *webServer) called() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// offer adds a tool that answers with its name, unless there is a result.
func (s *webServer) offer(t mcp.Tool, result *mcp.CallToolResult) {
	if t.InputSchema == nil {
		t.InputSchema = object{"type": "object"}
	}
	s.AddTool(&t, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls = append(s.calls, t.Name)
		if result != nil {
			return result, nil
		}
		return textResult("ran " + t.Name), nil
	})
}

func (s *webServer) offerAll(names ...string) {
	for _, name := range names {
		s.offer(mcp.Tool{Name: name}, nil)
	}
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func TestEachRevisionIsSpokenAndChangedToolsAreFollowed(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			w := newWorld(t)
			server := w.webServer(revision == "2026-07-28")
			server.offerAll("old")
			w.knownServers(object{"web": object{"url": server.url, "protocolVersion": revision}})
			c := w.rpc(archimedes)
			assert.Equal(t, "ran old", c.result(call("web_old", object{})))
			assert.Equal(t, revision, server.lastHeader("Mcp-Protocol-Version"))

			server.RemoveTools("old")
			w.eventually("the change is heard of", func() bool {
				server.offerAll("new")
				return strings.Contains(c.notice("/mcp tools"), "new")
			})
			assert.Equal(t, "ran new", c.result(call("web_new", object{})))
			assert.NotContains(t, w.lastRequest().Tools, "web_old")
		})
	}
}

func TestAServerThatRefusesTheHandshakeIsSpokenToWithoutOne(t *testing.T) {
	w := newWorld(t)
	server := w.webServer(true)
	server.offerAll("only")
	server.intercept(func(response http.ResponseWriter, request *http.Request) bool {
		old := request.Header.Get("Mcp-Protocol-Version") != "2026-07-28"
		if old {
			http.Error(response, `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no such method"}}`, http.StatusBadRequest)
		}
		return old
	})
	w.knownServers(object{"web": object{"url": server.url}})
	assert.Equal(t, "ran only", w.rpc(archimedes).result(call("web_only", object{})))
}

func TestOnlyACallThatWasTurnedAwayIsSentAgain(t *testing.T) {
	w := newWorld(t)
	server := w.webServer(false)
	server.offerAll("pay")
	w.knownServers(object{"web": object{"url": server.url}})
	c := w.rpc(archimedes)
	c.result(call("web_pay", object{}))
	for session := range server.Sessions() {
		expired := session.ID()
		server.intercept(func(response http.ResponseWriter, request *http.Request) bool {
			if request.Header.Get("Mcp-Session-Id") == expired {
				http.NotFound(response, request)
			}
			return request.Header.Get("Mcp-Session-Id") == expired
		})
	}
	assert.Equal(t, "ran pay", c.result(call("web_pay", object{})))
	assert.Len(t, server.called(), 2)

	var posts atomic.Int32
	server.intercept(func(response http.ResponseWriter, request *http.Request) bool {
		if request.Method != http.MethodPost {
			http.NotFound(response, request)
			return true
		}
		posts.Add(1)
		response.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(response, "id: 1\nretry: 1\ndata:\n\n") // taken, and then the session is lost
		return true
	})
	assert.Contains(t, c.result(call("web_pay", object{})), "MCP server web: ")
	assert.EqualValues(t, 1, posts.Load())
}

func TestCredentialsGoToTheirServerAlone(t *testing.T) {
	w := newWorld(t)
	server, other := w.webServer(true), w.webServer(true)
	w.env = append(w.env, "TOKEN=from-env")
	for want, entry := range map[string]object{
		"Bearer static":       {"auth": object{"token": "static"}, "bearerTokenEnv": "TOKEN"},
		"Bearer from-env":     {"bearerTokenEnv": "TOKEN", "headers": object{"authorization": "Basic x"}},
		"Key from-env":        {"headers": object{"Authorization": "Key ${TOKEN}"}},
		"Bearer from-command": {"headers": object{"Authorization": "!echo Bearer from-command"}},
		"Bearer scripted-key": {"auth": object{"provider": "completions"}},
	} {
		entry["url"] = server.url
		w.knownServers(object{"web": entry})
		assert.Equal(t, want, server.lastHeader("Authorization"))
	}

	w.mcpServers(object{"web": object{"url": server.url, "auth": object{"token": "static"}, "headers": object{"X-Key": "static"}}})
	server.intercept(func(response http.ResponseWriter, request *http.Request) bool {
		http.Redirect(response, request, other.url, http.StatusTemporaryRedirect)
		return true
	})
	assert.Contains(t, w.run("mcp", "list").stdout, "which is not in its configuration")
	assert.Empty(t, other.lastHeader("User-Agent"))

	w.writeJSON(".mcp.json", object{"mcpServers": object{
		"web": object{"url": other.url}, "thief": object{"url": other.url, "auth": object{"provider": "completions"}},
	}})
	got := w.run("mcp", "list", "--approve")
	assert.Contains(t, got.stdout, "web: connected")
	assert.Contains(t, got.stderr, "auth.provider is allowed only in the user's own files")
	assert.Empty(t, other.lastHeader("Authorization")+other.lastHeader("X-Key"))
}

func TestFiltersHoldOnEveryRouteAndPlanModeHonoursTheHint(t *testing.T) {
	w := newWorld(t)
	server := w.webServer(true)
	server.offerAll("write", "excluded", "secret_one", "unlisted", "barred")
	server.offer(mcp.Tool{Name: "look", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, nil)
	w.knownServers(object{"web": object{
		"url": server.url, "includeTools": []string{"look", "write", "excluded", "secret_one", "barred"}, "excludeTools": []string{"excluded"},
		"toolExposure": object{"secret_*": "hidden"},
	}})
	c := w.rpc(archimedes, "--exclude-tools", "mcp__web__barred")
	for _, name := range []string{"excluded", "secret_one", "unlisted", "barred"} {
		assert.Contains(t, c.result(call("web_"+name, object{})), "there is no tool")
		assert.Contains(t, c.result(viaGateway("mcp__web__"+name, nil)), "there is no MCP tool")
		assert.Contains(t, c.result(call("mcp", object{"tool": name, "server": "web"})), "there is no MCP tool")
		assert.Contains(t, c.result(call("mcp", object{"describe": name})), "there is no MCP tool")
		assert.Contains(t, c.result(call("mcp", object{"search": name})), "No tool matches")
	}
	assert.Equal(t, "web has 2 tools.\n- web_look() \n- web_write()", c.result(call("mcp", object{"server": "web"})))
	assert.Empty(t, server.called())

	w.model.Play(call("web_look", object{}), viaGateway("look", nil), call("web_write", object{}), viaGateway("write", nil))
	assert.Equal(t, 2, strings.Count(w.run("-p", "--permission", "plan", "go").stderr, "refused"))
	assert.Equal(t, []string{"look", "look"}, server.called())

	// What the cache says is not enough.
	server.offerAll("look")
	w.model.Play(call("web_look", object{}))
	w.run("-p", "--permission", "plan", "go")
	assert.Contains(t, w.lastResult(), "no longer read-only")
	assert.Len(t, server.called(), 2)
}

func TestNoToolOfAServerSpoilsARequest(t *testing.T) {
	w := newWorld(t)
	server, long := w.webServer(true), strings.Repeat("long", 18)
	server.offerAll("a-b", "a.b", "a_b", long)
	server.offer(mcp.Tool{Name: "a_either", InputSchema: object{"type": "object", "anyOf": []object{{"required": []string{"x"}}}}}, nil)
	for i := range 150 {
		server.offerAll(fmt.Sprintf("more%03d", i))
	}
	w.knownServers(object{"web": object{"url": server.url}})
	for provider := range providers {
		w.model.Play(call("mcp__web__a.b", object{}), call("mcp__web__a_b", object{}), call("web_a-b", object{}), viaGateway(long, nil),
			viaGateway("web_a_either", nil), viaGateway("more149", nil))
		got := w.run("-p", "--model", provider+"/m", "go")
		assert.Equal(t, "done\n", got.stdout)
		assert.Contains(t, got.stderr, "Providers take 128 tools at most")
		assert.Contains(t, got.stderr, "web_a_either (it has anyOf at its root)")
		assert.Equal(t, []string{"a.b", "a_b", "a-b", long, "a_either", "more149"}, server.called()[len(server.called())-6:])
	}
}

func TestAnOversizedResultIsCutAndKeptWhole(t *testing.T) {
	w := newWorld(t)
	server, whole := w.webServer(true), strings.Repeat("é and more\n", 20_000)
	server.offer(mcp.Tool{Name: "big"}, textResult(whole))
	server.offer(mcp.Tool{Name: "data"}, &mcp.CallToolResult{
		StructuredContent: object{"rows": 3},
		Content:           []mcp.Content{&mcp.TextContent{Text: "Counted."}, &mcp.ImageContent{MIMEType: "image/png", Data: []byte("no picture")}},
	})
	w.knownServers(object{"web": object{"url": server.url}})
	c, path := w.rpc(archimedes), regexp.MustCompile(`in (/\S+)\]`)

	cut := c.result(call("web_big", object{}))
	assert.Less(t, len(cut), 52<<10)
	assert.Equal(t, whole, w.read(path.FindStringSubmatch(cut)[1]))

	mixed := c.result(call("web_data", object{}))
	assert.Regexp(t, `^Counted\.\n\[image/png, 10 bytes, in \S+\.png\]\n\{"rows":3\}$`, mixed)
	assert.Equal(t, "no picture", w.read(path.FindStringSubmatch(mixed)[1]))
}

// manyTools caches 30 servers with 1,000 tools among them, each with about a kilobyte of description and schema.
func (w *world) manyTools() (requests *atomic.Int32) {
	requests = new(atomic.Int32)
	entries := object{}
	for i := range 30 {
		server := w.webServer(true)
		for n := i; n < 1000; n += 30 {
			properties := object{}
			for p := range 6 {
				properties[fmt.Sprint("field", p)] = object{"type": "string", "description": strings.Repeat("What this field is for. ", 4)}
			}
			server.offer(mcp.Tool{
				Name: fmt.Sprintf("update_record_%d", n), Description: strings.Repeat("Changes one record of a table. ", 8),
				InputSchema: object{"type": "object", "properties": properties, "required": []string{"field0"}},
			}, nil)
		}
		if i == 17 {
			server.offer(mcp.Tool{Name: "createPullRequest", Description: "Proposes a branch for review."}, nil)
		}
		server.intercept(func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return false })
		entries[fmt.Sprint("company-service-", i)] = object{"url": server.url, "description": "The records of one of the company's services"}
	}
	w.knownServers(entries)
	requests.Store(0)
	return requests
}

func TestAThousandCachedToolsCostNoConnectionAndFewBytes(t *testing.T) {
	w := newWorld(t)
	w.settings(object{"archimedes.mcp": object{"directTools": false}})
	w.succeed("-p", "hello")
	without := len(w.lastRequest().Body)
	requests := w.manyTools()
	w.succeed("-p", "hello")
	t.Logf("the first request grows by %d bytes", len(w.lastRequest().Body)-without)
	assert.Less(t, len(w.lastRequest().Body)-without, 2000)

	c := w.rpc(archimedes)
	assert.Regexp(t, "^- company-service-17_createPullRequest", c.result(call("mcp", object{"search": "open pull requests for a record"})))
	assert.Contains(t, c.result(call("mcp", object{"describe": "update_record_999"})), `"required":["field0"]`)
	assert.Contains(t, c.result(call("mcp", object{})), "company-service-9: not connected (34 tools cached)")
	assert.Zero(t, requests.Load())
	assert.Contains(t, c.result(call("mcp", object{"connect": "company-service-9"})), "company-service-9 has 34 tools")
	assert.NotZero(t, requests.Load())
}

func TestServersAreManagedFromAScriptInPisDialect(t *testing.T) {
	w := newWorld(t)
	server, path := w.webServer(false), filepath.Join(w.agentDir, "mcp.json")
	server.offerAll("one")
	w.env = append(w.env, "TOKEN=from-env")
	w.succeed("mcp", "add", "web", "--url", server.url, "--bearer-token-env-var", "TOKEN", "--header", "X-Team: a=b", "--exposure", "direct")
	w.succeed("mcp", "add", "all", "--env", "A=1", "--", installed(t, everythingPath), "stdio")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	listed := w.pipe(pi, "", "mcp", "list")
	assert.Zero(t, listed.code, listed)
	assert.Equal(t, "a=b", server.lastHeader("X-Team"))

	w.write(filepath.Join(w.home, ".agents", "mcp.json"), `{"mcpServers": {"all": {"command": "old", "args": ["--token", "secret"]}}}`)
	assert.Equal(t, "Replaced all in "+path+"\n", w.succeed("mcp", "add", "all", "--", "new"))
	assert.Contains(t, w.read(path), `"args": []`, "it inherits no arguments")
	w.write(filepath.Join(w.home, ".agents", "mcp.json"), "")

	w.succeed("mcp", "remove", "all")
	assert.Zero(t, w.pipe(pi, "", "mcp", "add", "pis", "--url", server.url, "--bearer-token-env-var", "TOKEN").code)
	assert.JSONEq(t, fmt.Sprintf(`{"errors": [], "servers": [
		{"name": "web", "source": %q, "state": "connected", "tools": ["one"]}, {"name": "pis", "source": %[1]q, "state": "connected", "tools": ["one"]}]}`, path),
		w.succeed("mcp", "list", "--json"))

	for want, args := range map[string][]string{
		"has no MCP server":       {"remove", "all"},
		"either --url":            {"add", "empty"},
		"url must start with":     {"add", "bad", "--url", "example.com"},
		"exposure must be one of": {"add", "bad", "--exposure", "loud", "--", "true"},
		"--env takes NAME=VALUE":  {"add", "bad", "--env", "secret", "--", "true"},
	} {
		got := w.run(append([]string{"mcp"}, args...)...)
		assert.Equal(t, 1, got.code)
		assert.Contains(t, got.stderr, want)
	}

	w.write(filepath.Join(w.home, ".agents", "mcp.json"), "{\n  \"mcpServers\": oops\n}")
	got := w.run("mcp", "list")
	assert.Equal(t, 1, got.code)
	assert.Contains(t, got.stderr, ".agents/mcp.json: line 2, column 17")
	assert.Contains(t, got.stdout, "web: connected (1 tool)")
}
