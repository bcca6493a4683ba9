package main

import (
	"slices"
	"testing"

	"archimedes/plugin/plugintest"
)

func TestTheLatestNotesAreShownUntilCleared(t *testing.T) {
	agent := plugintest.Start(t, notes, map[string]any{"shown": 2})
	for _, text := range []string{"one", "two", "three"} {
		if result := agent.Call("note", noteArgs{Text: text}); result.IsError {
			t.Fatal(result.Content.Text())
		}
	}
	if lines := agent.Status().Widgets["notes"].Lines; !slices.Equal(lines, []string{"• two", "• three"}) {
		t.Errorf("the widget shows %q", lines)
	}

	agent.Say("/notes-clear")
	if widgets := agent.Status().Widgets; len(widgets) > 0 {
		t.Errorf("%v is still shown", widgets)
	}
}
