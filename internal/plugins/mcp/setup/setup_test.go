package setup

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// host serves the actions for a project in a home of its own.
type host struct {
	plugin.Host
	t             *testing.T
	home, project string
	actions       map[string]func(context.Context, jsonx.Value) (any, error)
	emitted       jsonx.Value
}

func newHost(t *testing.T) *host {
	h := &host{
		t: t, home: t.TempDir(), project: t.TempDir(),
		actions: map[string]func(context.Context, jsonx.Value) (any, error){},
	}
	Offer(h)
	return h
}

func (h *host) AddAction(name string, act func(context.Context, jsonx.Value) (any, error)) {
	h.actions[name] = act
}
func (h *host) Info() plugin.Info     { return plugin.Info{WorkDir: h.project} }
func (h *host) Emit(news jsonx.Value) { h.emitted = news }
func (h *host) Env() environ.Env {
	return environ.Env{"HOME=" + h.home, "USERPROFILE=" + h.home}
}

func (h *host) act(action plugin.Declaration, data any) News {
	answer, err := h.actions[action.Signature().Name](h.t.Context(), jsonx.MustMarshal(data))
	require.NoError(h.t, err)
	require.Equal(h.t, jsonx.MustMarshal(answer), h.emitted)
	return answer.(News)
}

func (h *host) write(dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(h.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (h *host) shared() string {
	text, err := os.ReadFile(filepath.Join(h.project, ".mcp.json"))
	require.NoError(h.t, err)
	return string(text)
}

func TestAFileThatExistsIsNotScaffoldedAndOneThatIsBrokenIsNotWritten(t *testing.T) {
	h := newHost(t)
	h.write(h.project, ".mcp.json", "")
	assert.False(t, h.act(Scaffold, nil).Wrote)
	assert.Empty(t, h.shared())

	for _, broken := range []string{`{"mcpServers": {`, `{"mcpServers": []}`, `[]`} {
		h.write(h.project, ".mcp.json", broken)
		news := h.act(AddPreset, "fetch")
		assert.True(t, news.Failed && !news.Wrote)
		assert.Contains(t, news.Survey.Problem, ".mcp.json")
		assert.Equal(t, broken, h.shared())
	}
}

func TestAPresetJoinsTheListAsTheFileSpellsIt(t *testing.T) {
	h := newHost(t)
	h.write(h.project, ".mcp.json",
		"\ufeff{\r\n\t\"servers\": {\"fetch\": {\"command\": \"mine\"}},\r\n\t\"MCPServers\": {\"a\": {\"command\": \"a\"}}\r\n}\r\n")
	assert.False(t, h.act(AddPreset, "fetch").Wrote)
	assert.True(t, h.act(AddPreset, "context7").Wrote)
	loaded, problems := servers.Load(servers.Place{Env: h.Env(), AgentDir: h.home, WorkDir: h.project, Trusted: true})
	require.Empty(t, problems)
	var commands []string
	for _, server := range loaded {
		commands = append(commands, server.Command)
	}
	assert.Equal(t, []string{"mine", "a", "npx"}, commands)
}

func TestBadRequestsWriteNothing(t *testing.T) {
	h := newHost(t)
	other := []string{h.write(h.home, "other.json", `{"mcpServers": {"a": {"command": "a"}}}`)}
	for _, news := range []News{
		h.act(AddPreset, "nonesuch"), h.act(PreviewImport, other),
		h.act(Import, Preview{Sources: other}),
	} {
		assert.True(t, news.Failed, news.Action)
	}
	for _, name := range []string{AddPreset.Name, PreviewImport.Name, Import.Name} {
		_, err := h.actions[name](t.Context(), jsonx.Value("1"))
		assert.ErrorContains(t, err, "the data of the action "+name+" is not valid")
	}
	assert.NoFileExists(t, filepath.Join(h.project, ".mcp.json"))
}

func TestAnImportWritesOnlyWhatWasPreviewed(t *testing.T) {
	h := newHost(t)
	path := h.write(h.home, ".cursor/mcp.json", `{"mcpServers": {"a": {"command": "a"}}}`)
	seen := h.act(PreviewImport, []string{path}).Preview
	h.write(h.home, ".cursor/mcp.json",
		`{"mcpServers": {"a": {"command": "a"}, "b": {"url": "https://b.test", /* why */ "type": "http",}}}`)
	news := h.act(Import, seen)
	require.True(t, news.Failed)
	assert.NoFileExists(t, filepath.Join(h.project, ".mcp.json"))

	assert.True(t, h.act(Import, news.Preview).Wrote)
	assert.Equal(t, `{
  "mcpServers": {
    "a": {
      "command": "a"
    },
    "b": {
      "url": "https://b.test",
      "type": "http"
    }
  }
}
`, h.shared())
}

func TestASourceThatIsTooLargeFailsAlone(t *testing.T) {
	h := newHost(t)
	h.write(h.home, ".claude.json", `{"history": [`+strings.Repeat("{},", 100_000)+`]}`)
	h.write(h.project, ".vscode/mcp.json", `{"servers": {"a": {"command": "a"}}}`)
	sources := h.act(Look, nil).Survey.Sources
	assert.Contains(t, sources[3].Problem, "more than the limit")
	assert.Equal(t, []string{"a"}, sources[5].Names)
}

func review(entry string) (string, error) {
	value, notes := inputsAsVariables(jsonx.Value(entry))
	server, err := servers.ParseShared("name", value)
	if err != nil {
		return "", err
	}
	return strings.Join(append(append(warningsOf(server, value), notes...), addressOf(server)), "\n"), nil
}

func TestWarningsNameThePlaceAndNeverTheValue(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command": "x", "env": {"API_KEY": "hunter2"}}`:                       "secret in env.API_KEY.",
		`{"command": "x", "env": {"API_KEY": "${KEY:-hunter2}"}}`:               "secret in env.API_KEY.",
		`{"command": "x", "env": {"DB": "postgres://me:hunter2@db/x"}}`:         "secret in env.DB.",
		`{"command": "x", "env": {"DB": "Server=db;Password=hunter2"}}`:         "secret in env.DB.",
		`{"command": "x", "env": {"GH": "ghp_hunter2hunter2"}}`:                 "secret in env.GH.",
		`{"command": "x", "env": {"GREETING": "!hunter2"}}`:                     "env.GREETING starts with !",
		`{"command": "x", "args": ["--api-key", "hunter2"]}`:                    "secret in args.",
		`{"command": "x", "args": ["-e", "TOKEN=hunter2"]}`:                     "secret in args.",
		`{"command": "x", "args": ["--key", "${input:key}"]}`:                   "other users can read it there",
		`{"command": "x", "envFile": ".env"}`:                                   "envFile is not read",
		`{"url": "https://a.test", "headers": {"Authorization": "hunter2"}}`:    "secret in headers.Authorization.",
		`{"url": "https://a.test/mcp?a=b&apiKey=hunter2"}`:                      "secret in url.",
		`{"url": "https://me:hunter2@a.test"}`:                                  "secret in url.",
		`{"url": "https://a.test", "auth": {"token": "hunter2"}}`:               "secret in auth.",
		`{"url": "https://a.test", "auth": {"CLIENT_SECRET": "hunter2"}}`:       "secret in auth.",
		`{"url": "https://a.test", "headers": {"X-Key": "${input:my-key.id}"}}`: "variable MCP_MY_KEY_ID.",
	} {
		got, err := review(entry)
		require.NoError(t, err)
		assert.Contains(t, got, want, entry)
		assert.NotContains(t, got, "hunter2")
	}
	for _, entry := range []string{
		`{"command": "/bin/x", "env": {"API_KEY": "${env:KEY}", "TOKEN": "$TOKEN", "SECRET": "", "KEY_FILE": "k.pem", "MAX_TOKENS": "100", "USE_AUTH": true, "PATH": "/bin"}}`,
		`{"command": "x", "args": ["-e", "GITHUB_TOKEN", "--no-auth", "--port", "80", "${workspaceFolder}", "postgres://localhost:5432/db"]}`,
		`{"url": "https://x/mcp?key=${KEY}", "headers": {"Authorization": "Bearer ${TOKEN}", "Accept": "text/plain"}}`,
	} {
		got, err := review(entry)
		require.NoError(t, err)
		assert.Equal(t, "x", got, entry)
	}
}

func FuzzAnEntryStaysJSON(f *testing.F) {
	f.Add(`{"command": "x", "env": {"A": "${input:a}${input:\"}", "${input:é}": "${input:"}}`)
	f.Add(`{"url": "${input:a", "args": ["}"]}`)
	f.Fuzz(func(t *testing.T, entry string) {
		if value := jsonx.Value(entry); value.IsValid(jsonx.Options) {
			changed, _ := inputsAsVariables(value)
			require.True(t, changed.IsValid(jsonx.Options))
			_, _ = review(entry)
		}
	})
}
