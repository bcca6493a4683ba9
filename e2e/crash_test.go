//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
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

// workUntilKilled kills the run a delay after that many of its records, or at its end. It returns how many it read,
// and how many turns had ended by then.
func (w *world) workUntilKilled(provider string, records int, delay time.Duration) (read, turns int) {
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
		if bytes.HasPrefix(line, []byte(`{"type":"turn_end"`)) {
			turns++
		}
		if bytes.HasPrefix(line, []byte(`{"type":"turn_start"`)) {
			saves++
			c.send("set_steering_mode", "mode", []string{"one-at-a-time", "all"}[saves%2])
		}
	}
	time.Sleep(delay) // to fall between records too
	require.NoError(w.t, c.cmd.Process.Kill())
	c.wait()
	return read, turns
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

var (
	kills    = flag.Int("kills", 300, "the kills that TestAKillAtAnyMomentLosesNothing makes")
	killSeed = flag.Uint64("kill-seed", 0, "the seed of their moments")
)

// killer kills agents at seeded moments, each in a home of its own.
type killer struct {
	*world
	random *rand.Rand
	// found counts the states that the kills have left.
	found map[string]int
}

func newKiller(t *testing.T, w *world) *killer {
	t.Parallel()
	w.lifespan = time.Hour
	opening := replacing("parent.txt", "first", "second")
	opening.Thinking = "Begin with the edit."
	opening.Calls = append(opening.Calls, scripted.Call{Name: "write", Args: object{"path": "new.txt", "content": "new\n"}})
	parts := cast{
		"work":   {opening, delegating("help"), replacing("parent.txt", "second", "third")},
		"help":   {replacing("child.txt", "first", "second")},
		"change": {running("sed -i s/first/second/ ?.txt; echo made >made; rm gone")},
	}
	w.model.Respond(func(request scripted.Request) scripted.Step {
		played := len(slices.DeleteFunc(slices.Clone(request.Messages), func(m scripted.Message) bool { return m.Role != "assistant" }))
		if steps := parts[prompts(request)[0]]; played < len(steps) && lastWords(request) != "go on" {
			return steps[played]
		}
		return say("done")
	})
	return &killer{w, rand.New(rand.NewPCG(*killSeed, 2)), map[string]int{}}
}

// repeat makes its share of the kills, in percent, and then checks that they left each of some states.
func (k *killer) repeat(share int, kill func(n int, victim *world), states ...string) {
	for n := range *kills * share / 100 {
		victim := k.neighbour(fmt.Sprint("kill-", n))
		kill(n, victim)
		require.Empty(k.t, k.model.Rejections(), victim.home)
		k.model.Forget()
		_ = os.RemoveAll(victim.home) // what is left goes with the test
	}
	k.t.Log(k.found)
	for _, state := range states {
		assert.NotZero(k.t, k.found[state], "no kill left %s", state)
	}
}

// killARun then has each session go on, and returns the roles of their messages.
func (k *killer) killARun(victim *world, provider string, length int, before func(path string)) (roles [][]string) {
	_, turns := victim.workUntilKilled(provider, k.random.IntN(length), time.Duration(k.random.IntN(2000))*time.Microsecond)
	replies := 0
	for _, path := range victim.survivors(k.found) {
		stored := victim.read(path)
		before(path)
		if slices.Contains(victim.sessions(), path) {
			replies = strings.Count(stored, `"role":"assistant"`)
		}
		ours := victim.rpc(archimedes, "--session", path, "--model", provider+"/m", "-n", "Doomed")
		roles = append(roles, each(at(ours.do("get_messages"), "messages"), "role"))
		ours.prompt("go on")
		require.Equal(k.t, "done", at(ours.do("get_last_assistant_text"), "text"), path)
		require.Zero(k.t, ours.quit(), path)
		if strings.HasSuffix(stored, "\n") {
			require.Empty(k.t, strings.TrimPrefix(ours.stderr.String(), "archimedes: an extension is taking long to load\n"), path)
		} else {
			k.found["torn last lines"]++ // the kernel may end a write between two pages
		}
		k.found["sessions"]++
	}
	require.GreaterOrEqual(k.t, replies, turns, "each turn that a client was told of is stored")
	return roles
}

