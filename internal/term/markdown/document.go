package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"

	"archimedes/internal/term"
	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// checkpoint is a place in a text, with all that it takes to draw on from there. Nothing after it changes the lines
// before it. It lies between two blocks, or inside a list, fence, table or paragraph that no other block holds.
type checkpoint struct {
	// offset counts the bytes before it, and rows their lines.
	offset, rows int
	// inside says that the block which it is in has lines already, and opener is source that opens that block again.
	inside bool
	opener string
	// count is the number of a list's next item, or how many lines of code are drawn.
	count int
	// row is the unfinished row of a paragraph.
	row rich.Text
	// table has the rows before it of the table that it is in. Their lines are not settled, since a later row may widen them.
	table *table
}

// document is one pass over a text, from a checkpoint to its end.
type document struct {
	*pen
	source []byte
	// finished is where the last line starts, which may yet grow.
	finished int
	from     checkpoint
	// first is the block that from is inside, if it is inside one.
	first ast.Node

	out []string
	// fitting counts the lines with which the pass starts that are known to fit.
	fitting int
	last    checkpoint
}

// area is where a block is drawn.
type area struct {
	width int
	text  rich.Style
	// lists counts the lists around it.
	lists int
}

// draw appends the lines of a text from a checkpoint on, and returns the last checkpoint that it passed.
func (p *pen) draw(lines []string, text string, from checkpoint) ([]string, checkpoint) {
	source := append([]byte(from.opener), text[from.offset:]...)
	d := document{pen: p, source: source, from: from, last: from, out: lines}
	d.finished = bytes.LastIndexByte(d.source, '\n') + 1
	root := blockParser().Parse(d.source)
	whole := area{width: max(p.width, 1), text: rich.Style{Fg: p.fg(theme.Text), Italic: p.style.Italic}}
	if from.inside {
		d.first = root.FirstChild()
	}
	if from.opener == paragraphOpener && holdsTable(d.first) {
		return p.draw(lines[:0], text, checkpoint{}) // the table's head may have been drawn as text
	}
	for block := range root.Children() {
		if block != d.first {
			if start := d.startOf(block); d.startsForGood(block, start) {
				d.settle(start, checkpoint{})
			}
			if len(d.out) > 0 {
				d.out = append(d.out, "")
			}
		}
		d.block(block, whole)
	}
	// What cannot be wrapped, such as a wide character in one column, is cut.
	for i := len(lines) + d.fitting; i < len(d.out); i++ {
		d.out[i] = term.Truncate(d.out[i], p.width)
	}
	return d.out, d.last
}

// settle notes that the lines so far are those of the source before an offset.
func (d *document) settle(offset int, at checkpoint) {
	at.offset, at.rows = d.from.offset+offset-len(d.from.opener), len(d.out)
	d.last = at
}

// startsForGood reports whether a block is sure to stay apart from the one before it. A table, for one, is the end of a
// paragraph until its second line is whole.
func (d *document) startsForGood(block ast.Node, start int) bool {
	switch block.(type) {
	case *ast.List, *ast.CodeBlock, *ast.Blockquote, *ast.ThematicBreak:
		return start < d.finished
	}
	return start < d.finished && d.followsBlank(start)
}

// startOf returns where a block's first line starts.
func (d *document) startOf(block ast.Node) int {
	if table, ok := block.(*east.Table); ok {
		block = table.FirstChild() // its own position is that of the paragraph that it came from
	}
	return d.lineStart(position(block))
}

// position is Pos, which goldmark gives as -1 for a paragraph of one line.
func position(block ast.Node) int {
	if paragraph, ok := block.(*ast.Paragraph); ok && len(paragraph.Source()) > 0 {
		return paragraph.Source()[0].Start
	}
	return block.Pos()
}

func (d *document) lineStart(offset int) int {
	return bytes.LastIndexByte(d.source[:min(max(offset, 0), len(d.source))], '\n') + 1
}

// followsBlank reports whether the line above one is empty, but for the marks of quotes.
func (d *document) followsBlank(start int) bool {
	return start > 0 && len(bytes.Trim(d.source[d.lineStart(start-1):start], " \t\r\n>")) == 0
}

// holdsTable reports whether what began as a paragraph is, or ends in, a table.
func holdsTable(first ast.Node) bool {
	_, isTable := first.(*east.Table)
	return isTable || first.NextSibling() != nil && position(first.NextSibling()) == position(first)
}

func isOutermost(block ast.Node) bool { return block.Parent().Parent() == nil }
