//go:build unix

package signin

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func TestOpenBrowserHandsOverAWebAddressAsOneArgument(t *testing.T) {
	const page = "https://a.invalid/?x=$(id)&y=%s 1"
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	for _, name := range []string{"my browser", "mine", "xdg-open", "open"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name),
			[]byte("#!/bin/sh\nprintf '[%s]' \"$@\" >\"$PIPE\"\n"), 0o700))
	}
	for browser, want := range map[string]string{
		"":                          "[" + page + "]",
		dir + "/my browser":         "[" + page + "]",
		"absent::mine --url=%s new": "[--url=" + page + "][new]",
	} {
		env := environ.Env{"PATH=" + dir, "PIPE=" + pipe, "BROWSER=" + browser}
		OpenBrowser(env, "file:///page")
		OpenBrowser(env, page)
		got, err := os.ReadFile(pipe)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}
