//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMCPSetupLeadsAFreshProjectToAWorkingServer(t *testing.T) {
	w := dialogWorld(t, nil)
	w.writeJSON(filepath.Join(w.home, ".cursor", "mcp.json"), object{"mcpServers": object{"everything": everything(t)}})
	s := w.terminal(100, 24)
	s.submit("/mcp")
	s.await("No MCP server is configured", "MCP setup", "Cursor")
	s.snapshot("mcp-setup")
	s.press("enter")
	s.await("Created .mcp.json.", "It exists")
	assert.Equal(t, "{\n  \"mcpServers\": {}\n}\n", s.read(".mcp.json"))
	s.pick("Import from another tool")
	s.await("1 server")
	s.press("enter")
	s.await("+ everything")
	s.press("enter")
	s.await("Added everything to .mcp.json. Run /reload, and trust the project")
	s.press("escape")
	s.awaitGone("MCP setup")
	s.await("Run /reload")

	s.submit("/reload")
	s.await("Trust this project?", "enter choose")
	s.press("enter")
	s.await("This project is trusted.")
	s.submit("/mcp")
	s.await("MCP servers", "everything", " direct")
	s.press("escape")
	s.awaitGone("MCP servers")
	s.model.Play(call("everything_echo", object{"message": "Eureka"}))
	s.exchange("Echo", "It works.")
	s.await("● mcp everything/echo", "→ message: Eureka")
}

func TestMCPPresetsAreAddedIfAbsent(t *testing.T) {
	w := dialogWorld(t, nil)
	s := w.terminal(100, 24, "--approve")
	w.write(".mcp.json", `{"mcpServers": {`)
	s.submit("/mcp setup")
	s.await("line 2, column 1")
	s.pick("Add a known server")
	s.pick("context7")
	s.await("Nothing was written")
	assert.Equal(t, `{"mcpServers": {`, s.read(".mcp.json"))

	const own = "{\n\t// Ours\n\t\"mcpServers\": {\n\t\t\"fetch\": {\"command\": \"our-fetch\"}"
	w.write(".mcp.json", own+"\n\t}\n}\n")
	s.press("enter")
	s.await("Added context7 to .mcp.json. Run /reload to load it.")
	s.snapshot("mcp-setup-presets")
	for _, name := range []string{"chrome-devtools", "deepwiki"} {
		s.press("down", "enter")
		s.await("Added " + name)
	}
	s.press("down", "enter")
	s.await("has fetch already")
	preset := func(name, pkg string) string {
		return ",\n\t\t\"" + name + "\": {\n\t\t\t\"command\": \"npx\",\n\t\t\t\"args\": [\n\t\t\t\t\"-y\",\n\t\t\t\t\"" + pkg + "\"\n\t\t\t]\n\t\t}"
	}
	assert.Equal(t, own+preset("context7", "@upstash/context7-mcp")+preset("chrome-devtools", "chrome-devtools-mcp@latest")+
		preset("deepwiki", "mcp-deepwiki@latest")+"\n\t}\n}\n", s.read(".mcp.json"))
	s.press("escape")
	s.await("MCP setup")
}

func TestAnMCPImportIsPreviewedBeforeAnythingIsWritten(t *testing.T) {
	w := dialogWorld(t, nil)
	const own = `{"mcpServers": {"notes": {"command": "our-notes"}}}`
	w.write(".mcp.json", own)
	w.write(filepath.Join(w.home, ".cursor", "mcp.json"),
		`{"mcpServers": {"github": {"command": "gh-mcp", "env": {"GITHUB_TOKEN": "hunter2"}}, "notes": {"command": "their-notes"}}}`)
	w.write(".cursor/mcp.json", "\ufeff{\r\n// Local\r\n\"mcpServers\": {\"github\": {\"command\": \"other\"}, \"empty\": {},}}")
	claude := w.write(filepath.Join(w.home, ".claude", "mcp.json"), `{"mcpServers": {"half": `)
	w.writeJSON(filepath.Join(w.home, ".claude.json"), object{
		"mcpServers": object{"sentry": object{"command": "general"}},
		"projects": object{
			w.project:    object{"mcpServers": object{"sentry": object{"type": "http", "url": "https://sentry.test/mcp"}}},
			"/elsewhere": object{"mcpServers": object{"foreign": object{"command": "foreign"}}},
		},
	})
	w.write(filepath.Join(w.home, ".claude", "claude_desktop_config.json"), `{"mcpServers": {"files": {"command": "/opt/files"}}}`)
	w.write(".vscode/mcp.json", `{"servers": {"search": {"url": "https://search.test", "headers": {"Authorization": "Bearer ${input:api-key}"}}}}`)

	// The project is not trusted, so none of these servers is ever reached.
	s := w.terminal(100, 22, "--no-approve")
	s.submit("/mcp setup")
	s.await("not loaded until you /trust")
	s.pick("Import from another tool")
	s.await("unreadable")
	s.press("space", "down", "down", "space")
	s.await("[✓] Cursor", "line 2, column 1")
	s.snapshot("mcp-setup-sources")
	w.write(claude, `{"mcpServers": {"whole": {"command": "whole"}}}`)
	s.press("down", "space", "enter")
	s.await("2 to add · 1 kept · 1 warning")
	s.press("escape")
	s.await("a all")
	s.press("a", "enter")
	s.await("5 to add · 1 kept · 2 skipped · 1 warning", "env.GITHUB_TOKEN")
	s.press("down")
	s.await("2-14 of 16")
	s.press("pagedown")
	s.await("MCP_API_KEY")
	s.press("up", "pageup")
	s.await("1-13 of 16")
	s.snapshot("mcp-setup-preview")
	assert.Equal(t, own, s.read(".mcp.json"))

	s.press("enter")
	s.await("Added 5 servers")
	assert.JSONEq(t, `{"mcpServers": {
		"notes": {"command": "our-notes"},
		"github": {"command": "gh-mcp", "env": {"GITHUB_TOKEN": "hunter2"}},
		"whole": {"command": "whole"},
		"sentry": {"type": "http", "url": "https://sentry.test/mcp"},
		"files": {"command": "/opt/files"},
		"search": {"url": "https://search.test", "headers": {"Authorization": "Bearer ${MCP_API_KEY}"}}
	}}`, s.read(".mcp.json"))
	assert.NotContains(t, s.written(), "hunter2")
}
