//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func readStep(path string, members ...any) scripted.Step {
	args := object{"path": path}
	for i := 0; i < len(members); i += 2 {
		args[members[i].(string)] = members[i+1]
	}
	return call("read", args)
}

func writeStep(path, content string) scripted.Step {
	return call("write", object{"path": path, "content": content})
}

func editStep(path, from, to string) scripted.Step {
	return call("edit", object{"path": path, "edits": []object{{"oldText": from, "newText": to}}})
}

// told plays some steps in a run of their own, and returns the result of the last.
func (c *client) told(steps ...scripted.Step) string {
	c.model.Play(steps...)
	c.prompt("Go on")
	return lastWords(c.lastRequest())
}

func TestWriteReplacesOnlyWhatTheModelHasSeen(t *testing.T) {
	w := newWorld(t)
	var long strings.Builder
	for line := range 5000 {
		fmt.Fprintln(&long, "line", line+1)
	}
	files := map[string]string{
		"notes": "mine\n", "long": long.String(), "wide": strings.Repeat("x", 60_000) + "\n", "data.db": "a\x00b", "empty": "",
	}
	for name, content := range files {
		w.write(name, content)
	}
	c := w.rpc(archimedes)
	assert.Contains(t, c.told(writeStep("notes", "new\n")), "you have not seen its content; read it")
	atOnce := scripted.Step{Calls: slices.Concat(readStep("notes").Calls, writeStep("notes", "new\n").Calls)}
	assert.Contains(t, c.told(atOnce), "once you have the result")
	assert.Contains(t, c.told(readStep("long"), writeStep("long", "new\n")), "offset=2001")
	assert.Contains(t, c.told(readStep("long", "offset", 4001), writeStep("long", "new\n")), "offset=2001")
	assert.Contains(t, c.told(readStep("wide"), writeStep("wide", "new\n")), "line 1 is too long")
	assert.Contains(t, c.told(readStep("data.db"), writeStep("data.db", "new\n")), "binary file")
	for name, content := range files {
		require.True(t, w.read(name) == content, name)
	}

	c.told(readStep("long", "offset", 2001), writeStep("long", "new\n"), writeStep("notes", "new\n"), writeStep("empty", "new\n"))
	c.told(writeStep("made", "one\n"), editStep("made", "one", "two"), writeStep("made", "new\n"))
	for _, name := range []string{"long", "notes", "empty", "made"} {
		assert.Equal(t, "new\n", w.read(name), name)
	}
}

func TestWhatWasSeenIsKnownAfterARestartAndInAFork(t *testing.T) {
	for _, first := range []program{archimedes, pi} {
		t.Run(string(first), func(t *testing.T) {
			w := newWorld(t)
			for _, name := range []string{"same", "saved", "attached"} {
				w.write(name, "one\ntwo\n")
			}
			w.model.Play(readStep("same", "limit", 1), readStep("same", "offset", 2), readStep("saved"))
			require.Zero(t, w.pipe(first, "", "-p", "@attached", "Look").code)
			w.write("saved", "one\ntwo\nthe person's\n")

			c := w.rpc(archimedes, "-c")
			assert.Contains(t, c.told(writeStep("saved", "new\n")), "has changed since you last read or wrote it, first at line 3")
			assert.Equal(t, "one\ntwo\nthe person's\n", w.read("saved"))
			c.do("clone")
			c.told(writeStep("same", "new\n"), writeStep("attached", "new\n"))
			assert.Equal(t, "new\nnew\n", w.read("same")+w.read("attached"))
		})
	}
}

func TestWhatLeftTheContextCountsAsUnseen(t *testing.T) {
	w := newWorld(t)
	w.settings(object{"compaction": object{"keepRecentTokens": 1}})
	w.write("notes", "mine\n")
	c := w.rpc(archimedes, "-n", "Named")
	c.told(readStep("notes"))
	c.do("navigate_tree", "entryId", at(c.do("get_fork_messages"), "messages.0.entryId"))
	assert.Contains(t, c.told(writeStep("notes", "new\n")), "not seen", "the read is on another branch")

	c.told(readStep("notes"))
	c.prompt("Something else")
	c.do("compact")
	assert.Contains(t, c.told(writeStep("notes", "new\n")), "not seen", "the summary has not the text")

	c.told(readStep("notes"), delegating("Rewrite"), writeStep("notes", "the child's\n"), say("Refused."), say("Done."))
	assert.Equal(t, "mine\n", w.read("notes"), "its parent's read shows a child nothing")
}

