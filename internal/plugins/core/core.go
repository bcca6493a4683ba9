// Package core gives a terminal its splash, the frame of its editor and the style of thinking, and every front
// end /init, /cost and /status.
package core

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
)

const channel = `\s*(25[0-5]|2[0-4]\d|[01]?\d?\d)\s*`

var (
	animationStyle = plugin.Setting[string]{
		Key: "animationStyle", Default: "vertical-up", Help: "How the splash lights up",
		Choices: []string{
			"vertical-up", "vertical", "horizontal", "diagonal", "top-right", "bottom-left", "bottom-right",
			"center-out", "wave", still,
		},
	}
	editorBorder = plugin.Setting[string]{
		Key: "editorBorder", Default: "rounded", Help: "The editor's frame",
		Choices: []string{"rounded", "square", "heavy", "double", "lines"},
	}
	labelText = plugin.Setting[string]{
		Key: "labelText", Default: "Thinking...", Help: "The label above a thinking block",
	}
	labelColor = plugin.Setting[string]{
		Key: "labelColor", Default: "255,215,0", Help: "The colour of that label",
		Pattern: "^" + channel + "," + channel + "," + channel + "$",
		Shape:   "three numbers from 0 to 255, as in 255,215,0",
	}
	mutedTheme   = plugin.Setting[bool]{Key: "mutedTheme", Help: "Subdue the colours in thinking blocks"}
	codeUnindent = plugin.Setting[bool]{
		Key: "codeUnindent", Default: true, Help: "Remove the shared indentation of code in thinking blocks",
	}
)

// New returns the plugin.
func New(version string) plugin.Plugin {
	// The animation greets once, and not again when the view is set up anew.
	var greeted atomic.Bool
	return plugin.Plugin{
		ID:          "core",
		Key:         "core",
		OtherKey:    "ui",
		Description: "The splash, the editor's frame and the style of thinking",
		Required:    true,
		Settings:    plugin.Fields(animationStyle, editorBorder, labelText, labelColor, mutedTheme, codeUnindent),
		Setup: func(_ context.Context, host plugin.Host) error {
			commands{host, version}.register()
			return nil
		},
		View: func(terminal view.Terminal) {
			terminal.SetEditorBorder(border(editorBorder.Get(terminal)))
			terminal.SetThinkingStyle(thinkingStyle(terminal))
			animation := animationStyle.Get(terminal)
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
		return term.Border{
			TopLeft: c[0], TopRight: c[1], BottomLeft: c[2], BottomRight: c[3], Horizontal: c[4], Vertical: c[5],
		}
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
	channels := strings.Join(strings.Fields(labelColor.Get(terminal)), "")
	_, _ = fmt.Sscanf(channels, "%d,%d,%d", &color[0], &color[1], &color[2]) // it has matched the pattern
	return view.ThinkingStyle{
		Label: labelText.Get(terminal), LabelColor: color,
		Muted: mutedTheme.Get(terminal), Unindent: codeUnindent.Get(terminal),
	}
}
