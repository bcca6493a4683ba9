package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"

	"archimedes/internal/term"
	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// longWord is the width beyond which a word may be broken to keep a table's grid.
const longWord = 16

type column struct {
	align east.Alignment
	// width starts as that of the widest line, and least is that of the widest word.
	width, least int
}

// table is some rows, of which the first is the head.
type table struct {
	rows    [][]rich.Text
	columns []column
	// drawn has the lines of each settled row, by the widths of the columns. A row that is half written widens them for a
	// moment, as with marks that are not closed yet. It is shared with the tables that have more of the rows.
	drawn map[string][][]string
}

// table draws a grid, or, where its words would not fit one, each row as a record.
func (d *document) table(node *east.Table, in area) {
	t, resumed := table{drawn: map[string][][]string{}}, node == d.first && d.from.table != nil
	if resumed {
		t = *d.from.table
		t.columns = slices.Clone(t.columns)
	}
	settled, before := len(t.rows), len(d.out)
	rows := []ast.Node{node.FirstChild()}
	if body := node.FirstChild().NextSibling(); body != nil {
		rows = slices.AppendSeq(rows, body.Children())
	}
	opener := d.openerOf(node, rows)
	if resumed {
		rows = rows[1:]
	}
	for _, row := range rows {
		// A row that is followed by a whole one is there for good.
		if start := d.lineStart(row.Pos()); opener != "" && len(t.rows) > 1 && start < d.finished {
			d.settle(start, checkpoint{inside: true, opener: opener, table: &table{t.rows, slices.Clone(t.columns), t.drawn}})
			settled = len(t.rows)
		}
		t.add(d, row, in.text)
	}
	if narrow(t.columns, in.width-3*len(t.columns)-1) {
		d.grid(t, settled)
	} else {
		d.records(t, settled, in)
	}
	if resumed {
		d.fitting = len(d.out) - before
	}
}

// openerOf returns the first two lines of a table if they would open it by themselves, and else "".
func (d *document) openerOf(node *east.Table, rows []ast.Node) string {
	head := d.startOf(node)
	standsAlone := head == 0 || d.followsBlank(head) || d.source[head] == '|'
	if node.Parent().Parent() != nil || len(rows) < 2 || !standsAlone {
		return ""
	}
	return string(d.source[head:d.lineStart(rows[1].Pos())])
}

func (t *table) add(d *document, row ast.Node, style rich.Style) {
	var cells []rich.Text
	for node := range row.Children() {
		cell := node.(*east.TableCell)
		if len(t.rows) == 0 {
			style.Bold = true
			t.columns = append(t.columns, column{align: cell.Alignment, width: 1, least: 1})
		}
		text := d.inline(nil, strings.ReplaceAll(d.textOf(cell), `\|`, "|"), style)
		t.columns[len(cells)].measure(text)
		cells = append(cells, text)
	}
	t.rows = append(t.rows, cells)
}

// drawRows returns the lines of each row, and keeps those of the first few for the next time.
func (t table) drawRows(widths []int, settled int, draw func(row int) []string) [][]string {
	const keptLayouts = 16
	layout := fmt.Sprint(widths)
	if t.drawn[layout] == nil && len(t.drawn) == keptLayouts {
		clear(t.drawn)
	}
	drawn := t.drawn[layout]
	drawn = drawn[:min(len(drawn), settled)]
	for row := len(drawn); row < len(t.rows); row++ {
		drawn = append(drawn, draw(row))
	}
	t.drawn[layout] = drawn[:settled]
	return drawn
}

func (c *column) measure(cell rich.Text) {
	var plain strings.Builder
	for _, span := range cell {
		plain.WriteString(span.Text)
	}
	for line := range strings.SplitSeq(plain.String(), "\n") {
		c.width = max(c.width, term.Width(line))
		for word := range strings.FieldsSeq(line) {
			c.least = max(c.least, min(term.Width(word), longWord))
		}
	}
}

// narrow takes from the widest columns until all fit the room, and reports whether they do.
func narrow(columns []column, room int) bool {
	over, least := -room, 0
	for i := range columns {
		columns[i].width = min(columns[i].width, max(room, columns[i].least))
		over, least = over+columns[i].width, least+columns[i].least
	}
	if least > room {
		return false
	}
	for ; over > 0; over-- {
		var widest *column
		for i := range columns {
			if c := &columns[i]; c.width > c.least && (widest == nil || c.width > widest.width) {
				widest = c
			}
		}
		widest.width--
	}
	return true
}

// grid rules every row off only if some row takes several lines.
func (d *document) grid(t table, settled int) {
	columns, widths := t.columns, make([]int, len(t.columns))
	for i, c := range columns {
		widths[i] = c.width
	}
	rule := func(left, between, right string) string {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = strings.Repeat("─", c.width+2)
		}
		return d.paint(theme.MarkdownRule, left+strings.Join(parts, between)+right)
	}
	drawn := t.drawRows(widths, settled, func(row int) []string { return d.gridRow(t.rows[row], columns) })
	tall := slices.ContainsFunc(drawn[1:], func(lines []string) bool { return len(lines) > 1 })
	between := rule("├", "┼", "┤")
	d.out = append(d.out, rule("╭", "┬", "╮"))
	for i, lines := range drawn {
		if i == 1 || i > 1 && tall {
			d.out = append(d.out, between)
		}
		d.out = append(d.out, lines...)
	}
	d.out = append(d.out, rule("╰", "┴", "╯"))
}

func (d *document) gridRow(row []rich.Text, columns []column) []string {
	cells, height := make([][]rich.Text, len(columns)), 1
	for i, cell := range row {
		cells[i] = cell.Wrap(columns[i].width)
		height = max(height, len(cells[i]))
	}
	bar, lines := d.paint(theme.MarkdownRule, "│"), make([]string, height)
	for y := range lines {
		var line strings.Builder
		for i, c := range columns {
			var text rich.Text
			if y < len(cells[i]) {
				text = cells[i][y]
			}
			spare, left := c.width-text.Width(), 0
			switch c.align {
			case east.AlignRight:
				left = spare
			case east.AlignCenter:
				left = spare / 2
			}
			line.WriteString(bar + term.Spaces(left+1) + text.Line(d.theme) + term.Spaces(spare-left+1))
		}
		lines[y] = term.Truncate(line.String()+bar, d.width)
	}
	return lines
}

func (d *document) records(t table, settled int, in area) {
	heads, rule := t.rows[0], d.paint(theme.MarkdownRule, strings.Repeat("─", in.width))
	if len(t.rows) == 1 {
		t.rows = [][]rich.Text{heads, make([]rich.Text, len(heads))}
	}
	drawn := t.drawRows(nil, settled, func(row int) (lines []string) {
		for i, cell := range t.rows[row] {
			field := slices.Clone(heads[i])
			if len(field) > 0 {
				field = field.Add(": ", in.text)
			}
			for _, line := range d.lines(append(field, cell...).Wrap(in.width)) {
				lines = append(lines, term.Truncate(line, d.width))
			}
		}
		return lines
	})
	for _, lines := range drawn[1:] {
		d.out = append(append(d.out, rule), lines...)
	}
	d.out = append(d.out, rule)
}
