package session_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestAFileCutAtAnyByteLosesOnlyTheTornEntry(t *testing.T) {
	texts := []string{"één 😀", "two\nlines", "three"}
	whole, path := contentOf(t, started(t, texts...).Path()), fileWith(t, "")
	for size := range len(whole) {
		require.NoError(t, os.WriteFile(path, []byte(whole[:size]), 0o600))
		complete := max(strings.Count(whole[:size+1], "\n")-1, 0) // a line may lack just its line break
		s := open(t, path)
		require.Equal(t, texts[:complete], spoken(s), "cut at %d", size)
		say(t, s, "next")
		require.NoError(t, s.Close())
		require.Equal(t, append(texts[:complete:complete], "next"), spoken(read(t, path)), "cut at %d", size)
	}
}

func TestFilesAsEditorsSaveThemLoadAndContinue(t *testing.T) {
	clean := lines(header, line("é", ""), line("b", "é"))
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"BOM":           "\ufeff" + clean,
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":   "\n \n" + strings.ReplaceAll(clean, "\n", "\n\n\t\n"),
		"no last break": strings.TrimSpace(clean),
		"UTF-16LE":      utf16(unicode.LittleEndian),
		"UTF-16BE":      utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			path := fileWith(t, text)
			assert.Equal(t, []string{"é", "b"}, spoken(read(t, path)))
			assert.Equal(t, text, contentOf(t, path), "reading writes nothing")
			say(t, open(t, path), "c")
			assert.Equal(t, []string{"é", "b", "c"}, spoken(read(t, path)))
			for stored := range strings.Lines(contentOf(t, path)) {
				assert.True(t, strings.TrimSpace(stored) == "" ||
					jsonx.Value(stored).IsValid(), "Pi cannot read %q", stored)
			}
		})
	}
}

func TestVersion1IsMigratedWithItsCompactionAndDamagedLines(t *testing.T) {
	user := func(text string) string {
		return `{"type":"message","timestamp":"t","message":{"role":"user","content":"` + text + `"}}`
	}
	const torn = `{"type":"message","mess`
	path := fileWith(t,
		lines(`{"type":"session","id":"s1","cwd":"/project","provider":"p"}`, user("a"), user("b"), torn, user("c"),
			`{"type":"compaction","summary":"notes","firstKeptEntryIndex":2,"tokensBefore":9}`, user("d")))
	s := open(t, path)
	say(t, s, "e")

	again := read(t, path)
	assert.Equal(t, []string{"notes", "b", "c", "d", "e"}, spoken(again))
	assert.Equal(t, idsOf(s.Entries()), idsOf(again.Entries()))
	stored := contentOf(t, path)
	assert.Contains(t, stored, `"version":3`)
	assert.Contains(t, stored, `"provider":"p"`)
	assert.Contains(t, stored, torn+"\n")
	assert.NotContains(t, stored, "firstKeptEntryIndex")
	_, err := session.Open(path, "")
	assert.ErrorIs(t, err, session.ErrInUse, "the rewritten file is held too")
}

func TestVersion2KeepsItsIDsAndRenamesHookMessages(t *testing.T) {
	path := fileWith(t,
		lines(strings.Replace(header, ":3", ":2", 1), strings.Replace(line("a", ""), `"user"`, `"hookMessage"`, 1)))
	open(t, path)
	assert.NotContains(t, contentOf(t, path), "hookMessage")
	assert.True(t, read(t, path).Leaf().Is(llm.RoleCustom))
	assert.Equal(t, "a", read(t, path).Leaf().ID)
}

