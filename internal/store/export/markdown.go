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

// newMarkdown shows HTML in a model's text as text, where the library would leave it out. An image would load from
// elsewhere, so it becomes its caption and address.
func newMarkdown() markdown {
	asText := html.NodeRendererFunc(func(
		w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context,
	) (ast.WalkStatus, error) {
		var out page
		switch node := node.(type) {
		case *ast.HTMLBlock:
			if entering {
				out.printf("<pre>%s</pre>", string(node.Value.Bytes(source)))
			}
		case *ast.RawHTML:
			if entering {
				out.printf("%s", string(node.Value.Bytes(source)))
			}
		case *ast.Image:
			if !entering {
				out.printf(" (image: %s)", node.Destination.Value(source))
			}
		}
		_, err := out.WriteTo(w)
		return ast.WalkContinue, err
	})
	return markdown{
		parser: parser.New(parser.WithExtensions(extension.NewGFMParser())),
		renderer: html.New(html.WithExtensions(extension.NewGFMHTMLRenderer()),
			html.WithNodeRenderer(ast.KindImage, asText),
			html.WithNodeRenderer(ast.KindHTMLBlock, asText), html.WithNodeRenderer(ast.KindRawHTML, asText)),
	}
}

func (m markdown) render(p *page, text string) {
	source := []byte(text)
	_ = m.renderer.Render(p, source, m.parser.Parse(source)) // a buffer takes every write
}
