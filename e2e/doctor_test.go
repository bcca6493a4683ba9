//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDoctorFindsASoundSetUpSound(t *testing.T) {
	w := newWorld(t)
	w.startKeyring()
	w.startX()
	w.env = append(w.env, "TERM=xterm-256color")
	w.mcpServers(object{"all": everything(t)})
	report := w.succeed("doctor")
	report = regexp.MustCompile(`. Models .*\n.*\n`).ReplaceAllString(report, "") // whose grade goes by today's date
	assert.Equal(t, 10, strings.Count(report, "\n✓ "), report)
	assert.NotContains(t, report, "Fix:")
	assert.Contains(t, report, "all: connected")
	assert.Empty(t, w.model.Requests())
}

func TestTheDoctorSaysHowToFixEachFault(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "TERM=dumb", "LANG=C")
	w.settings(object{"shellPath": "/absent/bash", "defaultProvider": "mistral", "archimedes.todo": object{"autoClearDelaySeconds": "soon"}})
	w.write(filepath.Join(w.agentDir, "keybindings.json"), "{ oops")
	auth := w.write(filepath.Join(w.agentDir, "auth.json"), `{"openai": {"type": "api_key", "key": "!exit 3"}, "xai": {"type": "api_key", "key": "a-secret"}}`)
	require.NoError(t, os.Chmod(auth, 0o644))
	w.mcpServers(object{"gone": object{"command": "/absent/server"}})
	w.write(".pi/settings.json", "{}")

	ran := w.run("doctor")
	assert.Equal(t, 1, ran.code)
	for _, fault := range []string{
		"autoClearDelaySeconds", "keybindings.json: line 1", "not trusted", "other users may read", "openai: ", "the default model, mistral/m",
		"/absent/bash", "cannot be signed in to", "cannot be pasted", "TERM=dumb", "not UTF-8", "gone: ",
	} {
		_, after, found := strings.Cut(ran.stdout, fault)
		assert.True(t, found, "%s in\n%s", fault, ran.stdout)
		assert.Regexp(t, `^[^✓✗]*\n +Fix: `, after, fault)
	}
	assert.NotContains(t, ran.stdout, "a-secret")
}
