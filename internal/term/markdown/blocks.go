package markdown

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"

	"archimedes/internal/term"
	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// minColumns is the width that indentation leaves to text.
const minColumns = 6

func (d *document) block(block ast.Node, in area) {
	switch block := block.(type) {
	case *ast.Paragraph:
		d.paragraph(block, in)
	case *ast.Heading:
		d.heading(block, in)
	case *ast.CodeBlock:
		d.codeBlock(block, in)
	case *ast.List:
		d.list(block, in)
	case *ast.Blockquote:
		d.quote(block, in)
	case *ast.ThematicBreak:
		d.out = append(d.out, d.paint(theme.MarkdownRule, strings.Repeat("─", in.width)))
	case *east.Table:
		d.table(block, in)
	}
}

// alerts are GitHub's, by the first line of their quote.
var alerts = map[string]struct {
	title string
	role  theme.Role
}{
	"[!NOTE]": {"Note", theme.Accent}, "[!TIP]": {"Tip", theme.Success}, "[!IMPORTANT]": {"Important", theme.Accent},
	"[!WARNING]": {"Warning", theme.Warning}, "[!CAUTION]": {"Caution", theme.Error},
}

func (d *document) quote(quote *ast.Blockquote, in area) {
	if first, ok := quote.FirstChild().(*ast.Paragraph); ok && len(first.Source()) > 0 {
		lines := first.Source()
		if alert, ok := alerts[strings.ToUpper(string(bytes.TrimSpace(lines[0].Bytes(d.source))))]; ok {
			bar := d.paint(alert.role, "│") + " "
			title := rich.Text{}.Add(alert.title, rich.Style{Fg: d.fg(alert.role), Bold: true})
			d.out = append(d.out, bar+title.Line(d.theme))
			first.SetSource(lines[1:])
			d.nested(quote, in, bar, bar)
			return
		}
	}
	in.text.Fg = d.fg(theme.MarkdownQuote)
	bar := d.paint(theme.MarkdownQuoteBorder, "│") + " "
	d.nested(quote, in, bar, bar)
}

// nested draws the blocks of a quote or an item, with one prefix on the first line and another on the rest.
func (d *document) nested(parent ast.Node, in area, first, rest string) {
	indent, start := term.Width(first), len(d.out)
	if in.width-indent < minColumns {
		indent, first, rest = 0, "", ""
	}
	in.width -= indent
	for block := range parent.Children() {
		if block != parent.FirstChild() && d.followsBlank(d.startOf(block)) {
			d.out = append(d.out, "")
		}
		d.block(block, in)
	}
	if len(d.out) == start {
		d.out = append(d.out, "")
	}
	for i := start; i < len(d.out); i, first = i+1, rest {
		if d.out[i] == "" {
			first = strings.TrimRight(first, " ")
		}
		d.out[i] = first + d.out[i]
	}
}

// list keeps the blank lines between items as they were written, so that a later one changes nothing above it.
func (d *document) list(list *ast.List, in area) {
	number, bullet := list.Start, []string{"•", "◦", "▪"}[in.lists%3]
	if list == d.first {
		number = d.from.count
	}
	in.lists++
	for item := range list.Children() {
		if item != list.FirstChild() {
			start := d.startOf(item)
			if d.followsBlank(start) {
				d.out = append(d.out, "")
			}
			if isOutermost(list) && start < d.finished {
				d.settle(start, checkpoint{inside: true, count: number})
			}
		}
		marker := d.checkbox(item)
		if list.IsOrdered() {
			marker = d.paint(theme.MarkdownListBullet, strconv.Itoa(number)+".") + " " + marker
		} else if marker == "" {
			marker = d.paint(theme.MarkdownListBullet, bullet) + " "
		}
		d.nested(item, in, marker, term.Spaces(term.Width(marker)))
		number++
	}
}

// checkbox takes the box off the text of a task, and draws it.
func (d *document) checkbox(item ast.Node) string {
	text, ok := item.FirstChild().(*ast.Paragraph)
	if !ok || len(text.Source()) == 0 {
		return ""
	}
	line := &text.Source()[0]
	box := ""
	switch start := d.source[line.Start:min(line.Start+4, line.Stop)]; {
	case string(start) == "[ ] ":
		box = d.paint(theme.Muted, "☐")
	case bytes.EqualFold(start, []byte("[x] ")):
		box = d.paint(theme.Success, "✓")
	default:
		return ""
	}
	line.Start += 4
	return box + " "
}

func (d *document) heading(heading *ast.Heading, in area) {
	in.text.Bold, in.text.Underline = heading.Level != 3 || d.theme.Colorless, heading.Level == 1
	if heading.Level <= 3 {
		in.text.Fg = d.fg(theme.MarkdownHeading)
	}
	var text rich.Text
	if d.theme.Colorless {
		text = text.Add(strings.Repeat("#", heading.Level)+" ", in.text)
	}
	d.out = append(d.out, d.lines(d.inline(text, d.textOf(heading), in.text).Wrap(in.width))...)
}

// textOf returns a block's lines without the marks of the blocks around it.
func (d *document) textOf(block ast.BlockNode) string {
	var text strings.Builder
	for i, line := range block.Source() {
		if i > 0 {
			text.WriteByte('\n')
		}
		text.Write(bytes.TrimRight(line.Bytes(d.source), "\r\n"))
	}
	return text.String()
}
