package webfetch

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"archimedes/internal/sys/tasks"
)

// Each of these could make Markdown many times the size of its page.
const (
	maxIndents    = 8
	maxSpan       = 20
	maxTableCells = 100_000
	maxLinkBytes  = 5 << 20
)

const maxTitleRunes = 200

// fromHTML converts a page that came from address.
func fromHTML(ctx context.Context, page string, address *url.URL) (document, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the page took over %s to convert", patience))
	defer cancel()
	doc, err := tasks.Await(ctx, func() (document, error) { return convert(ctx, page, address) })
	if ctx.Err() != nil {
		return doc, context.Cause(ctx)
	}
	return doc, err
}

func convert(ctx context.Context, page string, address *url.URL) (doc document, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			doc, err = document{text: bareText(page)}, nil
		}
	}()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil { // it is nested too deeply
		return document{text: bareText(page)}, nil
	}
	plain := *address
	plain.User = nil
	t := &trimmer{base: &plain}
	t.trim(root, 0)
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false), commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithHeaderPromotion(true),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
		),
	))
	c.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess // nobody waits for the rest
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	// The converter writes these two as entities, which is for a browser's sake.
	c.Register.TextTransformer(func(_ converter.Context, text string) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, "&lt;", "<"), "&gt;", ">")
	}, converter.PriorityLate)
	text, err := c.ConvertNode(root)
	return document{title: t.title, text: string(text)}, err
}

// trimmer takes out of a page what is no text, and what would blow its Markdown up. It makes the links absolute.
type trimmer struct {
	base             *url.URL
	title            string
	linkBytes, cells int
}

func (t *trimmer) trim(parent *html.Node, indents int) {
	for _, node := range dom.AllChildElements(parent) {
		below := indents
		switch node.Data {
		case "svg", "template", "script", "style", "select":
			parent.RemoveChild(node)
			continue
		case "title":
			t.title = fmt.Sprintf("%.*s", maxTitleRunes, strings.Join(strings.Fields(dom.CollectText(node)), " "))
		case "base":
			if moved, err := t.base.Parse(dom.GetAttributeOr(node, "href", "")); err == nil {
				t.base = moved
			}
		case "table":
			t.cells += cellsOf(node)
			if t.cells > maxTableCells {
				node.Data = "div"
			}
		case "td", "th": // their words stay apart where the table is not drawn as one
			node.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		case "ul", "ol", "blockquote":
			below++
			if below > maxIndents {
				node.Data = "div"
			}
		}
		for i := range node.Attr {
			t.mend(&node.Attr[i])
		}
		t.trim(node, below)
	}
}

func (t *trimmer) mend(attribute *html.Attribute) {
	switch attribute.Key {
	case "colspan", "rowspan":
		attribute.Val = strconv.Itoa(span(attribute.Val))
	case "href", "src":
		link, err := t.base.Parse(strings.TrimSpace(attribute.Val))
		switch {
		case err != nil || t.linkBytes > maxLinkBytes:
		case slices.Contains([]string{"data", "javascript"}, link.Scheme):
			attribute.Val = ""
		default:
			attribute.Val = link.String()
			t.linkBytes += len(attribute.Val)
		}
	}
}

func span(written string) int {
	n, _ := strconv.Atoi(written)
	return min(max(n, 1), maxSpan)
}

// cellsOf counts a table's cells as Markdown has them, where each row is as wide as the widest.
func cellsOf(table *html.Node) int {
	rows, widest := 0, 0
	for row := range table.Descendants() {
		if row.Type != html.ElementNode || row.Data != "tr" {
			continue
		}
		width := 0
		for _, cell := range dom.AllChildElements(row) {
			width += span(dom.GetAttributeOr(cell, "colspan", "")) * span(dom.GetAttributeOr(cell, "rowspan", ""))
		}
		rows++
		widest = max(widest, width)
	}
	return rows * widest
}

// bareText returns the words of a page that cannot be converted.
func bareText(page string) string {
	var text strings.Builder
	tokens, tag := html.NewTokenizer(strings.NewReader(page)), ""
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		words := strings.TrimSpace(token.Data)
		if token.Type == html.TextToken && words != "" && tag != "script" && tag != "style" {
			text.WriteString(words + "\n")
		}
		tag = ""
		if token.Type == html.StartTagToken {
			tag = token.Data
		}
	}
	return text.String()
}
