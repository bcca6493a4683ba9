// Package core gives a terminal its splash, the frame of its editor and the style of thinking.
package core

import (
	"fmt"
	"strings"
	"sync/atomic"

	"archimedes/plugin/view"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
)

const channel = `\s*(25[0-5]|2[0-4]\d|[01]?\d?\d)\s*`

// New returns the plugin.
func New() plugin.Plugin {
	// The animation greets once, and not again when the view is set up anew.
	var greeted atomic.Bool
	return plugin.Plugin{
		ID:          "core",
		Key:         "core",
		OtherKey:    "ui",
		Description: "The splash, the editor's frame and the style of thinking",
		Required:    true,
		Settings: []plugin.Field{
			{Key: "animationStyle", Default: "vertical-up", Help: "How the splash lights up", Choices: []string{
				"vertical-up", "vertical", "horizontal", "diagonal", "top-right", "bottom-left", "bottom-right", "center-out", "wave", still,
			}},
			{Key: "editorBorder", Default: "rounded", Help: "The editor's frame", Choices: []string{"rounded", "square", "heavy", "double", "lines"}},
			{Key: "labelText", Default: "Thinking...", Help: "The label above a thinking block"},
			{
				Key: "labelColor", Default: "255,215,0", Help: "The colour of that label",
				Pattern: "^" + channel + "," + channel + "," + channel + "$", Shape: "three numbers from 0 to 255, as in 255,215,0",
			},
			{Key: "mutedTheme", Default: false, Help: "Subdue the colours in thinking blocks"},
			{Key: "codeUnindent", Default: true, Help: "Remove the shared indentation of code in thinking blocks"},
		},
		View: func(terminal view.Terminal) {
			terminal.SetEditorBorder(border(plugin.Lookup[string](terminal, "editorBorder")))
			terminal.SetThinkingStyle(thinkingStyle(terminal))
			animation := plugin.Lookup[string](terminal, "animationStyle")
			if greeted.Swap(true) {
				animation = still
			}
			showSplash(terminal, animation)
		},
	}
}

func border(name string) term.Border {
	drawn := func(characters string) term.Border {
		c := strings.Split(characters, "")
		return term.Border{TopLeft: c[0], TopRight: c[1], BottomLeft: c[2], BottomRight: c[3], Horizontal: c[4], Vertical: c[5]}
	}
	switch name {
	case "square":
		return drawn("┌┐└┘─│")
	case "heavy":
		return drawn("┏┓┗┛━┃")
	case "double":
		return drawn("╔╗╚╝═║")
	case "lines":
		return term.Ruled()
	}
	return term.Rounded()
}

func thinkingStyle(terminal view.Terminal) view.ThinkingStyle {
	var color theme.RGB
	channels := strings.Join(strings.Fields(plugin.Lookup[string](terminal, "labelColor")), "")
	_, _ = fmt.Sscanf(channels, "%d,%d,%d", &color[0], &color[1], &color[2]) // it has matched the pattern
	return view.ThinkingStyle{
		Label: plugin.Lookup[string](terminal, "labelText"), LabelColor: color,
		Muted: plugin.Lookup[bool](terminal, "mutedTheme"), Unindent: plugin.Lookup[bool](terminal, "codeUnindent"),
	}
}
