//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const examplePlugin program = "../bin/example-plugin"

func TestAPluginOfSomeoneElsesHasItsWidgetSettingAndCommand(t *testing.T) {
	w := dialogWorld(t, nil)
	w.model.Play(call("note", object{"text": "First"}), call("note", object{"text": "Second"}), say("Noted."))
	s := w.emulate(w.command(examplePlugin), 100, 40)
	s.await("Ask for anything")
	s.submit("Take notes")
	s.await("Noted.", "• First", "• Second")
	s.submit("/notes-clear")
	s.awaitGone("• Second")

	s.submit("/archimedes")
	s.await("Plugin settings")
	s.typeText("notes")
	s.await("How many notes are shown")
	s.press("enter")
	s.await("│ › 3")
	s.press("ctrl+u")
	s.submit("1")
	s.await("1 unsaved change")
	s.press("ctrl+s")
	s.await("Saved 1 setting.")
	s.awaitSetting(1.0, "archimedes.notes", "shown")

	w.model.Play(call("note", object{"text": "Third"}), call("note", object{"text": "Fourth"}), say("Noted again."))
	s.submit("Again")
	s.await("Noted again.", "• Fourth")
	assert.NotContains(t, s.text(), "• Third")
}
