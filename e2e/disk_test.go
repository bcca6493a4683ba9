//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFullDiskLosesNothingAndWorkGoesOn(t *testing.T) {
	w := newWorld(t)
	w.write("notes.txt", "old\n")
	settings := filepath.Join(w.agentDir, "settings.json")
	before := w.read(settings)
	c := w.serve(w.mounted(`cp -a "$HOME" "$TMPDIR/home"; mount -t tmpfs -o size=1m small "$HOME"; cp -a "$TMPDIR/home/." "$HOME"`,
		"--mode", "rpc", "-n", "Full"))
	w.model.Play(readStep("notes.txt"))
	c.prompt("BEFORE")
	inside := func(path string) string { return fmt.Sprintf("/proc/%d/root%s", c.cmd.Process.Pid, w.path(path)) }
	require.ErrorIs(t, os.WriteFile(inside("ballast"), make([]byte, 2<<20), 0o600), syscall.ENOSPC)

	w.model.Play(call("write", object{"path": "notes.txt", "content": "new\n"}),
		call("edit", object{"path": "notes.txt", "edits": []object{{"oldText": "old", "newText": "new"}}}))
	results := each(ofType(c.prompt("DURING "+strings.Repeat("word ", 2000)), "tool_execution_end"), "result.content.0.text")
	require.Len(t, results, 2)
	for _, result := range results {
		assert.Contains(t, result, "no space left")
	}
	c.do("set_steering_mode", "mode", "all")
	assert.Equal(t, "old\n", w.read(inside("notes.txt")))
	assert.Equal(t, before, w.read(inside(settings)))
	litter, err := filepath.Glob(inside(".archimedes-*"))
	require.NoError(t, err)
	assert.Empty(t, litter)

	require.NoError(t, os.Remove(inside("ballast")))
	c.prompt("AFTER")
	saved := w.write(filepath.Join(w.home, "saved.jsonl"), w.read(inside(at(c.do("get_state"), "sessionFile").(string))))
	whole := w.lastRequest().Messages
	assert.Zero(t, c.quit())
	assert.Regexp(t, "session.*no space left", c.stderr.String())
	assert.Regexp(t, "setting was not saved.*no space left", c.stderr.String())

	w.succeed("--session", saved, "-p", "go on")
	assert.Equal(t, whole, w.lastRequest().Messages[:len(whole)], "the session has caught up")
}

func TestAReadOnlyHomeStopsOnlyTheSaving(t *testing.T) {
	const readOnly = `mount --bind "$HOME/project" "$HOME/project"; mount --rbind "$HOME" "$HOME"; mount -o remount,bind,ro "$HOME"`
	w := newWorld(t)
	w.succeed("-p", "EARLIER")

	w.model.Play(call("write", object{"path": "made.txt", "content": "made"}))
	got := w.finish(w.mounted(readOnly, "--no-session", "-p", "write"))
	assert.Equal(t, outcome{stdout: "done\n", stderr: got.stderr}, got)
	assert.Equal(t, "made", w.read("made.txt"))

	got = w.finish(w.mounted(readOnly, "-p", "hi"))
	assert.Equal(t, outcome{"done\n", got.stderr, 1}, got)
	assert.Regexp(t, "session.*read-only file system", got.stderr)

	got = w.finish(w.mounted(readOnly, "-c", "-p", "hi"))
	assert.Equal(t, 1, got.code)
	assert.Regexp(t, "read-only file system.*--no-session", got.stderr)
	assert.Equal(t, outcome{stdout: "done\n"}, w.finish(w.mounted(readOnly, "-c", "--no-session", "-p", "hi")))
	assert.Equal(t, "EARLIER", w.lastRequest().Messages[0].Text)

	c := w.serve(w.mounted(readOnly, "--mode", "rpc", "--no-session"))
	c.do("set_steering_mode", "mode", "all")
	assert.Equal(t, "all", at(c.do("get_state"), "steeringMode"))
	assert.Zero(t, c.quit())
	assert.Regexp(t, "setting was not saved.*read-only file system", c.stderr.String())
}
