//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// draft is a version of a file that is long enough to be caught half written.
func draft(word string) string { return word + "\n" + strings.Repeat("filler\n", 20_000) }

// neighbour returns a world with a home of its own, and the same model.
func (w *world) neighbour(name string) *world {
	other := *w
	other.home = filepath.Join(w.home, name)
	other.agentDir, other.project = filepath.Join(other.home, ".pi", "agent"), filepath.Join(other.home, "project")
	other.env = append(slices.Clone(w.env), "HOME="+other.home)
	other.write("README", "")
	other.models(nil)
	other.settings(nil)
	return &other
}

// workUntilKilled kills the run a delay after that many of its records, or at its end. It returns how many it read.
func (w *world) workUntilKilled(provider string, records int, delay time.Duration) (read int) {
	w.write("parent.txt", draft("first"))
	w.write("child.txt", draft("first"))
	c := w.rpc(archimedes, "--model", provider+"/m", "-n", "Doomed")
	c.send("prompt", "message", "work")
	for saves := 0; read < records; read++ {
		line, err := c.stdout.ReadBytes('\n')
		require.NoError(w.t, err)
		if bytes.HasPrefix(line, []byte(`{"type":"agent_settled"`)) {
			break
		}
		if bytes.HasPrefix(line, []byte(`{"type":"turn_start"`)) {
			saves++
			c.send("set_steering_mode", "mode", []string{"one-at-a-time", "all"}[saves%2])
		}
	}
	time.Sleep(delay) // to fall between records too
	require.NoError(w.t, c.cmd.Process.Kill())
	c.wait()
	return read
}

// survivors checks that each file is whole, counts the versions that it finds, and returns the sessions.
func (w *world) survivors(found map[string]int) (sessions []string) {
	for name, versions := range map[string][]string{"parent.txt": {"first", "second", "third"}, "child.txt": {"first", "second"}} {
		content := w.read(name)
		version := slices.IndexFunc(versions, func(word string) bool { return content == draft(word) })
		require.GreaterOrEqual(w.t, version, 0, "%s is torn: it has %d bytes", w.path(name), len(content))
		found[name+" "+versions[version]]++
	}
	var settings object
	require.NoError(w.t, json.Unmarshal([]byte(w.read(filepath.Join(w.agentDir, "settings.json"))), &settings))
	require.Equal(w.t, "completions", settings["defaultProvider"])
	found[fmt.Sprint("steering ", settings["steeringMode"])]++

	require.NoError(w.t, filepath.WalkDir(w.home, func(path string, _ fs.DirEntry, err error) error {
		switch {
		case filepath.Ext(path) == ".json":
			require.True(w.t, json.Valid([]byte(w.read(path))), "%s is torn", path)
		case filepath.Base(path) == "new.txt":
			require.Equal(w.t, "new\n", w.read(path))
		case filepath.Ext(path) == ".jsonl":
			sessions = append(sessions, path)
		}
		return err
	}))
	return sessions
}

func TestAKillAtAnyMomentLeavesWholeFilesAndSessionsThatGoOn(t *testing.T) {
	slow(t)
	const kills = 300
	w := newWorld(t)
	w.lifespan = 5 * patience
	replacing := func(path, from, to string) scripted.Step {
		return call("edit", object{"path": path, "edits": []object{{"oldText": from, "newText": to}}})
	}
	opening := replacing("parent.txt", "first", "second")
	opening.Thinking = "Begin with the edit."
	opening.Calls = append(opening.Calls, scripted.Call{Name: "write", Args: object{"path": "new.txt", "content": "new\n"}})
	parts := cast{
		"work": {opening, delegating("help"), replacing("parent.txt", "second", "third")},
		"help": {replacing("child.txt", "first", "second")},
	}
	w.model.Respond(func(request scripted.Request) scripted.Step {
		played := len(slices.DeleteFunc(slices.Clone(request.Messages), func(m scripted.Message) bool { return m.Role != "assistant" }))
		if steps := parts[prompts(request)[0]]; played < len(steps) && lastWords(request) != "go on" {
			return steps[played]
		}
		return say("done")
	})
	names, random := slices.Sorted(maps.Keys(providers)), rand.New(rand.NewPCG(1, 2))
	lengths := map[string]int{}
	for _, provider := range names {
		lengths[provider] = w.neighbour(provider).workUntilKilled(provider, 1<<30, 0)
	}

	theirs, found := w.rpc(pi), map[string]int{}
	for kill := range kills {
		provider, victim := names[kill%len(names)], w.neighbour(fmt.Sprint("kill-", kill))
		victim.workUntilKilled(provider, random.IntN(lengths[provider]), time.Duration(random.IntN(2000))*time.Microsecond)
		for i, path := range victim.survivors(found) {
			// Pi gets the file as the kill left it, and works while we do.
			stored := victim.read(path)
			switched := theirs.send("switch_session", "sessionPath", victim.write(fmt.Sprint("for-pi-", i), stored))

			ours := victim.rpc(archimedes, "--session", path, "--model", provider+"/m", "-n", "Doomed")
			roles := each(at(ours.do("get_messages"), "messages"), "role")
			ours.prompt("go on")
			require.Equal(t, "done", at(ours.do("get_last_assistant_text"), "text"), path)
			require.Zero(t, ours.quit(), path)
			if strings.HasSuffix(stored, "\n") {
				require.Empty(t, ours.stderr.String(), path)
			} else {
				found["torn last lines"]++ // the kernel may end a write between two pages
			}

			require.Equal(t, true, theirs.response(switched)["success"], path)
			require.Equal(t, roles, each(at(theirs.do("get_messages"), "messages"), "role"), path)
			found["sessions"]++
		}
		require.Empty(t, w.model.Rejections(), victim.home)
		w.model.Forget()
	}
	t.Log(found)
	for _, state := range []string{
		"parent.txt first", "parent.txt second", "parent.txt third", "child.txt first", "child.txt second",
		"steering all", "steering one-at-a-time", "sessions",
	} {
		assert.NotZero(t, found[state], "no kill left %s", state)
	}
}
