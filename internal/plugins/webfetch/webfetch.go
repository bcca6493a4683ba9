// Package webfetch lets the model read a page of the web.
package webfetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

const (
	toolName = "web_fetch"
	// pageBytes is the most text in one result.
	pageBytes = 40 << 10
)

var details = plugin.Details[Details]{Tool: toolName}

// Details describe what a call returned.
type Details struct {
	// URL is where the redirects led.
	URL   string `json:"url"`
	Title string `json:"title,omitzero"`
	Page  int    `json:"page"`
	Pages int    `json:"pages"`
	Lines int    `json:"lines"`
}

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:           "web-fetch",
		Key:          "webFetch",
		Description:  "Lets the model read web pages",
		Declares:     []plugin.Declaration{details},
		Capabilities: plugin.Capabilities{ToolKinds: map[string]plugin.ToolKind{toolName: plugin.KindFetch}},
		Setup: func(_ context.Context, host plugin.Host) error {
			host.AddTool(tool.Define(tool.Tool{
				Tool:    llm.Tool{Name: toolName, Description: "Read a web page as Markdown."},
				Aliases: []string{"WebFetch", "webfetch"},
				Effect:  tool.Reads,
			}, (&reader{host: host}).read))
			return nil
		},
		View: startView,
	}
}

type arguments struct {
	URL  string `json:"url" alias:"uri,link"`
	Page int    `json:"page,omitzero"`
}

// reader is the tool in one agent.
type reader struct {
	host plugin.Host
	// last is the latest document with several pages, so that they all come from one version of it.
	last atomic.Pointer[paged]
}

type paged struct {
	document
	asked string
	pages []string
}

func (r *reader) read(ctx context.Context, _ tool.Call, args arguments) (tool.Result, error) {
	number := max(args.Page, 1)
	doc := r.last.Load()
	if doc == nil || doc.asked != args.URL || number == 1 {
		var err error
		doc, err = r.load(ctx, args.URL)
		if err != nil {
			return tool.Result{}, err
		}
	}
	if number > len(doc.pages) {
		return tool.Result{}, fmt.Errorf("there is no page %d: the last is %d", number, len(doc.pages))
	}
	page := doc.pages[number-1]
	result := tool.Text(doc.heading(number) + page + doc.footing(number))
	result.Details = details.Encode(Details{
		URL: doc.url, Title: doc.title, Page: number, Pages: len(doc.pages), Lines: strings.Count(page, "\n") + 1,
	})
	return result, nil
}

func (r *reader) load(ctx context.Context, address string) (*paged, error) {
	target, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	f := fetcher{env: r.host.Shell("").Env, permit: r.permit, lookUp: net.DefaultResolver.LookupNetIP}
	got, err := f.get(ctx, target)
	if err != nil {
		return nil, err
	}
	doc, err := got.document(ctx)
	if err != nil {
		return nil, err
	}
	loaded := &paged{document: doc, asked: address, pages: paginate(r.host.Secrets().Mask(doc.text), pageBytes)}
	if len(loaded.pages) > 1 {
		r.last.Store(loaded)
	}
	return loaded, nil
}

// permit has the gate judge a visit, if there is a gate.
func (r *reader) permit(ctx context.Context, visit plugin.Visit) error {
	visit.Agent, visit.Tool = r.host.Info().Agent, toolName
	advice := plugin.MayVisit.Ask(ctx, r.host.Bus(), visit)
	switch {
	case advice.Verdict == plugin.Deny:
		return errors.New(advice.Reason)
	case advice.Verdict != plugin.Allow && plugin.GateMode.Ask(ctx, r.host.Bus(), plugin.None{}) != "":
		return errors.New("not run: the permission gate gave no answer")
	}
	return nil
}

func (p *paged) heading(page int) (lines string) {
	if asked, _ := parseURL(p.asked); asked.Redacted() != p.url {
		lines = "Redirected to: " + p.url + "\n"
	}
	if p.title != "" && page == 1 {
		lines += "Title: " + p.title + "\n"
	}
	if lines != "" {
		lines += "\n"
	}
	return lines
}

func (p *paged) footing(page int) string {
	switch {
	case page < len(p.pages):
		return fmt.Sprintf("\n\n[Page %d of %d. Call again with page %d for more.]", page, len(p.pages), page+1)
	case p.cut:
		return "\n\n[The document goes on, but is too large to read further.]"
	case strings.TrimSpace(p.text) == "":
		return "[There is no text. A page that scripts build cannot be read.]"
	}
	return ""
}

// parseURL takes an address without a scheme as a browser would.
func parseURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if bare, err := url.Parse("//" + address); err == nil && !strings.HasSuffix(bare.Host, ":") && bare.User == nil {
		address = "https://" + address
		if looksLocal(bare.Hostname()) {
			address = "http:" + strings.TrimPrefix(address, "https:")
		}
	}
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return target, checkScheme(target)
}

func checkScheme(target *url.URL) error {
	if target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return fmt.Errorf("%.200q is no http or https URL", target.Redacted())
	}
	return nil
}

// paginate cuts after a line, unless that would leave a page half empty. There is always one page.
func paginate(text string, size int) (pages []string) {
	for len(text) > size {
		end := strings.LastIndexByte(text[:size], '\n') + 1
		if end < size/2 {
			end = size
			for !utf8.RuneStart(text[end]) {
				end--
			}
		}
		pages = append(pages, text[:end])
		text = text[end:]
	}
	return append(pages, text)
}
