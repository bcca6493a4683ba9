package display

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/term"
)

// painter turns frames into what a terminal must be sent, which is the lines that have changed. It works on whole
// lines, so a terminal that takes a character for wider than we do spoils that line alone.
type painter struct {
	width int
	// whole says that the frame has the screen. Otherwise it starts at the line where the cursor was.
	whole bool

	shown []string
	// row is the cursor's, within the frame.
	row   int
	caret *term.Point
	// stale says that the screen cannot be trusted to hold what was shown.
	stale bool
}

// paint appends the changes. The lines above go before the frame, and are left to scroll away.
func (p *painter) paint(out []byte, above []string, frame term.Frame) []byte {
	if frame.Caret != nil && frame.Caret.Y >= len(frame.Lines) {
		frame.Caret = nil
	}
	sameCaret := p.caret == frame.Caret || p.caret != nil && frame.Caret != nil && *p.caret == *frame.Caret
	if !p.stale && len(above) == 0 && sameCaret && slices.Equal(p.shown, frame.Lines) {
		return out
	}
	out = append(out, ansi.SetModeSynchronizedOutput+ansi.HideCursor+ansi.ResetModeAutoWrap...)
	if p.stale {
		out = p.erase(out)
	}
	lines := slices.Concat(above, frame.Lines)
	for row, line := range lines {
		if row >= len(p.shown) || line != p.shown[row] {
			out = p.draw(p.moveTo(out, row), line)
		}
	}
	if len(lines) < len(p.shown) {
		out = append(p.moveTo(out, len(lines)), ansi.EraseScreenBelow...)
	}
	// The terminal's own cursor marks the caret, so that an input method opens there.
	if frame.Caret != nil {
		out = p.moveTo(out, len(above)+frame.Caret.Y)
		out = append(out, ansi.CursorHorizontalAbsolute(frame.Caret.X+1)+ansi.ShowCursor...)
		frame.Caret = new(*frame.Caret)
	} else {
		out = p.moveTo(out, len(above))
	}
	p.row -= len(above)
	p.shown, p.caret = lines[len(above):], frame.Caret
	return append(out, ansi.SetModeAutoWrap+ansi.ResetModeSynchronizedOutput...)
}

// erase takes the frame away, and leaves the cursor where it began.
func (p *painter) erase(out []byte) []byte {
	sequence := ansi.EraseScreenBelow
	if p.whole {
		sequence = ansi.EraseEntireScreen
	}
	out = append(p.moveTo(out, 0), sequence...)
	p.shown, p.caret, p.stale = nil, nil, false
	return out
}

// moveTo goes to the start of a row. Going down by line feeds makes room at the bottom of the screen.
func (p *painter) moveTo(out []byte, row int) []byte {
	from := p.row
	p.row = row
	switch {
	case p.whole:
		return append(out, ansi.CursorPosition(1, row+1)...)
	case row < from:
		return append(out, "\r"+ansi.CursorUp(from-row)...)
	}
	return append(out, "\r"+strings.Repeat("\n", row-from)...)
}

// draw erases first, since after a full line that would take its last character.
func (p *painter) draw(out []byte, line string) []byte {
	return appendLine(append(out, ansi.EraseLineRight...), line, p.width)
}
