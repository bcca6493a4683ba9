//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The colours of the dark theme.
const darkGrey, darkGreen, darkRed = "#74777f", "#7cc98f", "#f2857d"

// warehouse is a server whose tool migrate waits to be released.
type warehouse struct {
	*mcp.Server
	url     string
	release chan struct{}
}

func (w *warehouse) offer(name, description string, run func(context.Context, *mcp.CallToolRequest) (mcp.Content, error)) {
	offered := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name == "describe"}}
	mcp.AddTool(w.Server, offered, func(ctx context.Context, request *mcp.CallToolRequest, _ object) (*mcp.CallToolResult, any, error) {
		content, err := run(ctx, request)
		return &mcp.CallToolResult{Content: []mcp.Content{content}}, nil, err
	})
}

func newWarehouse(t *testing.T) *warehouse {
	w := &warehouse{Server: mcp.NewServer(&mcp.Implementation{Name: "warehouse", Version: "1"}, nil), release: make(chan struct{})}
	w.offer("chart", "Draws a column as a picture", func(context.Context, *mcp.CallToolRequest) (mcp.Content, error) {
		picture, encoded := image.NewRGBA(image.Rect(0, 0, 160, 32)), new(bytes.Buffer)
		fill(picture, picture.Rect, color.RGBA{0x30, 0x80, 0xd0, 0xff})
		fill(picture, image.Rect(0, 0, 160, 7), color.White)
		err := png.Encode(encoded, picture)
		return &mcp.ImageContent{Data: encoded.Bytes(), MIMEType: "image/png"}, err
	})
	w.offer("describe", "Lists the columns of a table, with their types", func(context.Context, *mcp.CallToolRequest) (mcp.Content, error) {
		return &mcp.TextContent{Text: "id integer\n\x1b[2Jchecksum text"}, nil
	})
	w.offer("drop", "Removes a table for good", func(context.Context, *mcp.CallToolRequest) (mcp.Content, error) {
		return nil, errors.New("permission denied\nAsk the owner of the table")
	})
	w.offer("migrate", "Brings the schema up to date", func(ctx context.Context, request *mcp.CallToolRequest) (mcp.Content, error) {
		err := request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: request.Params.GetProgressToken(), Message: "Copying rows", Progress: 1, Total: 4,
		})
		select {
		case <-w.release:
		case <-t.Context().Done():
		}
		return &mcp.TextContent{Text: "Migrated"}, err
	})
	w.url = serveUntilTheEnd(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return w.Server }, nil))
	return w
}

func serveUntilTheEnd(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL + "/mcp"
}

// panelTerminal hides the ports of the test's servers.
func (w *world) panelTerminal(rows int, args ...string) *screen {
	s := w.terminal(100, rows, args...)
	s.mask(`127\.0\.0\.1:\d{5}`, "127.0.0.1:00000")
	s.mask(`[◜◠◝◞◡◟]`, "◜")
	return s
}

// assertSwitches compares the switches that some of the user's servers have. The project gets no file.
func (s *screen) assertSwitches(want map[string]object) {
	s.t.Helper()
	var file struct{ MCPServers map[string]object }
	require.NoError(s.t, json.Unmarshal([]byte(s.read(filepath.Join(s.agentDir, "mcp.json"))), &file))
	for name, switches := range want {
		for _, key := range []string{"disabled", "enabled", "directTools", "exposure", "toolExposure"} {
			assert.Equal(s.t, switches[key], file.MCPServers[name][key], "%s of %s", key, name)
		}
	}
	assert.NoFileExists(s.t, s.path(".pi/mcp.json"))
}

