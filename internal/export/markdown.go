package export

import (
	"io"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
)

type markdown struct {
	parser   parser.Parser
	renderer html.Renderer
}

// newMarkdown shows HTML in a model's text as text, where the library would leave it out.
func newMarkdown() markdown {
	asText := html.NodeRendererFunc(func(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
		var out page
		if block, ok := node.(*ast.HTMLBlock); ok && entering {
			out.printf("<pre>%s</pre>", string(block.Value.Bytes(source)))
		} else if inline, ok := node.(*ast.RawHTML); ok && entering {
			out.printf("%s", string(inline.Value.Bytes(source)))
		}
		_, err := out.WriteTo(w)
		return ast.WalkSkipChildren, err
	})
	return markdown{
		parser: parser.New(parser.WithExtensions(extension.NewGFMParser())),
		renderer: html.New(html.WithExtensions(extension.NewGFMHTMLRenderer()),
			html.WithNodeRenderer(ast.KindHTMLBlock, asText), html.WithNodeRenderer(ast.KindRawHTML, asText)),
	}
}

func (m markdown) render(p *page, text string) {
	source := []byte(text)
	_ = m.renderer.Render(p, source, m.parser.Parse(source)) // a buffer takes every write
}
