package transcript

import (
	"strings"

	"archimedes/internal/term"
)

// claimed is a call as a plugin draws it, heading and all.
type claimed struct {
	// lines is nil where the call is left to the terminal.
	lines    []string
	askedFor Look
	// stale says that the call has changed since, and asked counts the requests, of which the last one matters.
	stale bool
	asked int
}

// drawClaimed keeps the old lines until the new ones come, so that nothing flashes by.
func (c *call) drawClaimed(it *item, look Look) []string {
	w := &c.whole
	if w.askedFor == look && !w.stale || strings.HasPrefix(c.name, "!") {
		return w.lines
	}
	w.askedFor, w.stale = look, false
	w.asked++
	request := w.asked
	if !it.owner.helpers.RenderClaimed(c.view(look), look.Screen, func(lines []string) {
		if request == w.asked {
			w.lines, it.live = lines, c.state == pending
			it.changed()
		}
	}) {
		if w.lines != nil {
			w.lines, it.live = nil, c.state == pending
		}
		return nil
	}
	it.live = true
	if w.lines == nil {
		w.lines = c.heading(look, "") // on leaving, this is what is printed of a call that was never on screen
	}
	for i, line := range w.lines {
		w.lines[i] = term.Truncate(line, look.Screen.Width)
	}
	return w.lines
}
