package tools

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

type args = map[string]any

// fixture is a workspace in a directory of its own, whose tools are called as the loop calls them.
type fixture struct {
	Workspace
	t testing.TB
	// messages are the conversation so far: each call, and its result.
	messages []*llm.Message
}

func newFixture(t testing.TB, files map[string]string) *fixture {
	env := environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
	d := &fixture{Workspace: Workspace{Dir: t.TempDir(), Files: NewFiles(), Env: func() environ.Env { return env }}, t: t}
	for name, content := range files {
		d.save(name, content)
	}
	return d
}

func (d *fixture) path(name string) string { return filepath.Join(d.Dir, name) }

func (d *fixture) save(name, content string) {
	require.NoError(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	require.NoError(d.t, os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d *fixture) load(name string) string {
	content, err := os.ReadFile(d.path(name))
	require.NoError(d.t, err)
	return string(content)
}

func (d *fixture) tool(name string) tool.Tool {
	ws := d.Workspace
	ws.Context = func() []*llm.Message { return d.messages }
	for _, builtin := range Builtin(ws) {
		if builtin.Name == name {
			return builtin
		}
	}
	panic("no tool " + name)
}

func (d *fixture) call(ctx context.Context, name string, given args) tool.Result {
	call := llm.Block{Type: llm.BlockToolCall, ID: "call", Name: name, Arguments: jsonx.MustMarshal(given)}
	d.messages = append(d.messages, &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{call}})
	result := d.run(ctx, name, given)
	d.messages = append(d.messages, &llm.Message{
		Role: llm.RoleToolResult, ToolCallID: call.ID, Content: result.Content, IsError: result.IsError,
	})
	return result
}

func (d *fixture) run(ctx context.Context, name string, given args) tool.Result {
	called := d.tool(name)
	prepared, err := called.Prepare(jsonx.MustMarshal(given))
	if err != nil {
		return tool.Failure(err)
	}
	result, err := called.Run(ctx, tool.Call{Name: name, Args: prepared})
	if err != nil {
		return tool.Failure(err)
	}
	return result
}

func (d *fixture) ok(name string, given args) string {
	d.t.Helper()
	result := d.call(d.t.Context(), name, given)
	require.False(d.t, result.IsError, result.Content.Text())
	return result.Content.Text()
}

func (d *fixture) fails(name string, given args) string {
	d.t.Helper()
	result := d.call(d.t.Context(), name, given)
	require.True(d.t, result.IsError, result.Content.Text())
	return result.Content.Text()
}

func (d *fixture) details(name string, given args) (details limitDetails) {
	d.t.Helper()
	require.NoError(d.t, jsonx.Unmarshal(d.call(d.t.Context(), name, given).Details, &details))
	return details
}

func TestDeclarationsAreInOrderAndLean(t *testing.T) {
	var names, readers []string
	defaultBytes := 0
	for i, builtin := range Builtin(Workspace{}) {
		names = append(names, builtin.Name)
		if builtin.Effect == tool.Reads {
			readers = append(readers, builtin.Name)
		}
		if i < 4 {
			defaultBytes += len(jsonx.MustMarshal(builtin.Tool))
		}
	}
	assert.Equal(t, []string{"read", "bash", "edit", "write", "grep", "find", "ls"}, names)
	assert.Equal(t, []string{"read", "grep", "find", "ls"}, readers)
	assert.Less(t, defaultBytes, 1700, "every request pays for these")
	t.Log(defaultBytes)
}

func TestAbortedCallsChangeNothing(t *testing.T) {
	d := newFixture(t, map[string]string{"a": "old"})
	ctx, abort := context.WithCancel(t.Context())
	abort()
	given := args{"path": "a", "content": "new", "oldText": "old", "newText": "new", "command": "echo new >a"}
	for _, name := range []string{"write", "edit", "bash"} {
		assert.True(t, d.call(ctx, name, given).IsError, name)
	}
	for _, name := range []string{"grep", "find"} {
		assert.True(t, d.call(ctx, name, args{"pattern": "a"}).IsError, name)
	}
	assert.Equal(t, "old", d.load("a"))
}

func BenchmarkBuiltin(b *testing.B) {
	for b.Loop() {
		Builtin(Workspace{})
	}
}