func TestWhatWeDoNotUnderstandSurvivesAFork(t *testing.T) {
	entries := []string{
		`{"type":"message","id":"a","parentId":null,"timestamp":"t","x":[1],"message":{"role":"user",` +
			`"content":[{"type":"text","text":"a","y":null},{"type":"audio","hz":1e3}],` +
			`"timestamp":1,"z":{"big":12345678901234567890}}}`,
		`{"type":"future","id":"b","parentId":"a","timestamp":"t","name":"","content":"text","message":{"to":"you"}}`,
		`{"type":"message","id":"c","parentId":"b","timestamp":1700000000,"message":{"role":"user","content":"c"}}`,
		`{"type":"message","id":"d","parentId":"c","timestamp":"t",` +
			`"message":{"usage":{"input":1.5},"role":"assistant",` +
			`"content":[{"type":"text","textSignature":7,"text":"d"}],"timestamp":"soon"}}`,
		`{"type":"compaction","id":"e","parentId":"d","timestamp":"t",` +
			`"summary":"","firstKeptEntryId":"a","tokensBefore":0,` +
			`"systemMessage":{"role":"system","content":""}}`,
		`{"type":"custom_message","id":"f","parentId":"e","timestamp":"t",` +
			`"customType":"k","content":[],"display":false}`,
	}
	s := read(t, fileWith(t, lines(header, strings.Join(entries, "\n"))))
	assert.Zero(t, s.Damaged())
	assert.Equal(t, []string{"", "a", "c", "d", ""}, spoken(s), "the members beside a misfit are read")

	fork, err := s.Fork(session.Spec{Dir: t.TempDir()}, s.Leaf())
	require.NoError(t, err)
	defer fork.Close()
	stored := strings.Split(strings.TrimSpace(contentOf(t, fork.Path())), "\n")[1:]
	require.Len(t, stored, len(entries))
	for i, entry := range entries {
		assert.JSONEq(t, entry, stored[i])
	}
	assert.Contains(t, stored[0], "12345678901234567890")
}

func TestADamagedLineDoesNotCutOffWhatCameBefore(t *testing.T) {
	s := read(t, fileWith(t,
		lines(header, line("a", ""), line("b", "a")[:40], line("c", "b"), "null", header, `{"type":"label"}`)))
	assert.Equal(t, []string{"a", "c"}, spoken(s))
	assert.Equal(t, 4, s.Damaged())
}

func TestAFileThatIsNoSessionIsNeverWritten(t *testing.T) {
	for text, complaint := range map[string]string{
		"# Notes\n":                              "not a session file",
		header + "\r" + line("a", ""):            "not a session file",
		header + line("a", "")[:30]:              "not a session file",
		"x":                                      "not a session file",
		`{"name":"pack`:                          "not a session file",
		"{\n  \"type\": \"session\"\n}\n":        "not a session file",
		`{"type":"session","version":3}`:         "not a session file",
		lines(header[:40], line("a", "")):        "not a session file",
		lines(line("a", "")):                     "not a session file",
		strings.Repeat("x", 2<<20):               "not a session file",
		strings.Replace(header, ":3,", ":4,", 1): "format version 4",
	} {
		path := fileWith(t, text)
		_, err := session.Open(path, "/project")
		assert.ErrorContains(t, err, complaint)
		assert.True(t, text == contentOf(t, path), "%.50q changed", text)
	}
	_, err := session.Open(t.TempDir(), "/project")
	assert.ErrorContains(t, err, "not a session file")
}

func TestLongSessionsAndLongLinesKeepTheirOrder(t *testing.T) {
	s := session.New(session.Spec{})
	for i := range 3000 {
		say(t, s, fmt.Sprint(i, strings.Repeat("x", i%300)))
	}
	say(t, s, strings.Repeat("long ", 1<<20), "last")
	saved, err := s.Copy(session.Spec{Dir: t.TempDir()})
	require.NoError(t, err)
	defer saved.Close()
	assert.True(t, assert.ObjectsAreEqual(spoken(s), spoken(read(t, saved.Path()))))
}

