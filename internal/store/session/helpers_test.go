package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"archimedes/internal/store/session"
	"archimedes/llm"
)

const header = `{"type":"session","version":3,"id":"s1","timestamp":"2026-01-02T03:04:05.000Z","cwd":"/project"}`

func said(text string) *session.Entry { return session.MessageEntry(llm.UserMessage(llm.Text(text))) }

func say(t require.TestingT, s *session.Session, texts ...string) {
	for _, text := range texts {
		require.NoError(t, s.Append(said(text)))
	}
}

// line is a user's message whose text is its id.
func line(id, parent string) string {
	parent = `"` + parent + `"`
	if parent == `""` {
		parent = "null"
	}
	return fmt.Sprintf(`{"type":"message","id":%q,"parentId":%s,"timestamp":"2026-01-02T03:04:06.000Z",`+
		`"message":{"role":"user","content":[{"type":"text","text":%[1]q}],"timestamp":1}}`, id, parent)
}

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

func fileWith(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func contentOf(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func open(t testing.TB, path string) *session.Session {
	s, err := session.Open(path, "/project")
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func started(t testing.TB, texts ...string) *session.Session {
	s := session.New(session.Spec{Dir: t.TempDir(), WorkDir: "/project"})
	t.Cleanup(func() { _ = s.Close() })
	say(t, s, texts...)
	return s
}

func read(t require.TestingT, path string) *session.Session {
	s, err := session.Read(path)
	require.NoError(t, err)
	return s
}

// spoken returns the texts of the context.
func spoken(s *session.Session) []string {
	texts := []string{}
	for _, item := range s.Context() {
		texts = append(texts, item.Message.Summary+item.Message.Content.Text())
	}
	return texts
}
