//go:build unix

package tools

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/shell"
	"archimedes/tool"
)

func TestNoToolWaitsOnAFIFO(t *testing.T) {
	d := newFixture(t, map[string]string{"a": "text"})
	require.NoError(t, syscall.Mkfifo(d.path(".gitignore"), 0o600))
	given := args{"path": ".gitignore", "content": "", "oldText": "a", "newText": "b", "pattern": "text"}
	for _, name := range []string{"read", "write", "edit", "grep"} {
		assert.Contains(t, d.fails(name, given), "pipe, socket or device", name)
	}
	assert.Contains(t, d.fails("ls", given), "not a directory")
	assert.Equal(t, "a:1: text", d.ok("grep", args{"pattern": "text"}))
}

func TestChangesKeepLinksAndModes(t *testing.T) {
	d := newFixture(t, map[string]string{"script": "one", "linked": "one"})
	require.NoError(t, os.Chmod(d.path("script"), 0o755))
	require.NoError(t, os.Symlink("script", d.path("soft")))
	require.NoError(t, os.Link(d.path("linked"), d.path("hard")))
	for _, path := range []string{"soft", "hard"} {
		d.ok("read", args{"path": path})
		d.ok("write", args{"path": path, "content": "two"})
		d.ok("edit", args{"path": path, "oldText": "two", "newText": "3"})
	}
	assert.Equal(t, "33", d.load("script")+d.load("linked"))
	info, _ := os.Stat(d.path("script"))
	assert.Equal(t, os.FileMode(0o755), info.Mode())
}

func TestBashSaysHowACommandEnded(t *testing.T) {
	d := newFixture(t, nil)
	d.Command = func(script string) shell.Command {
		return shell.Command{Script: script, Dir: d.Dir, Env: d.Env(), Prefix: "word=hello"}
	}
	assert.Equal(t, "hello\n", d.ok("bash", args{"command": "echo $word"}))
	assert.Equal(t, "(no output)", d.ok("bash", args{"command": `printf '\r\n'`}))
	assert.Equal(t, "oops\n\n[Exit code 3.]", d.fails("bash", args{"command": "echo oops >&2; exit 3"}))
	assert.Equal(t, "(no output)\n\n[The command timed out after 0.05 s and was killed.]",
		d.fails("bash", args{"command": "sleep 100", "timeout": "0.05"}))
}

func TestBashRefusesBeforeItRuns(t *testing.T) {
	d := newFixture(t, nil)
	for _, timeout := range []float64{0, -1, 1e-12, 120_000, 1e300} {
		assert.Contains(t, d.fails("bash", args{"command": "touch ran", "timeout": timeout}), "timeout is in seconds")
	}
	assert.Contains(t, d.fails("bash", args{"command": "touch ran", "cwd": "sub"}), "start the command with cd")
	assert.NoFileExists(t, d.path("ran"))
}

func TestBashPointsToTheRestOfLongOutput(t *testing.T) {
	d := newFixture(t, nil)
	_, note, _ := strings.Cut(d.ok("bash", args{"command": "seq 3000"}), "3000\n\n")
	path, ok := strings.CutPrefix(strings.TrimSuffix(note, "]"),
		"[This is the start and the end of 3000 lines (13.6 KB). All of it is in ")
	require.True(t, ok, note)
	assert.Contains(t, d.ok("read", args{"path": path, "limit": 1}), "1\n\n[Lines 1-1 of 3000.")
	details := d.details("bash", args{"command": "seq 3000"})
	assert.FileExists(t, details.FullOutputPath)
	assert.Equal(t, "lines", details.Truncation.TruncatedBy)
}

func TestBashShowsProgressAndHandsOverLeftovers(t *testing.T) {
	d := newFixture(t, nil)
	leftovers := new(shell.Leftovers)
	d.Command = func(script string) shell.Command {
		return shell.Command{Script: script, Dir: d.Dir, Env: d.Env(), Leftovers: leftovers}
	}
	defer leftovers.Reap() // Without it, TestMain finds the goroutines that attend to sleep.
	_, err := d.tool("bash").Run(t.Context(), tool.Call{
		Args:     []byte(`{"command":"sleep 100 & echo started; until [ -e seen ]; do sleep .01; done"}`),
		Progress: func(soFar tool.Result) { d.save("seen", soFar.Content.Text()) },
	})
	require.NoError(t, err)
	assert.Equal(t, "started\n", d.load("seen"))
}

func TestOwnCommandCountsAsAChange(t *testing.T) {
	d := newFixture(t, nil)
	d.ok("write", args{"path": "a", "content": "1\n"})
	d.ok("bash", args{"command": "echo 2 >>a"})
	assert.Contains(t, d.fails("write", args{"path": "a", "content": "3\n"}), "read it again")
}

func TestOddNamesStayOnOneLine(t *testing.T) {
	d := newFixture(t, map[string]string{"a\nb": "x"})
	assert.Equal(t, `"a\nb"`, d.ok("ls", nil))
	assert.Equal(t, `"a\nb":1: x`, d.ok("grep", args{"pattern": "x"}))
}