func TestWriteAndEditKeepEncodingMarkAndLineEndings(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes)
	for name, versions := range map[string][3]string{
		"crlf":    {"a\r\nb\r\n", "a\r\né\r\n", "a\r\né\r\nz\r\n"},
		"mark":    {"\ufeffa\nb\n", "\ufeffa\né\n", "\ufeffa\né\nz\n"},
		"mixed":   {"a\nb\r\n", "a\né\r\n", "a\né\r\nz\r\n"},
		"utf16le": {"\xff\xfea\x00\r\x00\n\x00", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00z\x00\r\x00\n\x00"},
		"utf16be": {"\xfe\xff\x00a\x00\n", "\xfe\xff\x00a\x00\n\x00\xe9\x00\n", "\xfe\xff\x00a\x00\n\x00\xe9\x00\n\x00z\x00\n"},
	} {
		w.write(name, versions[0])
		c.told(readStep(name), writeStep(name, "a\né\n"))
		assert.Equal(t, versions[1], w.read(name), name)
		c.told(editStep(name, "é", "é\nz"))
		assert.Equal(t, versions[2], w.read(name), name)
	}
	w.write("latin1", "caf\xe9\n")
	assert.Contains(t, c.told(readStep("latin1"), writeStep("latin1", "café\n")), "not UTF-8")
	assert.Equal(t, "caf\xe9\n", w.read("latin1"))
}

func TestANewFolderMayStartWithAnAtSign(t *testing.T) {
	w := newWorld(t)
	w.write("types/g.d.ts", "mine")
	w.rpc(archimedes).told(readStep("types/g.d.ts"), writeStep("@types/g.d.ts", "new"))
	assert.Equal(t, "mine", w.read("types/g.d.ts"))
	assert.Equal(t, "new", w.read("@types/g.d.ts"))
}

func TestAnEditOfAHugeLineKeepsTheSessionSmall(t *testing.T) {
	w := newWorld(t)
	w.write("data.json", "OLD"+strings.Repeat(`"x",`, 2<<20))
	w.model.Play(editStep("data.json", "OLD", "NEW"))
	w.succeed("-p", "Edit")
	assert.Equal(t, "NEW", w.read("data.json")[:3])
	assert.Less(t, len(w.read(w.sessions()[0])), 50_000)
}

func TestASessionWithAHugeLineOpens(t *testing.T) {
	w := newWorld(t)
	w.write("a", "old")
	w.model.Play(editStep("a", "old", "new"), say("Edited."))
	w.succeed("-p", "Edit")
	path := w.sessions()[0]
	before, after, found := strings.Cut(w.read(path), `"patch":"`)
	require.True(t, found)
	file, err := os.Create(path)
	require.NoError(t, err)
	for _, part := range slices.Concat([]string{before, `"patch":"`}, slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 276), []string{after}) {
		_, err = file.WriteString(part)
		require.NoError(t, err)
	}
	require.NoError(t, file.Close())

	c := w.rpc(archimedes, "-c")
	assert.Equal(t, []string{"user", "assistant", "toolResult", "assistant"}, each(at(c.do("get_messages"), "messages"), "role"))
	c.prompt("More")
	assert.Equal(t, []string{"Edit", "More"}, prompts(w.lastRequest()))
	assert.Zero(t, c.quit())
	assert.Empty(t, c.stderr.String())
}

func TestInsidePiWriteReplacesOnlyWhatTheModelHasSeen(t *testing.T) {
	w := piWorld(t, nil)
	w.write("notes", "\ufeffone\r\ntwo\r\n")
	w.write("types/g.d.ts", "mine")
	c := w.rpc(pi)
	assert.Contains(t, c.told(writeStep("notes", "new\n")), "you have not seen its content")
	assert.Contains(t, c.told(readStep("notes", "limit", 1), writeStep("notes", "new\n")), "offset=2")
	c.told(readStep("notes", "offset", 2), writeStep("notes", "newer\n"), editStep("notes", "newer", "old"), writeStep("notes", "new\n"))
	assert.Equal(t, "\ufeffnew\r\n", w.read("notes"))
	c.told(writeStep("@types/g.d.ts", "new"))
	assert.Equal(t, []string{"mine", "new"}, []string{w.read("types/g.d.ts"), w.read("@types/g.d.ts")})
}

func TestWriteRefusesNothingThatOnlyLooksUnseen(t *testing.T) {
	w := newWorld(t)
	w.write("mac", "one\rtwo\r")
	c := w.rpc(archimedes)
	c.told(readStep("mac"), writeStep("mac", "a\nb\n"), writeStep("mac", "c\nd\n"))
	assert.Equal(t, "c\rd\r", w.read("mac"))
	w.write("mac", "c\rmine\r")
	assert.Contains(t, c.told(writeStep("mac", "e\n")), "it has changed")

	for _, last := range []string{"[see offset=3 there]", "[Lines 1-2 of 9. Go on with offset=3.]"} {
		w.write("notes", "one\ntwo\n\n"+last)
		c.told(readStep("notes"), writeStep("notes", "new\n"))
		assert.Equal(t, "new\n", w.read("notes"), last)
	}

	c.told(writeStep("manual", "A mask looks like [hidden secret: x].\n"))
	assert.Equal(t, "A mask looks like [hidden secret: x].\n", w.read("manual"))
	assert.Contains(t, c.told(writeStep("env", "KEY=[hidden secret: GROQ_API_KEY]")), "would replace it",
		"an earlier process may have had that key")
}
