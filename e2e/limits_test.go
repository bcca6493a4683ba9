//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inflate makes a file 8 GB long, which takes no room on the disk.
func (w *world) inflate(path, start string) string {
	path = w.write(path, start)
	require.NoError(w.t, os.Truncate(path, 8<<30))
	return path
}

func TestHugeAndNestedFilesAreRefusedWithinAGigabyte(t *testing.T) {
	asking := []string{"--model", "completions/m", "--no-session", "-p", "hi"}
	listing := []string{"mcp", "list"}
	for file, args := range map[string][]string{
		"settings.json": asking, "models.json": asking, "auth.json": asking, "trust.json": asking, "mcp.json": listing,
		"AGENTS.md": asking, "SYSTEM.md": asking, "agents/a.md": asking, "skills/a/SKILL.md": asking, "prompts/a.md": asking,
	} {
		t.Run(file, func(t *testing.T) {
			w := newWorld(t)
			w.write(".pi/SYSTEM.md", "A project with files of its own needs trust.")
			path := filepath.Join(w.agentDir, file)
			refuses := func(cause string) {
				t.Helper()
				got := w.finish(w.capped(args...))
				assert.Contains(t, []int{0, 1}, got.code)
				require.Less(t, len(got.stderr), 2000, "%.300s", got.stderr)
				assert.Regexp(t, filepath.Base(file)+".*"+cause, got.stderr)
			}
			w.inflate(path, "")
			refuses("limit of 16 MB")
			if filepath.Ext(file) == ".json" {
				w.write(path, `{"a":`+strings.Repeat("[", 5_000_000))
				refuses("limit of 100000 objects and lists")
				w.write(path, strings.Repeat(`{"a":`, 99_000)+"1"+strings.Repeat("}", 99_000))
				refuses("(max depth|must be true or false)")
				w.write(path, `{"a":[`+strings.Repeat("1,", 8_000_000)+"1]}")
				refuses("limit of 500000 values")
			} else if strings.Contains(file, "/") {
				w.write(path, "---\ndescription: "+strings.Repeat("[", 5_000_000)+"\n---\n")
				refuses("limit of 64 KB")
			}
		})
	}
}

func TestHugeAndNestedInputIsRefusedWithinAGigabyte(t *testing.T) {
	w := newWorld(t)
	refuses := func(cause string, stdin string, args ...string) {
		t.Helper()
		cmd := w.capped(args...)
		if stdin != "" {
			file, err := os.Open(stdin)
			require.NoError(t, err)
			defer file.Close()
			cmd.Stdin = file
		}
		got := w.finish(cmd)
		assert.Contains(t, []int{0, 1}, got.code)
		require.Less(t, len(got.stdout+got.stderr), 2000, "%.300s", got.stdout+got.stderr)
		assert.Contains(t, got.stdout+got.stderr, cause)
	}
	const header = `{"type":"session","version":3,"id":"s"}` + "\n"
	huge, nested := w.inflate("huge", ""), strings.Repeat(`{"a":`, 1_000_000)+"\n"
	refuses("limit of 16 MB", huge, "-p", "hi")
	refuses("limit of 64 MB", "", "-p", "@huge")
	refuses("limit of 64 MB", huge, "studio", "--stdio")
	refuses("depth", w.write("nested", nested), "--mode", "rpc")
	refuses("limit of 256 MB", "", "--session", w.inflate("huge.jsonl", header), "-p", "hi")
	refuses("1 unreadable line", "", "--session", w.write("nested.jsonl", header+nested), "-p", "hi")
	refuses("limit of 100000 unreadable lines", "", "--session", w.write("junk.jsonl", header+strings.Repeat("x\n", 20_000_000)), "-p", "hi")

	long := w.write("long.jsonl", header)
	require.NoError(t, os.Truncate(long, 300<<20))
	refuses("limit of 256 MB", "", "--session", long, "-p", "hi")
	refuses("limit of 128 MB", long, "--mode", "rpc")
}

func TestHugeCachesAndIgnoreFilesArePassedOver(t *testing.T) {
	w := newWorld(t)
	w.mcpServers(object{"idle": object{"command": "true"}})
	w.inflate(filepath.Join(w.agentDir, "models-store.json"), "")
	w.inflate(filepath.Join(w.agentDir, "mcp-cache.json"), "")
	w.inflate("docs/.gitignore", "")
	w.write("docs/found.txt", "")
	w.model.Play(call("find", object{"pattern": "*.txt"}))
	assert.Contains(t, w.finish(w.capped("--list-models")).stdout, "other")
	assert.Equal(t, "done\n", w.finish(w.capped("--tools", "find", "-p", "hi")).stdout)
	assert.Contains(t, lastWords(w.lastRequest()), "found.txt")
}