func TestTheMCPPanelShowsEachPhaseAndActsOnServers(t *testing.T) {
	w, db := dialogWorld(t, nil), newWarehouse(t)
	locked := serveUntilTheEnd(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	w.mcpServers(object{
		"archive": object{"url": db.url, "disabled": true},
		"broken":  object{"command": "sh", "args": []string{"-c", "echo 'Cannot read the index: it was written by a newer version' >&2; exit 3"}},
		"cached":  object{"url": db.url, "directTools": false},
		"db":      object{"url": db.url, "lifecycle": "eager", "description": "The team's warehouse"},
		"tracker": object{"url": locked},
		"typo":    object{"comand": "x"},
	})
	w.run("mcp", "list") // fills the cache
	s := w.panelTerminal(30, "--approve")
	s.await("broken did not connect")
	s.model.Play(say(numbered("line", 20, "\n\n")))
	s.submit("Push the warnings, with their paths, off the screen")
	s.awaitReply("line 020")
	s.submit("/mcp panel")
	s.await("⊘ archive", "✗ broken", "○ cached", "● db", "⚠ tracker", "0/4 direct", `"typo" is not loaded`)
	s.press("down")
	s.await("written by a newer")
	s.snapshot("mcp-panel")
	s.press("enter")
	s.await("The tools of broken are not known yet")

	s.press("up", "e")
	s.awaitGone("⊘ archive")
	s.awaitGone("Enabling")
	s.assertSwitches(map[string]object{"archive": {}})
	s.press("down", "down", "r")
	s.await("● cached")
	s.press("down", "e")
	s.await("⊘ db")
	s.assertSwitches(map[string]object{"archive": {}, "db": {"enabled": false}})
	s.press("escape")
	s.awaitGone("MCP servers")
	s.exchange("Hello", "Hi")
	assert.NotContains(t, w.lastRequest().Tools, "db_drop")

	s.submit("/mcp status")
	s.await("needs auth")
	assert.NotContains(t, s.text(), "╭─ MCP")
}

func TestTheMCPPanelChoosesDirectTools(t *testing.T) {
	w, db := dialogWorld(t, nil), newWarehouse(t)
	w.mcpServers(object{"db": object{"url": db.url, "lifecycle": "eager"}, "replica": object{"url": db.url, "lifecycle": "eager"}})
	s := w.panelTerminal(26, "--approve")
	s.submit("/mcp")
	s.await("▸ ● db", "▸ ● replica")
	s.press("space")
	s.await("* 0/4 direct", "* 4 unsaved")
	s.press("escape")
	s.awaitGone("MCP servers")
	s.assertSwitches(map[string]object{"db": {}, "replica": {}})

	s.submit("/mcp")
	s.await("▸ ● db")
	assert.NotContains(t, s.text(), "unsaved")
	s.press("enter", "down", "down", "down", "space", "up")
	s.await("* [ ] drop", "read-only")
	s.snapshot("mcp-panel-tools")
	s.press("enter")
	s.awaitGone("drop")
	s.press("down", "space", "ctrl+s")
	s.await("3/4 direct", "0/4 direct")
	s.awaitGone("unsaved")
	s.assertSwitches(map[string]object{
		"db":      {"exposure": "deferred", "toolExposure": object{"chart": "direct", "describe": "direct", "migrate": "direct"}},
		"replica": {"exposure": "deferred"},
	})

	// The letters are the search's, and a tool that comes later is found too.
	s.press("/")
	s.typeText("replica tablex")
	s.await("Nothing matches.")
	s.press("backspace")
	s.await("[ ] describe", "[ ] drop")
	db.offer("vacuum", "Shrinks a table", nil)
	s.await("[ ] vacuum")
	s.snapshot("mcp-panel-search")
	s.press("enter", "down", "space", "ctrl+s")
	s.await("1/5 direct", "Saved for all projects")
	s.awaitGone("unsaved")
	s.press("escape")
	s.await("● db")
	s.press("escape")
	s.awaitGone("MCP servers")
	s.exchange("Hello", "Hi")
	assert.Subset(t, w.lastRequest().Tools, []string{"db_describe", "replica_describe"})
	assert.NotContains(t, w.lastRequest().Tools, "db_drop")
	assert.NotContains(t, w.lastRequest().Tools, "replica_drop")
}

func TestTheMCPPanelScrollsAndSearchesAThousandTools(t *testing.T) {
	w, db, entries := dialogWorld(t, object{"archimedes.mcp": object{"directTools": false}}), newWarehouse(t), object{}
	for n := range 30 {
		db.offer(fmt.Sprintf("report_%02d", n), fmt.Sprintf("Sums up region %d", n), nil)
		entries[fmt.Sprintf("shard%02d", n)] = object{"url": db.url}
	}
	w.mcpServers(entries)
	s := w.panelTerminal(24)
	s.submit("/mcp")
	s.await("1/30")
	s.press("/")
	s.typeText("o")
	s.await("/1050")
	s.press("pagedown", "end")
	s.awaitSelection("report_29")
	s.press("ctrl+c")
	s.awaitGone("MCP servers")
}

func TestMCPCallsTakeTwoLinesUntilTheyAreExpanded(t *testing.T) {
	w, db := dialogWorld(t, nil), newWarehouse(t)
	w.knownServers(object{"db": object{"url": db.url}})
	w.model.Play(
		call("mcp", object{"search": "columns"}),
		call("db_describe", object{"schema": "public", "table": "model_files"}),
		call("mcp", object{"tool": "db_drop", "args": `{"name": "users"}`}),
		call("db_migrate", object{"version": 7}), say("All done."),
	)
	s := w.panelTerminal(28)
	s.submit("Tidy up")
	s.await("Copying rows", "→ version: 7")
	for text, want := range map[string]string{"version:": darkGrey, "table:": darkGreen, "name:": darkRed} {
		got, _ := s.colors(text)
		assert.Equal(t, want, got, text)
	}
	s.snapshot("mcp-calls")
	close(db.release)
	s.awaitReply("All done.")
	s.await("● mcp db/migrate")
	assert.NotContains(t, s.text(), "Copying rows")
	s.press("ctrl+o")
	s.await("checksum text", "schema: public", "Ask the owner")
	s.snapshot("mcp-calls-expanded")
	s.press("ctrl+o")
	s.model.Play(call("db_chart", object{}))
	s.exchange("Draw it", "Drawn.")
	s.await("● mcp db/chart", "→ done (ctrl+o)", "▄▄▄")
	s.quit()

	w.mcpServers(object{})
	for _, mode := range []string{"fullscreen", "regular"} {
		s = w.panelTerminal(60, "-c", "--tui-mode", mode)
		s.until("the calls", func() bool {
			return strings.Contains(s.scrollback()+s.text(), "● mcp db/describe\n   → table: model_files (ctrl+o)\n")
		})
		s.quit()
	}
}
