package markdown

import (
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

// table draws a grid, or, where its words would not fit one, each row as a record.
func (d *document) table(table *east.Table, in area) {
	var rows [][]rich.Text
	var columns []column
	_ = ast.Walk(table, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		cell, ok := node.(*east.TableCell)
		if !ok || !entering {
			return ast.WalkContinue, nil
		}
		if cell.PreviousSibling() == nil {
			rows = append(rows, nil)
		}
		style, row := in.text, &rows[len(rows)-1]
		if len(rows) == 1 {
			style.Bold, columns = true, append(columns, column{align: cell.Alignment, width: 1, least: 1})
		}
		text := d.inline(nil, strings.ReplaceAll(d.textOf(cell), `\|`, "|"), style)
		columns[len(*row)].measure(text)
		*row = append(*row, text)
		return ast.WalkSkipChildren, nil
	})
	if narrow(columns, in.width-3*len(columns)-1) {
		d.grid(rows, columns)
	} else {
		d.records(rows, in)
	}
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
func (d *document) grid(rows [][]rich.Text, columns []column) {
	rule := func(left, between, right string) string {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = strings.Repeat("─", c.width+2)
		}
		return d.paint(theme.MarkdownRule, left+strings.Join(parts, between)+right)
	}
	drawn := make([][]string, len(rows))
	for i, row := range rows {
		drawn[i] = d.gridRow(row, columns)
	}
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
		lines[y] = line.String() + bar
	}
	return lines
}

func (d *document) records(rows [][]rich.Text, in area) {
	heads, rule := rows[0], d.paint(theme.MarkdownRule, strings.Repeat("─", in.width))
	if len(rows) == 1 {
		rows = append(rows, make([]rich.Text, len(heads)))
	}
	for _, row := range rows[1:] {
		d.out = append(d.out, rule)
		for i, cell := range row {
			field := slices.Clone(heads[i])
			if len(field) > 0 {
				field = field.Add(": ", in.text)
			}
			d.out = append(d.out, d.lines(append(field, cell...).Wrap(in.width))...)
		}
	}
	d.out = append(d.out, rule)
}
