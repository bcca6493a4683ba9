package markdown

import (
	"math"
	"strings"

	"github.com/yuin/goldmark/v2/ast"

	"archimedes/internal/term"
	"archimedes/internal/term/highlight"
	"archimedes/internal/term/theme"
)

// codeBlock puts rules above and below the code and nothing beside it, so that a selection copies only code.
func (d *document) codeBlock(block *ast.CodeBlock, in area) {
	segments := block.Value.Segments()
	lines, finished := make([]string, len(segments)), 0
	for i, segment := range segments {
		lines[i] = strings.TrimRight(term.Clean(string(segment.Bytes(d.source))), " \n")
		if segment.Start < d.finished {
			finished++
		}
	}
	name, _ := block.Language(d.source)
	name = term.OneLine(name)
	language, drawn := highlight.Language{}, 0
	if name != "" {
		language = highlight.Named(name[:strings.IndexAny(name+":", ":,{")])
	}

	// Indentation that all lines share so far may be ended by the next one.
	settles := isOutermost(block) && block.CodeBlockKind == ast.CodeBlockKindFenced
	if block == d.first {
		drawn = d.from.count
	} else {
		d.out = append(d.out, d.codeRule(name, in.width))
		if d.style.Unindent {
			settles = settles && sharedIndent(lines[:finished]) == 0
			unindent(lines)
		}
	}

	for done := 0; done < len(lines); {
		if settles && done > 0 && done < finished {
			fence, _, _ := strings.Cut(string(d.source[d.startOf(block):d.lineStart(segments[0].Start)]), "\n")
			inside := checkpoint{inside: true, opener: fence + "\n", count: drawn + done}
			d.settle(d.lineStart(segments[done].Start), inside)
		}
		if drawn+done >= highlight.MaxLines {
			language = highlight.Language{}
		}
		n := highlight.PieceLength(lines[done:])
		for _, line := range d.code.Piece(language, lines[done:done+n]) {
			d.out = append(d.out, d.lines(line.Break(in.width))...)
		}
		done += n
	}
	d.out = append(d.out, d.codeRule("", in.width))
}

func (d *document) codeRule(name string, width int) string {
	rule := func(n int) string { return d.paint(theme.MarkdownCodeBlockBorder, strings.Repeat("─", n)) }
	if name == "" || width < 8 {
		return rule(width)
	}
	name = term.Truncate(name, width-5)
	return rule(2) + " " + d.paint(theme.Dim, name) + " " + rule(width-4-term.Width(name))
}

func sharedIndent(lines []string) int {
	shared := math.MaxInt
	for _, line := range lines {
		if line != "" {
			shared = min(shared, len(line)-len(strings.TrimLeft(line, " ")))
		}
	}
	return shared
}

func unindent(lines []string) {
	shared := sharedIndent(lines)
	for i, line := range lines {
		lines[i] = line[min(shared, len(line)):]
	}
}
