package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"

	"archimedes/internal/term"
	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// maxURL is what terminals take in a link.
const maxURL = 2000

// phrase turns the inline nodes of one stretch into spans.
type phrase struct {
	*pen
	source []byte
	text   rich.Text
}

// inline appends running text. Its line breaks stay, as they do in a chat.
func (p *pen) inline(text rich.Text, source string, style rich.Style) rich.Text {
	for source != "" {
		n := stretchLength(source)
		part := term.Clean(source[:n])
		source = source[n:]
		words := strings.TrimLeft(part, " \n")
		if gap := part[:len(part)-len(words)]; strings.Contains(gap, "\n") {
			text = text.Add("\n", style)
		} else if gap != "" && len(text) > 0 {
			text = text.Add(" ", style)
		}
		ph := phrase{p, []byte(words), text}
		for paragraph := range inlineParser().Parse(ph.source).Children() {
			if paragraph.PreviousSibling() != nil {
				ph.add("\n", style) // a line of nothing but controls
			}
			ph.children(paragraph, style)
		}
		text = ph.text
	}
	return text
}

// add cleans once more, since an entity can spell a control.
func (p *phrase) add(text string, style rich.Style) { p.text = p.text.Add(term.Clean(text), style) }

func (p *phrase) children(parent ast.Node, style rich.Style) {
	// The parser cuts plain text at every space, and joining spans one by one would copy it each time.
	var plain strings.Builder
	for node := range parent.Children() {
		if text, ok := node.(*ast.Text); ok {
			plain.WriteString(text.Value.Value(p.source))
			if text.SoftLineBreak() || text.HardLineBreak() {
				plain.WriteByte('\n')
			}
			continue
		}
		p.add(raiseFootnotes(plain.String()), style)
		plain.Reset()
		p.node(node, style)
	}
	p.add(raiseFootnotes(plain.String()), style)
}

// footnote is a numbered note's mark, at the start of the note or where it is cited. A named one stays as it is
// written: until its note has come, nothing tells [^abc] from a regular expression.
var footnote = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[\^[1-9]\d*\]:|\[\^[1-9]\d*\]`)
})

func raiseFootnotes(text string) string {
	if !strings.Contains(text, "[^") {
		return text
	}
	return footnote().ReplaceAllStringFunc(text, func(mark string) string {
		raised := []rune(strings.Trim(mark, "[^]:"))
		for i, digit := range raised {
			raised[i] = []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")[digit-'0']
		}
		return "⁽" + string(raised) + "⁾"
	})
}

func (p *phrase) node(node ast.Node, style rich.Style) {
	switch node := node.(type) {
	case *ast.Emphasis:
		style.Italic = !p.style.Italic
		p.children(node, style)
	case *ast.Strong:
		style.Bold = true
		p.children(node, style)
	case *east.Strikethrough:
		style.Strike = true
		p.children(node, style)
	case *ast.CodeSpan:
		code := node.Value.Value(p.source)
		style.Fg = p.fg(theme.MarkdownCode)
		if p.theme.Colorless {
			code = "`" + code + "`"
		}
		p.add(code, style)
	case *ast.RawHTML:
		html := node.Value.Str(p.source)
		if slices.Contains([]string{"<br>", "<br/>", "<br />"}, strings.ToLower(html)) {
			html = "\n" // the only way to break a line in a table
		}
		p.add(html, style)
	case *ast.AutoLink:
		p.add(node.Label.Value(p.source), p.linked(node.Destination.Value(p.source), style))
	case *ast.Link:
		p.link(node, node.Destination.Value(p.source), style)
	case *ast.Image:
		p.add("▣ ", p.linked("", style))
		p.link(node, node.Destination.Value(p.source), style)
	}
}

// link shows the address too, unless the text is the address or leads to it.
func (p *phrase) link(node ast.Node, address string, style rich.Style) {
	label, linked := phrase{pen: p.pen, source: p.source}, p.linked(address, style)
	label.children(node, linked)
	if len(label.text) == 0 {
		label.add(address, linked)
	}
	var shown strings.Builder
	for _, span := range label.text {
		p.text = p.text.Add(span.Text, span.Style)
		shown.WriteString(span.Text)
	}
	if linked.URL == "" && address != "" && shown.String() != strings.TrimPrefix(address, "mailto:") {
		style.Fg = p.fg(theme.MarkdownLinkURL)
		p.add(" ("+term.OneLine(address)+")", style)
	}
}

// linked returns the style of a link. It leads only to the web or to mail: other schemes start programs.
func (p *phrase) linked(address string, style rich.Style) rich.Style {
	style.Fg, style.URL = p.fg(theme.MarkdownLink), ""
	scheme, _, hasScheme := strings.Cut(strings.ToLower(address), ":")
	if !p.theme.Links || !hasScheme || !slices.Contains([]string{"http", "https", "mailto"}, scheme) {
		return style
	}
	var url []byte
	for _, c := range []byte(address) {
		if c <= ' ' || c > '~' {
			url = fmt.Appendf(url, "%%%02X", c)
		} else {
			url = append(url, c)
		}
	}
	if len(url) <= maxURL {
		style.URL, style.Underline = string(url), true
	}
	return style
}
