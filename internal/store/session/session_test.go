package session_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestTreeNestsChildrenAtAnyDepth(t *testing.T) {
	s := read(t, fileWith(t, lines(header, line("a", ""), line("b", "a"), line("c", "a"))))
	leaf := func(id string) string { return `{"entry":` + line(id, "a") + `,"children":[]}` }
	assert.JSONEq(t, `[{"entry":`+line("a", "")+`,"children":[`+leaf("b")+`,`+leaf("c")+`]}]`,
		string(s.Tree().AppendJSON(nil)))

	const depth = 20_000
	s = session.New(session.Spec{})
	for range depth {
		say(t, s, "x")
	}
	encoded := s.Tree().AppendJSON(nil)
	assert.Equal(t, depth, bytes.Count(encoded, []byte(`"children":[`)))
	assert.True(t, bytes.HasSuffix(encoded, []byte("["+strings.Repeat("]}", depth)+"]")))
}

func TestTheLatestEditOnTheBranchCountsAndMakesUsageStale(t *testing.T) {
	s := started(t, "a", "b", "c")
	target, beforeEdits := s.Entries()[1], s.Leaf()
	require.NoError(t, s.Append(session.Omission(target)))
	edit := session.Omission(target)
	edit.Replacement = jsonx.Value(`{"content":"B"}`)
	require.NoError(t, s.Append(edit))
	say(t, s, "d")

	assert.Equal(t, []string{"a", "B", "c", "d"}, spoken(s))
	for i, stale := range []bool{false, true, true, false} {
		assert.Equal(t, stale, s.Context()[i].Stale, i)
	}
	s.MoveTo(beforeEdits)
	assert.Equal(t, []string{"a", "b", "c"}, spoken(s))
}

func TestChoiceIsWhatTheActiveBranchLastUsed(t *testing.T) {
	s := started(t)
	for _, entry := range []*session.Entry{
		{Link: session.Link{Kind: session.KindThinkingLevel}, ThinkingLevel: llm.LevelHigh},
		{Link: session.Link{Kind: session.KindModelChange}, Provider: "p", ModelID: "chosen"},
		session.MessageEntry(&llm.Message{Role: llm.RoleAssistant, Provider: "q", Model: "answered"}),
	} {
		require.NoError(t, s.Append(entry))
	}
	assert.Equal(t, session.Choice{Provider: "q", ModelID: "answered", Thinking: llm.LevelHigh}, s.Choice())
	s.MoveTo(s.Leaf().Parent())
	assert.Equal(t, "chosen", s.Choice().ModelID)
}

func TestAbandonedStopsAtTheCommonAncestor(t *testing.T) {
	e := read(t, fileWith(t, lines(header, line("a", ""), line("b", "a"), line("c", "b"), line("d", "a")))).Entries()
	assert.Equal(t, []string{"b", "c"}, idsOf(session.Abandoned(e[2], e[3])))
	assert.Equal(t, []string{"a", "d"}, idsOf(session.Abandoned(e[3], nil)))
	assert.Empty(t, session.Abandoned(e[1], e[2]))
}

func TestIDsCannotLeaveTheDirectory(t *testing.T) {
	assert.NoError(t, session.CheckID("ci.run_7-a"))
	for _, id := range []string{"", "..", "a/b", `a\b`, "-a", "a.", "a b", "é", strings.Repeat("a", 201)} {
		assert.Error(t, session.CheckID(id), id)
	}
}

func TestResumeLetsGoOfASessionWhoseDirectoryIsGone(t *testing.T) {
	path := fileWith(t, lines(strings.Replace(header, "/project", "/no/such/project", 1)))
	_, err := session.Resume(path, t.TempDir(), true)
	require.ErrorIs(t, err, session.ErrNoWorkDir)
	open(t, path)
}

func TestStoreTellsProjectsApartAndListsTheLastWrittenFirst(t *testing.T) {
	root := t.TempDir()
	store, ours, theirs := session.Store{AgentDir: root}, filepath.Join(root, "a", "b"), filepath.Join(root, "a-b")
	require.Equal(t, store.DirFor(ours), store.DirFor(theirs))
	assert.Equal(t, "--home-me-x--", filepath.Base(store.DirFor("/home/me/x")))
	for age, spec := range []session.Spec{
		{ID: "abx", WorkDir: theirs}, {ID: "abc1", WorkDir: ours}, {ID: "abc", WorkDir: ours},
	} {
		require.NoError(t, os.MkdirAll(spec.WorkDir, 0o700))
		spec.Dir = store.DirFor(spec.WorkDir)
		s := session.New(spec)
		say(t, s, "hello")
		require.NoError(t, s.Close())
		require.NoError(t, os.Chtimes(s.Path(), time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
	}
	require.NoError(t, os.WriteFile(filepath.Join(store.DirFor(ours), "junk.jsonl"), []byte("junk"), 0o600))

	recent := func(workDir string) (ids []string) {
		for file := range store.Recent(workDir) {
			ids = append(ids, file.Header.ID)
		}
		return ids
	}
	assert.Equal(t, []string{"abc1", "abc"}, recent(ours))
	assert.Equal(t, []string{"abx", "abc1", "abc"}, recent(""))

	exact, err := store.Find(ours, "abc")
	require.NoError(t, err)
	assert.Equal(t, "abc", exact.Header.ID)
	_, err = store.Find(ours, "ab")
	assert.ErrorContains(t, err, "2 sessions begin with")
	_, err = store.Find(ours, "abx")
	assert.ErrorIs(t, err, session.ErrNotFound)
}

func TestTitleIsTheLatestNameOrElseTheFirstPrompt(t *testing.T) {
	text := lines(header, line("first", ""), line("second", "first"))
	assert.Equal(t, "first", session.File{Path: fileWith(t, text)}.Title())
	text += `{"type":"session_info","id":"x","name":"old"}` + "\n" + `{"type":"session_info","id":"y","name":"new"}`
	assert.Equal(t, "new", session.File{Path: fileWith(t, text)}.Title())
}

func TestAnOutlineHoldsOnlyTheStartOfLongPrompts(t *testing.T) {
	long := strings.Repeat("x", 20<<10)
	outline := session.File{
		Path: fileWith(t, lines(header, line("first", ""), line(long, "first"), line("third", long))),
	}.Outline()
	assert.Equal(t, session.Outline{Prompts: []string{"first", long[:8<<10-len("first")]}}, outline)
}
