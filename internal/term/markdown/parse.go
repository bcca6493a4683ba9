package markdown

import (
	"bytes"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

const (
	// maxDepth bounds the nesting of lists and quotes, a list counting twice. Deeper markers are text.
	maxDepth = 24
	// maxColumns bounds a table, whose short rows the parser fills up with cells.
	maxColumns = 100
)

// blockParser leaves the text of paragraphs and cells for inlineParser, which is given a long one in stretches.
// HTML blocks and link definitions are ordinary text: a definition would change lines that are long drawn.
var blockParser = sync.OnceValue(func() parser.Parser {
	tables := parser.WithExtensions(extension.NewTableParser())
	return parser.New(parser.WithDefaultParsers(false), tables, parser.WithParagraphTransformers(
		util.Prioritized[parser.ParagraphTransformer](tableGuard{}, 100),
	), parser.WithBlockParsers(
		util.Prioritized[parser.BlockParser](guarded{parser.NewSetextHeadingParser(), underlinesTitle}, 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized[parser.BlockParser](guarded{parser.NewListParser(), isShallow}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized[parser.BlockParser](guarded{parser.NewBlockquoteParser(), isShallow}, 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
})

var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithExtensions(extension.NewLinkifyParser()),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
			util.Prioritized(parser.NewEmphasisParser(parser.WithParseDelimiterFunc(parseDelimiter)), 500),
			util.Prioritized[parser.InlineParser](strikes{}, 500),
		))
})

// guarded opens its kind of block only where allowed.
type guarded struct {
	parser.BlockParser
	allowed func(parent ast.Node, reader text.Reader) bool
}

func (g guarded) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if !g.allowed(parent, reader) {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, reader, pc)
}

func isShallow(parent ast.Node, _ text.Reader) bool {
	depth := 0
	for ; parent != nil; parent = parent.Parent() {
		depth++
	}
	return depth <= maxDepth
}

// underlinesTitle refuses a lone dash, which in a stream is a list about to start, and too long a paragraph.
func underlinesTitle(parent ast.Node, reader text.Reader) bool {
	line, at := reader.PeekLine()
	above, ok := parent.LastChild().(*ast.Paragraph)
	return ok && len(bytes.TrimSpace(line)) > 1 && at.Start-position(above) < stretch
}

// tableGuard sees each paragraph before it is searched for a table.
type tableGuard struct{}

func (tableGuard) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines := reader.Source(), paragraph.Source()
	for i, segment := range lines {
		line := segment.Bytes(source)
		if len(bytes.Trim(line, "-|: \t\r\n")) > 0 {
			continue
		}
		switch pipes := bytes.Count(line, []byte("|")); {
		case pipes == 0:
			// A dash passes for the second line of a table only while it has white space beside it.
			lines[i] = segment.TrimLeftSpace(source).TrimRightSpace(source)
		case pipes > maxColumns+1:
			// The search ends when a paragraph is replaced.
			same := ast.NewParagraph()
			same.SetSource(lines)
			paragraph.Parent().ReplaceChild(paragraph, same)
			return
		}
	}
}
