//go:build unix

package clipboard

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

// desktop has shell scripts for programs. The real X11 and Wayland clipboards are in the end-to-end tests.
func desktop(t *testing.T, scripts map[string]string, variables ...string) environ.Env {
	dir := t.TempDir()
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o755))
	}
	return append(variables, "PATH="+dir, "STORE="+filepath.Join(dir, "store"))
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	_, err := find(desktop(t, nil), "linux")
	assert.ErrorContains(t, err, "neither DISPLAY nor WAYLAND_DISPLAY")
	_, err = find(desktop(t, nil, "DISPLAY=none", "WAYLAND_DISPLAY=none"), "linux")
	assert.ErrorContains(t, err, "needs wl-clipboard or xclip or xsel")
}

func TestAFailingToolGivesWayToTheNext(t *testing.T) {
	broken := "echo 'Failed to connect' >&2; exit 1"
	env := desktop(t, map[string]string{"wl-paste": broken, "xsel": "printf copied"}, "DISPLAY=none", "WAYLAND_DISPLAY=none")
	text, err := ReadText(t.Context(), env)
	require.NoError(t, err)
	assert.Equal(t, "copied", text)
	_, err = ReadImage(t.Context(), env)
	assert.ErrorIs(t, err, ErrNoImage)
	_, err = ReadText(t.Context(), env.Without("DISPLAY"))
	assert.EqualError(t, err, "wl-paste: Failed to connect")
}

func TestAnEndlessClipboardIsRefused(t *testing.T) {
	_, err := ReadText(t.Context(), desktop(t, map[string]string{"xsel": "exec yes"}, "DISPLAY=none"))
	assert.ErrorContains(t, err, "more than 64 MiB")
}

func TestTextReachesPowerShellAsDataOnItsInput(t *testing.T) {
	const text = "'; exit; $(語)\n"
	env := desktop(t, map[string]string{
		powerShell: `case "$4" in *exit*) exit 1 ;; Set-*) cat >"$STORE" ;; *Get-Clipboard*) cat "$STORE" ;; esac`,
	}, "WSL_DISTRO_NAME=Debian")
	require.NoError(t, WriteText(t.Context(), env, text))
	read, err := ReadText(t.Context(), env)
	require.NoError(t, err)
	assert.Equal(t, text, read)
	_, err = ReadImage(t.Context(), env)
	assert.ErrorIs(t, err, ErrNoImage)
}

func TestAppleScriptsDataIsDecoded(t *testing.T) {
	env := desktop(t, map[string]string{"pbpaste": "", "osascript": "echo '«data PNGf89504E47»'"})
	data, err := try(env, "darwin", func(mac tool) ([]byte, error) { return mac.readImage(t.Context()) })
	require.NoError(t, err)
	assert.Equal(t, "\x89PNG", string(data))
}
