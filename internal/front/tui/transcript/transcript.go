// Package transcript keeps a conversation as it is shown: a list of items, each drawn only when it is on screen and
// only again when it, or the way of drawing, has changed.
package transcript

import (
	"math"
	"slices"

	"archimedes/client"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/term"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/picture"
	"archimedes/llm"
	"archimedes/plugin/view"
)

// Look is everything but an item's own state that its lines depend on.
type Look struct {
	// Screen has no Height, so that a change of height redraws nothing.
	Screen term.Screen
	// Pad is the blank columns at each side.
	Pad int
	Folding
	Thinking view.ThinkingStyle
	// ImageColumns is 0 if images are not shown.
	ImageColumns int
	// ExpandKey is the label of the key that expands.
	ExpandKey string
	// Edition changes when the plugins' renderers do.
	Edition int
}

// Folding is how much of each item shows, unless the person has clicked on it.
type Folding struct {
	Expanded, HideThinking bool
}

// Helpers do the slow part of drawing elsewhere, and call done later on the UI's goroutine.
type Helpers struct {
	// RenderTool reports false, and never calls done, if no plugin draws the tool.
	RenderTool func(view view.ToolView, screen term.Screen, done func(lines []string)) bool
	// RenderClaimed is RenderTool for a whole call, with its heading.
	RenderClaimed func(view view.ToolView, screen term.Screen, done func(lines []string)) bool
	// RenderRemote is RenderTool for an item that an extension may draw.
	RenderRemote func(subject remote.Subject, done func(lines []string)) bool
	DecodeImage  func(image llm.Block, columns int, done func(*picture.Picture))
	// ToolTitle, which is quick, returns "" unless a plugin has given the tool a title.
	ToolTitle func(name string) string
	// Extends, which is quick too, reports whether RenderTool's lines go below a tool's output, not in its place.
	Extends func(name string) bool
}

// block is the content of an item. It draws itself for a look whose screen is already less the padding.
type block interface {
	draw(it *item, look Look) []string
}

type item struct {
	owner *Transcript
	block block
	// live is set while the item may still change.
	live bool
	// tight leaves out the blank line above.
	tight bool
	// toggled inverts Look.Expanded, or HideThinking, for this item.
	toggled bool

	lines []string
	// drawnFor is the look that lines are for. Every change of the item clears it.
	drawnFor *Look
	remote   remoteLines
}

func (it *item) changed() { it.drawnFor = nil }

// stream returns nil unless the item is prose that was streamed.
func (it *item) stream() *markdown.Stream {
	if p, ok := it.block.(*prose); ok {
		return p.stream
	}
	return nil
}

const unmarked = math.MaxInt

// Transcript belongs to the UI's goroutine. Its first item is the header.
type Transcript struct {
	helpers Helpers
	look    *Look
	items   []*item
	// source is the conversation as plain data, and bySource has the item that draws each of its own.
	source   client.Transcript
	bySource []*item
	clocks   []clock
	// mark is the first item that may outlast a load.
	mark       int
	hasMessage bool
	// Printed counts the items that have gone to the terminal's scrollback.
	Printed int
}

// New returns an empty transcript.
func New(helpers Helpers) *Transcript {
	t := &Transcript{helpers: helpers, look: new(Look), mark: unmarked}
	t.source.OnChange, t.source.WithEntries = t.follow, true
	t.add(header(nil)).tight = true
	return t
}

// SetLook costs nothing until lines are asked for.
func (t *Transcript) SetLook(look Look) {
	look.Screen.Height = 0
	if look == *t.look {
		return
	}
	if look.Folding != t.look.Folding {
		for _, it := range t.items {
			it.toggled = false
		}
	}
	t.look = &look
}

// SetHeader replaces the lines at the top.
func (t *Transcript) SetHeader(lines []string) {
	if top := t.items[0]; !slices.Equal(top.block.(header), lines) {
		top.block = header(lines)
		top.changed()
	}
}

