//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
)

func TestSettingsAreSavedAtOnceInPisTypes(t *testing.T) {
	s := dialogWorld(t, nil).terminal(100, 30)
	s.submit("/settings")
	s.awaitSelection("Theme")
	s.snapshot("settings")
	s.pick("Quiet start")
	s.awaitSetting(false, "quietStartup")
	s.press("right")
	s.awaitSetting("header", "quietStartup")
	s.typeText("wheel")
	s.press("right", "right", "right", "left")
	s.awaitSetting(2.0, "fullscreenWheelScrollLines")

	s.press("ctrl+u")
	s.submit("retries")
	s.await("│ › 3")
	s.submit("x")
	s.await("must be a whole number")
	s.press("ctrl+u")
	s.submit("0")
	s.awaitSetting(object{"baseDelayMs": 1.0, "maxRetries": 0.0}, "retry")
	s.press("ctrl+u")
	s.submit("compact automatically")
	s.awaitSetting(false, "compaction", "enabled")
	s.press("escape")
	s.submit("/context")
	s.await("free")
	assert.NotContains(t, s.text(), "reserved", "the engine has the change")
}

func TestTheScreenModeChangesWithTheSettingsStillOpen(t *testing.T) {
	s := dialogWorld(t, nil).terminal(100, 30)
	s.exchange("Hello", "Still here")
	s.submit("/settings")
	s.pick("Screen mode")
	s.awaitWritten(ansi.ResetModeAltScreenSaveCursor)
	s.awaitSelection("regular")
	s.press("escape")
	s.exchange("Again", "And again")
	assert.Contains(t, s.scrollback()+s.text(), "Still here")
	s.quit()
}

func TestAThemeIsPreviewedAndKeptOnlyIfChosen(t *testing.T) {
	s := dialogWorld(t, object{"theme": "dark"}).terminal(100, 30)
	s.submit("/settings")
	dark, _ := s.colors("Settings")
	titleIsDark := func(title string, want bool) {
		s.until("the theme", func() bool {
			accent, _ := s.colors(title + " ─")
			return (accent == dark) == want
		})
	}
	s.press("enter")
	s.awaitSelection("● dark")
	s.moveTo(" light ")
	titleIsDark("Theme", false)
	s.press("escape")
	titleIsDark("Settings", true)

	s.press("enter")
	s.pick("a pair")
	s.await("for a light terminal")
	s.press("enter")
	s.await("for a dark terminal")
	s.press("enter")
	s.awaitSetting("light/dark", "theme")
	s.awaitSelection("light/dark")
	s.press("enter")
	s.awaitSelection("● light/dark")
	s.snapshot("theme")
}

func TestSettingsSayWhenAChangeCannotHold(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write(".pi/settings.json", `{"hideThinkingBlock": false}`)
	s := w.terminal(200, 30, "--approve")
	s.submit("/settings")
	s.pick("Fold thinking")
	s.await("this project's .pi/settings.json outranks it")
	w.write(w.settingsFile(), `{"theme": `)
	s.pick("Quiet start")
	s.await("not saved: ", "line 2")
	assert.Equal(t, `{"theme": `, w.read(w.settingsFile()))
}

func TestPluginsAreSwitchedLiveAndLegacySwitchesMove(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write(w.settingsFile(), `{
  "theme": "light/dark", "quietStartup": true, // mine
  "archimedes.plugins": {"image-paste": false, "diff": true, "session-name": false}
}
`)
	s := w.terminal(100, 24)
	s.await("128k")
	s.submit("/plugins")
	s.awaitSelection("core")
	s.snapshot("plugins")
	s.press("enter")
	s.await("core cannot be switched off")
	s.moveTo("footer")
	s.press("right")
	s.awaitGone("128k")
	s.press("left")
	s.await("128k")
	s.pick("session-name")
	s.until("the switch", func() bool { return !strings.Contains(w.read(w.settingsFile()), "sessionName") })
	assert.Equal(t, `{
  "theme": "light/dark", "quietStartup": true, // mine
  "archimedes.imagePaste": {
    "enabled": false
  }
}
`, w.read(w.settingsFile()))
}

func TestPluginSettingsWaitForSave(t *testing.T) {
	w := dialogWorld(t, object{"archimedes.ui": object{"labelColor": "1,2,3"}, "archimedes.notify": object{"enabled": false}})
	s := w.terminal(100, 30)
	before := w.read(w.settingsFile())
	s.submit("/archimedes")
	s.pick("editorBorder")
	s.await("1 unsaved change")
	assert.NotContains(t, s.text(), "notify")
	s.snapshot("plugin-settings")
	s.press("escape")
	s.awaitGone("Plugin settings")
	assert.Equal(t, before, w.read(w.settingsFile()))

	s.submit("/archimedes")
	s.pick("editorBorder")
	s.await("1 unsaved change")
	s.pick("labelColor")
	s.await("│ › 1,2,3")
	s.submit("00")
	s.await("three numbers from 0 to 255")
	s.press("backspace", "enter")
	s.await("2 unsaved changes")
	s.press("end", "enter")
	s.await("Saved 2 settings.", "┌──")
	s.awaitSetting(object{"editorBorder": "square"}, "archimedes.core")
	s.awaitSetting(object{"labelColor": "1,2,30"}, "archimedes.ui")
}
