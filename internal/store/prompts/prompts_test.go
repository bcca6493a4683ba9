package prompts

import (
	"fmt"
	"os"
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
	plain := []string{"fix the token parser", "the password field is too short", "!git status"}
	add(t, h, plain...)
	add(t, h, "use a-stored-key-0123456789", "try sk-"+strings.Repeat("a1", 12), "!!cat notes", "DB_PASSWORD=hunter2",
		"psql postgres://me:pw@db/shop", "my password is hunter2", "curl -H 'Authorization: Bearer abcdefghijklmnopq'")
	assert.Equal(t, plain, h.Read())
}
