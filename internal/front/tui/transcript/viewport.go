package transcript

import (
	"cmp"
	"slices"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/picture"
	"archimedes/internal/term/theme"
)

// place is a line of the transcript. Holding an item and not a line number keeps the view still when the items
// above it change, and spares them from being drawn.
type place struct{ item, row int }

func (p place) compare(other place) int { return cmp.Or(p.item-other.item, p.row-other.row) }

// Viewport is the part of a transcript that is on screen. It follows the end until it is scrolled away.
type Viewport struct {
	t        *Transcript
	top      place
	scrolled bool
	height   int
	// rows are the lines that were last drawn.
	rows      []place
	selection selection
	search    search
}

// NewViewport starts at the end.
func NewViewport(t *Transcript) *Viewport { return &Viewport{t: t} }

// Transcript returns the one that it shows.
func (v *Viewport) Transcript() *Transcript { return v.t }

// Scrolled reports whether the end is out of sight.
func (v *Viewport) Scrolled() bool { return v.scrolled }

// View returns at most height lines.
func (v *Viewport) View(height int) []string {
	v.height = height
	v.settle()
	v.rows = v.rows[:0]
	lines := make([]string, 0, height)
	for at := v.top; len(lines) < height && at.item < v.t.Len(); at = (place{at.item + 1, 0}) {
		for ; len(lines) < height && at.row < v.t.Rows(at.item); at.row++ {
			line := v.search.mark(v.t.look.Screen.Theme, at, v.t.Line(at.item, at.row))
			lines = append(lines, v.selection.mark(at, line))
			v.rows = append(v.rows, at)
		}
	}
	return lines
}

// settle keeps the top from lying past the last full screen.
func (v *Viewport) settle() {
	end := v.move(place{v.t.Len(), 0}, -v.height)
	v.scrolled = v.scrolled && v.top.compare(end) < 0
	if !v.scrolled {
		v.top = end
	}
	v.top.row = min(v.top.row, max(v.t.Rows(min(v.top.item, v.t.Len()-1))-1, 0))
}

// move goes so many lines down, or up, as far as there are any.
func (v *Viewport) move(from place, lines int) place {
	from.row += lines
	for from.row < 0 && from.item > 0 {
		from.item--
		from.row += v.t.Rows(from.item)
	}
	from.row = max(from.row, 0)
	for from.item < v.t.Len()-1 && from.row >= v.t.Rows(from.item) {
		from.row -= v.t.Rows(from.item)
		from.item++
	}
	return from
}

func (v *Viewport) show(top place) {
	v.top, v.scrolled = top, true
	v.settle()
}

// Scroll goes so many lines down, or up.
func (v *Viewport) Scroll(lines int) { v.show(v.move(v.top, lines)) }

// ToEnd follows the end again.
func (v *Viewport) ToEnd() { v.scrolled = false }

// Reset forgets all places, for a transcript that was loaded anew.
func (v *Viewport) Reset() { *v = Viewport{t: v.t, height: v.height} }

// Key reports whether a key is one that scrolls.
func (v *Viewport) Key(bound *keys.Map, key keys.Key) bool {
	page := max(v.height-2, 1)
	for action, lines := range map[keys.Action]int{
		keys.ScrollPageUp: -page, keys.ScrollPageDown: page,
		keys.ScrollHalfPageUp: -page / 2, keys.ScrollHalfPageDown: page / 2,
		keys.ScrollLineUp: -1, keys.ScrollLineDown: 1,
	} {
		if bound.Is(key, action) {
			v.Scroll(lines)
			return true
		}
	}
	switch {
	case bound.Is(key, keys.ScrollTop):
		v.show(place{})
	case bound.Is(key, keys.ScrollBottom):
		v.ToEnd()
	case bound.Is(key, keys.ScrollPreviousPrompt):
		v.toPrompt(-1)
	case bound.Is(key, keys.ScrollNextPrompt):
		v.toPrompt(1)
	default:
		return false
	}
	return true
}

// toPrompt goes to the next prompt, or with a step of -1 to the one before.
func (v *Viewport) toPrompt(step int) {
	index := v.top.item + step
	if step < 0 && v.top.row > 0 {
		index++
	}
	for ; index > 0 && index < v.t.Len(); index += step {
		if p, ok := v.t.items[index].block.(prompt); ok && !p.fromPlugin {
			break
		}
	}
	v.show(place{max(index, 0), 0})
}

// share returns how far down the transcript a place lies. In a long one it goes by items, which need no measuring.
func (v *Viewport) share(at place) float64 {
	const mostMeasured = 100
	if v.t.Len() > mostMeasured {
		return (float64(at.item) + float64(at.row)/float64(max(v.t.Rows(at.item), 1))) / float64(v.t.Len())
	}
	above, total := at.row, 0
	for index := range v.t.Len() {
		total += v.t.Rows(index)
		if index < at.item {
			above += v.t.Rows(index)
		}
	}
	return float64(above) / float64(total)
}

// WithScrollbar puts a bar in the last column.
func (v *Viewport) WithScrollbar(lines []string) []string {
	if len(v.rows) < v.height || v.height < 2 {
		return lines
	}
	last := v.rows[len(v.rows)-1]
	from := min(int(v.share(v.top)*float64(v.height)), v.height-1)
	to := max(int(v.share(place{last.item, last.row + 1})*float64(v.height)+0.5), from+1)
	screen := v.t.look.Screen
	for y, line := range lines {
		bar := screen.Theme.Fg(theme.ScrollbarTrack, "│")
		if from <= y && y < to {
			bar = screen.Theme.Fg(theme.ScrollbarThumb, "┃")
		}
		lines[y] = term.Fit(line, screen.Width-1) + bar
	}
	return lines
}

// Placed is an image with the cell of its top left corner.
type Placed struct {
	Picture *picture.Picture
	At      term.Point
}

// Pictures returns the images that were last drawn whole.
func (v *Viewport) Pictures() (placed []Placed) {
	for y, at := range v.rows {
		if p := v.t.Picture(at.item); p != nil && at.row == 1 && slices.Contains(v.rows, place{at.item, p.Rows}) {
			placed = append(placed, Placed{p, term.Point{X: v.t.look.Pad + imageIndent, Y: y}})
		}
	}
	return placed
}