func FuzzRead(f *testing.F) {
	f.Add(lines(line("a", ""), line("b", "a"),
		`{"type":"context_edit","id":"c","parentId":"b","targetId":"a","replacement":{"content":"x"}}`), 3)
	f.Add(lines(line("a", "a"), line("a", "a"),
		`{"type":"compaction","id":"c","parentId":"a","firstKeptEntryIndex":1}`), 1)
	f.Add(lines(`{"type":"message","id":"a","message":null}`, `{"type":"label","id":"b","targetId":"a","label":7}`,
		"{"), 2)
	path := fileWith(f, "")
	f.Fuzz(func(t *testing.T, body string, version int) {
		text := fmt.Sprintf(`{"type":"session","version":%d,"id":"s"}`+"\n%s", version%4, body)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		s := open(t, path)
		s.Tree().AppendJSON(nil)
		s.Choice()
		say(t, s, "next")
		require.NoError(t, s.Close())
		again := read(t, path)
		require.Equal(t, idsOf(s.Entries()), idsOf(again.Entries()))
		require.Equal(t, s.Damaged(), again.Damaged())
		require.Equal(t, "next", again.Leaf().Message.Content.Text())
		require.Len(t, again.Context(), len(s.Context()))
	})
}

// BenchmarkRead loads 20,000 messages, 45 MB, as a long spell of reading code leaves them.
func BenchmarkRead(b *testing.B) {
	s := session.New(session.Spec{})
	code := strings.Repeat("\tif err := run(ctx, \"step\"); err != nil {\n"+
		"\t\treturn fmt.Errorf(\"run the step: %w\", err)\n\t}\n", 34)
	for i := range 10_000 {
		id := fmt.Sprint("call_", i)
		require.NoError(b, s.Append(session.MessageEntry(&llm.Message{
			Role: llm.RoleAssistant, API: llm.AnthropicMessages, Provider: "anthropic", Model: "a-model",
			StopReason: llm.StopToolUse,
			Usage:      &llm.Usage{Input: i, Output: 80, Cost: llm.Cost{Total: 0.0123}}, Timestamp: llm.Now(),
			Content: llm.Content{
				llm.Text(strings.Repeat("Next I read the file that calls it. ", 8)),
				{Type: llm.BlockToolCall, ID: id, Name: "read", Arguments: jsonx.Value(`{"path":"internal/run.go"}`)},
			},
		})))
		require.NoError(b, s.Append(session.MessageEntry(&llm.Message{
			Role: llm.RoleToolResult, ToolCallID: id, ToolName: "read", Content: llm.Content{llm.Text(code)},
			Timestamp: llm.Now(),
		})))
	}
	s, err := s.Copy(session.Spec{Dir: b.TempDir()})
	require.NoError(b, err)
	require.NoError(b, s.Close())
	path := s.Path()
	size := len(contentOf(b, path))

	b.ReportAllocs()
	for b.Loop() {
		read(b, path).Context()
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	before := heap()
	s = read(b, path)
	b.ReportMetric(heap()-before, "MB-held")
	b.ReportMetric(float64(size)/1e6, "MB-file")
	runtime.KeepAlive(s)
}

func FuzzAMirrorLearnsEachEntryOnce(f *testing.F) {
	f.Add(lines(line("a", ""), line("b", "a"), line("a", "b"), line("c", "c"), `{"type":"label","targetId":"a"}`,
		"null"))
	f.Add(lines(`{"type":"compaction","id":"c","parentId":"x","firstKeptEntryId":"c"}`,
		`{"type":"message","id":"m","message":null}`))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := session.Mirror(session.Header{ID: "s"}, "")
		require.NoError(t, err)
		var told []jsonx.Value
		for line := range strings.Lines(text) {
			told = append(told, jsonx.Value(line))
		}
		learnt := s.Learn(told)
		require.Equal(t, idsOf(learnt), idsOf(s.Entries()))
		require.Empty(t, s.Learn(told))
		require.LessOrEqual(t, len(s.Context()), len(learnt))
		require.True(t, jsonx.Value(s.Tree().AppendJSON(nil)).IsValid(jsonx.Options))
	})
}
