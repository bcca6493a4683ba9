package tui

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// minTranscript is the lines that the transcript keeps while widgets and previews can give way.
const minTranscript = 3

// layout makes the frame. It runs after every message, so its cost must follow the screen and not the transcript.
func (a *App) layout() {
	screen := a.looks.screen
	a.plugins.tellScreen(screen)
	staged, viewport := a.stage()
	a.transcript.SetLook(a.look())
	staged.SetLook(a.look())
	a.animate()
	if !a.fullscreen() {
		// The frame keeps off the top row: when it is erased from there, tmux saves a copy in the scrollback.
		screen.Height = max(screen.Height-1, 1)
	}

	dock, placed := a.dock(screen)
	room := screen.Height - len(dock.Lines)
	a.frame = term.Frame{}
	var shown []transcript.Placed
	if a.fullscreen() || staged != a.transcript {
		a.frame.Lines = viewport.View(room)
		if bar := a.settings.FullscreenScrollbar; bar == "always" || bar == "auto" && viewport.Scrolled() {
			a.frame.Lines = viewport.WithScrollbar(a.frame.Lines)
		}
		a.frame.Lines = append(a.frame.Lines, make([]string, room-len(a.frame.Lines))...)
		shown = viewport.Pictures()
	} else {
		a.frame.Lines = a.unprinted(room)
	}
	for _, preview := range placed {
		preview.At.Y += len(a.frame.Lines)
		shown = append(shown, preview)
	}
	a.frame.Add(dock)
	a.placePictures(shown)
}

func (a *App) look() transcript.Look {
	look := transcript.Look{
		Screen: a.looks.screen, Pad: min(int(a.settings.OutputPad), 1),
		Expanded: a.looks.expanded, HideThinking: a.looks.hideThinking, ExpandKey: a.keys.Label(keys.ToolsExpand),
		Thinking: a.plugins.thinking, Edition: a.plugins.edition,
	}
	if a.settings.Terminal.ShowImages {
		look.ImageColumns = int(a.settings.Terminal.ImageWidthCells)
	}
	return look
}

// dock is everything below the transcript. What has the keyboard gets its room first.
func (a *App) dock(screen term.Screen) (dock term.Frame, previews []transcript.Placed) {
	footer := a.plugins.footer()
	footer = footer[:min(len(footer), screen.Height/5)]
	screen.Height -= len(footer)
	focus := a.focusView(screen)

	spare := screen.Height - len(focus.Lines) - minTranscript
	ifRoom := func(lines []string) []string {
		lines = lines[:min(len(lines), max(spare, 0))]
		spare -= len(lines)
		return lines
	}
	queue := ifRoom(a.queueView(screen))
	gap, above, below := ifRoom([]string{""}), ifRoom(a.plugins.widgets(protocol.AboveEditor)), ifRoom(a.plugins.widgets(protocol.BelowEditor))
	dock.Lines = slices.Concat(gap, above, queue)
	if strip, placed := a.previewStrip(screen.Width); len(strip) <= spare {
		for _, preview := range placed {
			preview.At.Y += len(dock.Lines)
			previews = append(previews, preview)
		}
		dock.Lines = append(dock.Lines, strip...)
	}
	dock.Add(focus)
	dock.Lines = append(append(dock.Lines, below...), footer...)
	dock.Lines = dock.Lines[:min(len(dock.Lines), screen.Height+len(footer))]
	return dock, previews
}

func (a *App) focusView(screen term.Screen) term.Frame {
	switch {
	case len(a.dialogs) > 0:
		if screen.Height > 16 {
			screen.Height -= minTranscript
		}
		return a.dialogs[len(a.dialogs)-1].View(screen)
	case a.finder != nil:
		return a.finderView(screen)
	}
	frame := a.editorView(screen)
	frame.Lines = append(frame.Lines, a.offerView(screen, screen.Height-len(frame.Lines))...)
	return frame
}

// View implements tea.Model.
func (a *App) View() tea.View {
	view := tea.View{AltScreen: a.fullscreen(), KeyboardEnhancements: tea.KeyboardEnhancements{ReportAlternateKeys: true}}
	if a.quitting || a.suspended {
		return view
	}
	view.Content = strings.Join(a.frame.Lines, "\n")
	if view.AltScreen {
		view.MouseMode = tea.MouseModeCellMotion
	}
	// The terminal's own cursor marks the caret, so that an input method opens there.
	if caret := a.frame.Caret; caret != nil && caret.Y < len(a.frame.Lines) {
		view.Cursor = tea.NewCursor(caret.X, caret.Y)
	}
	subject := cmp.Or(a.agent.state.SessionName, filepath.Base(a.agent.workspace.WorkDir))
	view.WindowTitle = term.OneLine(cmp.Or(a.plugins.title, subject+" · Archimedes"))
	if a.agent.busy() && a.settings.Terminal.ShowTerminalProgress {
		view.ProgressBar = tea.NewProgressBar(tea.ProgressBarIndeterminate, 0)
	}
	return view
}
