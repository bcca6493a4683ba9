package prompts

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/secret"
)

func add(t *testing.T, h History, prompts ...string) {
	known := new(secret.Set)
	known.Add("auth.json", "a-stored-key-0123456789")
	for _, prompt := range prompts {
		assert.NoError(t, h.Add(t.Context(), prompt, known))
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for n := range 5 {
				add(t, In(dir, "/project"), fmt.Sprint(writer, "\n", n))
			}
		})
	}
	writers.Wait()
	assert.Len(t, In(dir, "/project").Read(), 20)
	assert.Empty(t, In(dir, "/other").Read())
	if info, err := os.Stat(In(dir, "/project").path); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.EqualValues(t, 0o600, info.Mode())
	}
}

func TestADamagedFileKeepsItsGoodLinesAndIsBounded(t *testing.T) {
	h := In(t.TempDir(), "/project")
	add(t, h, "first")
	text := []byte("\ufeff")
	for n := range maxPrompts {
		text = fmt.Appendf(text, "{\"version\":1,\"text\":\"%d\"}\r\n", n)
	}
	require.NoError(t, os.WriteFile(h.path, append(text, "\x00\xff\n[]\n{\"text\":\"cut"...), 0o600))
	assert.Len(t, h.Read(), maxPrompts)
	add(t, h, "7", "look at [Image #1] this", strings.Repeat("x", maxPromptBytes+1))
	got := h.Read()
	require.Len(t, got, maxPrompts)
	assert.Equal(t, []string{"1", "499", "7", "look at this"}, append(got[:1:1], got[maxPrompts-3:]...))
}

func TestPromptsWithSecretsAreNotKept(t *testing.T) {
	h := In(t.TempDir(), "/project")
	plain := []string{
		"fix the token parser", "the password field is too short", "!git status", "/login anthropic",
		"revert 979456a0c1e199243afdaab4c19dc697e3dea4e7", "run TestSHA256OfAnEmptyFileIsStable",
	}
	add(t, h, plain...)
	add(t, h, "use a-stored-key-0123456789", "try sk-"+strings.Repeat("a1", 12), "!!cat notes", "DB_PASSWORD=hunter2",
		"psql postgres://me:pw@db/shop", "my password is hunter2", "curl -H 'Authorization: Bearer abcdefghijklmnopq'",
		"/login groq shortkey", "http://localhost:1455/auth/callback?code=ac_abcdefgh&state=x",
		"Qm7xT2pLk9VbN4cRzW8yHs3D#state", "my Azure one: 0f3a9c1e7b2d4f6a8c0e1b3d5f7a9c2e", "!export SIGNING_KEY=abc1")
	assert.Equal(t, plain, h.Read())
}

func TestTheProjectsSecretsAreNotKeptEvenIfTheyWereTypedFirst(t *testing.T) {
	project := t.TempDir()
	h := In(t.TempDir(), project)
	add(t, h, "put correct-horse-battery in the settings", "listen on 8080")
	require.NoError(t, os.Mkdir(filepath.Join(project, "api"), 0o700))
	for name, text := range map[string]string{
		".env": "PORT=8080\r\nDB_PASSWORD=hunter2hunter2\r\n", "api/.env.local": "TOKEN='correct-horse-battery'",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(project, name), []byte(text), 0o600))
	}
	add(t, h, "log in with hunter2hunter2", "go on")
	assert.Equal(t, []string{"listen on 8080", "go on"}, h.Read())
}
