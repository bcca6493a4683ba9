//go:build e2e

package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const doneNotification = "\x1b]777;notify;Archimedes;Done · project\a"

func notifyWorld(t *testing.T, delayMs int, env ...string) *world {
	w := draftWorld(t, object{"archimedes.notify": object{"delayMs": delayMs}})
	w.env = append(w.env, env...)
	return w
}

func TestEachTerminalIsNotifiedInItsOwnWay(t *testing.T) {
	for variable, want := range map[string]string{
		"TERM_PROGRAM=ghostty":   doneNotification,
		"TERM_PROGRAM=WezTerm":   doneNotification,
		"TERM_PROGRAM=iTerm.app": "\x1b]9;Archimedes: Done · project\a",
		"KITTY_WINDOW_ID=1":      "\x1b]99;i=1:d=0;Archimedes\x1b\\\x1b]99;i=1:p=body;Done · project\x1b\\",
	} {
		t.Run(variable, func(t *testing.T) { notifyWorld(t, 10, variable).terminal(80, 15, "Hello").awaitWritten(want) })
	}
}

func TestWindowsTerminalIsNotifiedThroughPowerShell(t *testing.T) {
	bin := t.TempDir()
	w := notifyWorld(t, 10, "WT_SESSION=1", "PATH="+bin+":/usr/bin:/bin")
	require.NoError(t, os.Chmod(w.write(filepath.Join(bin, "powershell.exe"), "#!/bin/sh\necho \"$*\" >argv; cat >body; exit 3\n"), 0o755))
	s := w.terminal(100, 15, "--name", "'); calc; ('", "Hello")
	s.await("the notification was not shown: powershell.exe: exit status 3")
	assert.Equal(t, base64.StdEncoding.EncodeToString([]byte("Done · '); calc; ('")), w.read("body"))
	assert.NotContains(t, w.read("argv"), "calc")
}

func TestANotificationPassesThroughTmux(t *testing.T) {
	s := notifyWorld(t, 10).terminalInTmux("set -g allow-passthrough on\n")
	s.submit("Hello")
	s.awaitWritten(doneNotification)
}

func TestAnyKeyCancelsANotification(t *testing.T) {
	const delayMs = 3000
	present := notifyWorld(t, delayMs).terminal(80, 15, "Hello")
	present.awaitReply("Noted.")
	present.press("left")

	// Another, whose run ends later, shows when the delay is over.
	absent := present.terminal(80, 15, "Hello")
	absent.awaitWritten(doneNotification)
	assert.Equal(t, 1, strings.Count(absent.written(), "]777;"))
	assert.NotContains(t, present.written(), "]777;")
}