// Len returns the number of items.
func (t *Transcript) Len() int { return len(t.items) }

// Fresh reports whether there is no message yet.
func (t *Transcript) Fresh() bool { return !t.hasMessage }

// Rows returns how many lines an item takes.
func (t *Transcript) Rows(index int) int {
	it := t.items[index]
	if it.drawnFor != t.look {
		look := *t.look
		look.Screen = look.Screen.Narrower(2 * look.Pad)
		it.drawnFor = t.look
		it.lines = it.block.draw(it, look)
	}
	if it.tight || len(it.lines) == 0 {
		return len(it.lines)
	}
	return len(it.lines) + 1
}

// Line returns one of an item's Rows. Padding is added here, so a long item's lines are never copied.
func (t *Transcript) Line(index, row int) string {
	it := t.items[index]
	rows := t.Rows(index)
	row -= rows - len(it.lines)
	if row < 0 || row >= len(it.lines) || it.lines[row] == "" {
		return ""
	}
	if index == 0 {
		return it.lines[row]
	}
	return term.Spaces(t.look.Pad) + it.lines[row]
}

// Lines returns the lines of a range of items, but for those that PrintStart has returned.
func (t *Transcript) Lines(from, to int) (lines []string) {
	for index := from; index < to; index++ {
		for row := t.printedRows(index); row < t.Rows(index); row++ {
			lines = append(lines, t.Line(index, row))
		}
	}
	return lines
}

// Settled returns the end of the run of items, from Printed on, that will not change again.
func (t *Transcript) Settled() int {
	end := t.Printed
	for end < len(t.items) {
		t.Rows(end) // drawing may ask a plugin, which keeps the item live
		if t.items[end].live {
			break
		}
		end++
	}
	return end
}

// PrintStart returns the lines that will not change again of a reply that is next to be printed, if it has outgrown
// its room. Each is returned once.
func (t *Transcript) PrintStart(room int) (lines []string) {
	index := t.Printed
	if index == len(t.items) || t.items[index].stream() == nil {
		return nil
	}
	from := t.printedRows(index)
	if t.Rows(index)-from > room {
		t.items[index].stream().Seal()
	}
	for row := from; row < t.printedRows(index); row++ {
		lines = append(lines, t.Line(index, row))
	}
	return lines
}

func (t *Transcript) printedRows(index int) int {
	it, rows := t.items[index], t.Rows(index)
	if it.stream() == nil || it.stream().Sealed() == 0 {
		return 0
	}
	return min(rows-len(it.lines)+it.stream().Sealed(), rows)
}

// Toggle expands or collapses one item.
func (t *Transcript) Toggle(index int) {
	t.items[index].toggled = !t.items[index].toggled
	t.items[index].changed()
}

// RepeatLastCall adds the latest printed call again, since what is in the scrollback cannot be expanded.
func (t *Transcript) RepeatLastCall() {
	for _, it := range slices.Backward(t.items[:t.Printed]) {
		if c, ok := it.block.(*call); ok {
			t.add(&call{id: c.id, name: c.name, args: c.args, state: c.state, result: c.result})
			return
		}
	}
}

// Picture returns the image that an item is, or nil.
func (t *Transcript) Picture(index int) *picture.Picture {
	if shown, ok := t.items[index].block.(*image); ok {
		return shown.picture
	}
	return nil
}

func (t *Transcript) add(b block) *item {
	it := &item{owner: t, block: b}
	t.items = append(t.items, it)
	return it
}

// Tail returns the last lines, at most so many, of the items from one on.
func (t *Transcript) Tail(from, most int) (lines []string) {
	for index := len(t.items) - 1; index >= from; index-- {
		for row := t.Rows(index) - 1; row >= t.printedRows(index) && len(lines) < most; row-- {
			lines = append(lines, t.Line(index, row))
		}
	}
	slices.Reverse(lines)
	return lines
}
