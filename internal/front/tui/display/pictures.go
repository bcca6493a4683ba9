package display

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/picture"
)

// stillTime is how long images must have stayed in place before the sharp ones are laid over them.
const stillTime = 120 * time.Millisecond

// pictures are real images over the half-blocks that the frame holds, where the terminal can show them.
// The painter knows only text, so they come off whenever their cells move.
type pictures struct {
	wanted []transcript.Placed
	// screen is what they were wanted on. A new one is repainted, which wipes them.
	screen term.Screen
	caret  *term.Point
	laid   bool
	cancel func()
}

func (d *Display) imageProtocol() picture.Protocol {
	return picture.Detect(d.env, string(d.settings.Terminal.Images))
}

// PlacePictures follows each frame, with the images in it and its caret.
func (d *Display) PlacePictures(wanted []transcript.Placed, caret *term.Point) {
	p := &d.pictures
	p.caret = caret
	unmoved := slices.Equal(wanted, p.wanted) && (len(wanted) == 0 || p.screen == d.Screen)
	if unmoved || d.imageProtocol() == picture.None {
		return
	}
	if p.laid && d.imageProtocol() == picture.ITerm2 {
		d.repaint() // its images are cells, which only a repaint replaces
	}
	d.hidePictures()
	*p = pictures{wanted: wanted, screen: d.Screen, caret: caret}
	if len(wanted) > 0 {
		p.cancel = d.queue.After(stillTime, d.layPictures)
	}
}

// layPictures moves from the caret, whose place is known in both modes.
func (d *Display) layPictures() {
	p := &d.pictures
	if p.caret == nil && !d.Fullscreen() {
		return
	}
	var out strings.Builder
	for id, placed := range p.wanted {
		move := ansi.CursorPosition(placed.At.X+1, placed.At.Y+1)
		if !d.Fullscreen() {
			move = ansi.CursorUp(p.caret.Y-placed.At.Y) + ansi.CursorHorizontalAbsolute(placed.At.X+1)
		}
		out.WriteString(ansi.SaveCursor + move + placed.Picture.Place(d.imageProtocol(), id+1) + ansi.RestoreCursor)
	}
	p.laid = true
	d.Write(out.String())
}

func (d *Display) hidePictures() {
	p := &d.pictures
	if p.cancel != nil {
		p.cancel()
	}
	for id := range p.wanted {
		if p.laid {
			d.Write(picture.Remove(d.imageProtocol(), id+1))
		}
	}
	*p = pictures{}
}