func TestAKillAtAnyMomentLosesNothing(t *testing.T) {
	t.Parallel()
	t.Run("runs, edits and fleets", func(t *testing.T) {
		k, names, lengths := newKiller(t, newWorld(t)), slices.Sorted(maps.Keys(providers)), map[string]int{}
		for _, provider := range names {
			lengths[provider], _ = k.neighbour(provider).workUntilKilled(provider, 1<<30, 0)
		}
		theirs := k.rpc(pi)
		k.repeat(69, func(n int, victim *world) {
			var copies []string
			provider := names[n%len(names)]
			roles := k.killARun(victim, provider, lengths[provider], func(path string) {
				copies = append(copies, victim.write(fmt.Sprint("for-pi-", len(copies)), victim.read(path)))
			})
			if n%4 != n/4%4 { // Pi is slow, so it gets a quarter of them, of each provider in turn
				return
			}
			for i, path := range copies {
				theirs.do("switch_session", "sessionPath", path)
				require.Equal(t, roles[i], each(at(theirs.do("get_messages"), "messages"), "role"), path)
			}
		}, "parent.txt first", "parent.txt second", "parent.txt third", "child.txt first", "child.txt second",
			"steering all", "steering one-at-a-time", "sessions")
	})

	t.Run("extensions", func(t *testing.T) {
		k := newKiller(t, extensionWorld(t))
		const noting = `pi.on("tool_call", (e: any) => pi.appendEntry("note", { call: e.toolCallId }));
			pi.on("tool_result", (e: any) => ({ content: [...e.content, { type: "text", text: "noted" }] }));`
		first := k.neighbour("first")
		first.extension("notes", noting)
		length, _ := first.workUntilKilled("completions", 1<<30, 0)
		k.repeat(1, func(_ int, victim *world) {
			victim.extension("notes", noting)
			k.killARun(victim, "completions", length, func(path string) {
				if stored := victim.read(path); slices.Contains(victim.sessions(), path) {
					notes := strings.Count(stored, `"customType":"note"`)
					require.GreaterOrEqual(t, notes, strings.Count(stored, `"role":"toolResult"`), path)
					k.found["notes"] += notes
				}
			})
		}, "notes")
	})

	t.Run("reverts", func(t *testing.T) {
		k := newKiller(t, newWorld(t))
		k.repeat(30, func(n int, victim *world) { k.killReverting(victim, n%2 == 0) }, "a revert that was cut short")
	})
}

// killReverting kills a revert once it has put a seeded number of files back, and then finishes or undoes it.
func (k *killer) killReverting(victim *world, finishes bool) {
	const files = 8
	count := func(word string) (n int) {
		for i := range files {
			content := victim.read(fmt.Sprint(i, ".txt"))
			require.Contains(k.t, []string{"first\n", "second\n"}, content)
			n += strings.Count(content, word)
		}
		return n
	}
	for i := range files {
		victim.write(fmt.Sprint(i, ".txt"), "first\n")
	}
	victim.write("gone", "gone\n")
	c := victim.rpc(archimedes, "-n", "Doomed")
	c.prompt("change")
	victim.write("README", "the person's")
	c.send("prompt", "message", "/rewind-revert")
	for wanted, began := k.random.IntN(files+1), time.Now(); count("first") < wanted; {
		require.Less(k.t, time.Since(began), patience)
		time.Sleep(20 * time.Microsecond)
	}
	time.Sleep(time.Duration(k.random.IntN(500)) * time.Microsecond)
	c.kill()
	reverted := count("first")
	if 0 < reverted && reverted < files {
		k.found["a revert that was cut short"]++
	}

	if finishes || reverted == 0 {
		victim.run("-c", "-p", "/rewind-revert")
		require.Equal(k.t, files, count("first"))
		require.Equal(k.t, "gone\n", victim.read("gone"))
		require.NoFileExists(k.t, victim.path("made"))
	} else {
		victim.run("-c", "-p", "/rewind-undo")
		require.Equal(k.t, files, count("second"))
		require.Equal(k.t, "made\n", victim.read("made"))
	}
	require.Equal(k.t, "the person's", victim.read("README"))
	require.Empty(k.t, victim.glob(victim.project, ".archimedes-*"))
}
