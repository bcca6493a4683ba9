package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/picture"
	"archimedes/llm"
)

const (
	maxImageRows                = 20
	previewColumns, previewRows = 32, 6
	// stillTime is how long images must have stayed in place before the sharp ones are laid over them.
	stillTime = 120 * time.Millisecond
)

// pictures lays real images over the half-blocks that the frame holds, where the terminal can show them.
// The renderer knows only cells, so they come off whenever their cells move.
type pictures struct {
	wanted []transcript.Placed
	// screen is what they were wanted on. A new one is repainted, which wipes them.
	screen term.Screen
	laid   bool
	cancel func()
}

func (a *App) imageProtocol() picture.Protocol {
	return picture.Detect(a.opts.Home.Env, string(a.settings.Terminal.Images))
}

func (a *App) placePictures(wanted []transcript.Placed) {
	p := &a.pictures
	if slices.Equal(wanted, p.wanted) && (len(wanted) == 0 || p.screen == a.looks.screen) || a.imageProtocol() == picture.None {
		return
	}
	if p.laid && a.imageProtocol() == picture.ITerm2 {
		a.effect(tea.ClearScreen) // its images are cells, which only a repaint replaces
	}
	a.hidePictures()
	if p.wanted, p.screen = wanted, a.looks.screen; len(wanted) > 0 {
		p.cancel = a.after(stillTime, a.layPictures)
	}
}

// layPictures moves from the caret, whose place is known in both modes.
func (a *App) layPictures() {
	caret := a.frame.Caret
	if caret == nil && !a.fullscreen() {
		return
	}
	var out strings.Builder
	for id, placed := range a.pictures.wanted {
		move := ansi.CursorPosition(placed.At.X+1, placed.At.Y+1)
		if !a.fullscreen() {
			move = ansi.CursorUp(caret.Y-placed.At.Y) + ansi.CursorHorizontalAbsolute(placed.At.X+1)
		}
		out.WriteString(ansi.SaveCursor + move + placed.Picture.Place(a.imageProtocol(), id+1) + ansi.RestoreCursor)
	}
	if a.pictures.laid = out.Len() > 0; a.pictures.laid {
		a.write(out.String())
	}
}

func (a *App) hidePictures() {
	p := &a.pictures
	if p.cancel != nil {
		p.cancel()
	}
	for id := range p.wanted {
		if p.laid {
			a.write(picture.Remove(a.imageProtocol(), id+1))
		}
	}
	*p = pictures{}
}

func (a *App) decodeImage(image llm.Block, columns int, done func(*picture.Picture)) {
	a.decode(image, columns, min(maxImageRows, max(a.looks.screen.Height/2, 2)), done)
}

// decode passes nil for an image that cannot be read.
func (a *App) decode(image llm.Block, columns, rows int, done func(*picture.Picture)) {
	a.Go(func(context.Context) func() {
		decoded, _ := picture.Decode(image, columns, rows)
		return func() { done(decoded) }
	})
}

func (a *App) attach(image llm.Block, replacing string) {
	if replacing != "" && a.composer.editor.StartsWith("!") {
		return // a shell command needs the path
	}
	added := a.composer.attach(image, replacing)
	a.decode(image, previewColumns, previewRows, func(decoded *picture.Picture) { added.preview = decoded })
}

// previewStrip sets the draft's images side by side, as many as fit.
func (a *App) previewStrip(width int) (lines []string, placed []transcript.Placed) {
	if len(a.composer.attachments) == 0 || !a.settings.Terminal.ShowImages || a.looks.screen.Theme.Colorless || !a.editing() {
		return nil, nil
	}
	x := 2
	for _, attached := range a.composer.attachments {
		preview := attached.preview
		if preview == nil || x+preview.Columns > width || !a.composer.editor.Shows(attached.marker) {
			continue
		}
		lines = append(lines, make([]string, max(preview.Rows-len(lines), 0))...)
		for y, line := range preview.Lines {
			lines[y] = term.Fit(lines[y], x) + line
		}
		placed = append(placed, transcript.Placed{Picture: preview, At: term.Point{X: x}})
		x += preview.Columns + 2
	}
	return lines, placed
}
