// Package export writes a session as one HTML page that needs no script and no network.
package export

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/internal/term"
	"archimedes/llm"
)

//go:embed page.css
var styles string

// DefaultName is the page's file name where the user gives none.
func DefaultName(s *session.Session) string {
	if s.Path() != "" {
		return "archimedes-session-" + strings.TrimSuffix(filepath.Base(s.Path()), ".jsonl") + ".html"
	}
	return "archimedes-session-" + filepath.Base(s.Header().ID) + ".html"
}

func check(items []session.Item, path string) error {
	if len(items) == 0 {
		return errors.New("there is nothing to export: the session has no message yet")
	}
	if _, err := session.ReadHeader(path); err == nil {
		return fmt.Errorf("%s is a session, and is not overwritten", path)
	}
	return nil
}

// HTML writes the active branch to path, with the other branches folded away where they part from it.
func HTML(s *session.Session, path string) error {
	items := session.Items(s.Entries())
	if err := check(items, path); err != nil {
		return err
	}
	p := &page{markdown: newMarkdown(), active: map[*session.Entry]bool{}, eventful: map[*session.Entry]bool{}}
	for _, entry := range session.Branch(s.Leaf()) {
		p.active[entry] = true
	}
	for _, item := range items {
		for entry := item.Entry; entry != nil && !p.eventful[entry]; entry = entry.Parent() {
			p.eventful[entry] = true
		}
	}
	p.head(s)
	p.branches(s.Tree())
	p.printf("</main>\n</body>\n</html>\n")
	return safefile.Write(path, p.Bytes(), safefile.Options{Mode: 0o600})
}

type page struct {
	bytes.Buffer
	markdown markdown
	// active entries lead to the leaf, and eventful ones to a message.
	active, eventful map[*session.Entry]bool
	// waiting are the calls of the last reply that are not shown yet. A call is shown with its result.
	waiting llm.Content
}

// printf escapes every argument, so nothing from a session can become markup.
func (p *page) printf(format string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(term.Plain(text))
	}
	fmt.Fprintf(p, format, escaped...)
}

func (p *page) head(s *session.Session) {
	var usage llm.Usage
	for _, entry := range s.Entries() {
		usage.Add(entry.Usage)
		if entry.Message != nil {
			usage.Add(entry.Message.Usage)
		}
	}
	title, header := cmp.Or(s.Name(), "Session"), s.Header()
	day, _, _ := strings.Cut(header.Timestamp, "T")
	p.printf(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<meta name="referrer" content="no-referrer">
<title>%s</title>
<style>`, title)
	p.WriteString(styles)
	p.printf("</style>\n</head>\n<body>\n<header><h1>%s</h1><p>", title)
	facts := []string{day, header.WorkDir, s.Choice().ModelID}
	if usage.Tokens() > 0 {
		facts = append(facts, thousands(usage.Tokens())+" tokens")
	}
	if usage.Cost.Total > 0 {
		facts = append(facts, fmt.Sprintf("$%.2f", max(usage.Cost.Total, 0.01)))
	}
	for _, fact := range facts {
		if fact != "" {
			p.printf("<span>%s</span> ", fact)
		}
	}
	p.printf("</p></header>\n<main>\n")
}

func thousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// branches follows the active child, or else the newest, and folds its siblings away.
func (p *page) branches(nodes []*session.Node) {
	for len(nodes) > 0 {
		main := nodes[len(nodes)-1]
		if at := slices.IndexFunc(nodes, func(node *session.Node) bool { return p.active[node.Entry] }); at >= 0 {
			main = nodes[at]
		}
		for _, node := range nodes {
			if node != main && p.eventful[node.Entry] {
				waiting := p.waiting // the branch may have results of its own for them
				p.waiting = slices.Clone(waiting)
				p.printf(`<details class="branch"><summary>Another branch</summary>` + "\n")
				p.branches([]*session.Node{node})
				p.printf("</details>\n")
				p.waiting = waiting
			}
		}
		if main.Label != "" {
			p.printf(`<p class="label">%s</p>`+"\n", main.Label)
		}
		if message := main.Entry.AsMessage(); message != nil {
			p.message(message)
		}
		nodes = main.Children
	}
	p.unanswered()
}
