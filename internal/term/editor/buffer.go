package editor

import (
	"bytes"
	"iter"
	"slices"
)

// defaultWidth serves until the first view.
const defaultWidth = 80

// buffer is text wrapped into rows. Units can only be read forwards, so the rows are also where reading starts.
type buffer struct {
	bytes []byte
	width int
	// rows holds the offset at which each starts. The last may be empty.
	rows []int
}

func newBuffer() buffer { return buffer{width: defaultWidth, rows: []int{0}} }

func (b *buffer) len() int { return len(b.bytes) }

func (b *buffer) String() string { return string(b.bytes) }

func (b *buffer) slice(start, end int) string { return string(b.bytes[start:end]) }

func (b *buffer) setWidth(width int) {
	if width != b.width {
		b.width, b.rows = width, b.rows[:1]
		b.wrap(0, 1)
	}
}

// replace wraps again only the rows that can have changed.
func (b *buffer) replace(start, end int, text string) {
	// Where a row ends depends on the unit that overflows it, which lies up to two rows on.
	first := max(b.rowAt(max(start-maxImageMarker, 0))-2, 0)
	later := b.rowAt(end) + 1
	b.bytes = slices.Replace(b.bytes, start, end, []byte(text)...)
	shift, moved := len(text)-(end-start), b.rows[later:]
	for i := range moved {
		moved[i] += shift
	}
	b.wrap(first, later)
}

// wrap replaces the rows after first, until a new one starts where one from later on did: the rest are then as before.
func (b *buffer) wrap(first, later int) {
	var fresh []int
	for start, more := b.nextRow(b.rows[first]); more; start, more = b.nextRow(start) {
		for later < len(b.rows) && b.rows[later] < start {
			later++
		}
		if later < len(b.rows) && b.rows[later] == start {
			b.rows = slices.Replace(b.rows, first+1, later, fresh...)
			return
		}
		fresh = append(fresh, start)
	}
	b.rows = append(b.rows[:first+1], fresh...)
}

// nextRow returns where the row after the one at start begins: after a space or beside a wide unit, if it can.
func (b *buffer) nextRow(start int) (next int, more bool) {
	used, gap := 0, start
	for at := start; ; {
		u := readUnit(b.bytes, at)
		wide := u.width > 1
		if wide {
			gap = at
		}
		used += u.width
		if used > b.width && at > start {
			if gap > start {
				return gap, true
			}
			return at, true
		}
		if u.kind == lineEnd {
			return u.end, u.end > u.start
		}
		at = u.end
		if wide || u.kind == space {
			gap = at
		}
	}
}

func (b *buffer) rowAt(offset int) int {
	row, found := slices.BinarySearch(b.rows, offset)
	if found {
		return row
	}
	return row - 1
}

// row yields a row's units, which are at least one: the last row ends with the end of the text.
func (b *buffer) row(row int) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		for at := b.rows[row]; row+1 == len(b.rows) || at < b.rows[row+1]; {
			u := readUnit(b.bytes, at)
			at = u.end
			if !yield(u) || u.kind == lineEnd {
				return
			}
		}
	}
}

// unitAt returns the unit that holds an offset.
func (b *buffer) unitAt(offset int) (found unit) {
	for found = range b.row(b.rowAt(offset)) {
		if found.end > offset {
			break
		}
	}
	return found
}

// forward yields the units that end after an offset.
func (b *buffer) forward(offset int) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		for u := b.unitAt(offset); u.end > u.start && yield(u); {
			u = readUnit(b.bytes, u.end)
		}
	}
}

// backward yields the units that start before an offset, nearest first.
func (b *buffer) backward(offset int) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		var units []unit
		for row := b.rowAt(offset); row >= 0; row-- {
			units = slices.AppendSeq(units[:0], b.row(row))
			for _, u := range slices.Backward(units) {
				if u.start < offset && !yield(u) {
					return
				}
			}
		}
	}
}

// columnOf returns how far into its row an offset lies.
func (b *buffer) columnOf(offset int) (column int) {
	for u := range b.row(b.rowAt(offset)) {
		if u.start == offset || u.end > offset {
			break
		}
		column += u.width
	}
	return column
}

// offsetOf returns the start of the unit at a column, or of the row's last.
func (b *buffer) offsetOf(row, column int) (offset int) {
	for u := range b.row(row) {
		offset, column = u.start, column-u.width
		if column < 0 {
			break
		}
	}
	return offset
}

func (b *buffer) lineStart(offset int) int { return bytes.LastIndexByte(b.bytes[:offset], '\n') + 1 }

func (b *buffer) lineEnd(offset int) int {
	line, _, _ := bytes.Cut(b.bytes[offset:], []byte("\n"))
	return offset + len(line)
}

// lastIndex finds text that ends by an offset and is no part of a paste's marker, or returns -1.
func (b *buffer) lastIndex(text string, end int) int {
	for text != "" {
		start := bytes.LastIndex(b.bytes[:end], []byte(text))
		if start < 0 || b.unitAt(start).kind != pasted {
			return start
		}
		end = start
	}
	return -1
}
