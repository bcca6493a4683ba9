package lsp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"archimedes/internal/sys/jsonx"
)

// maxTries bounds the uses of a name that are asked about. The first may be in comments.
const maxTries = 12

// query is a call of the tool. Its path is real, or "". Its line counts from 1, or is 0.
type query struct {
	action, symbol, path string
	line                 int
}

// symbol is any of the protocol's three kinds.
type symbol struct {
	Name, ContainerName string
	Kind                int
	Location            location
	SelectionRange      *span
	Children            []symbol
}

func (q query) answer(ctx context.Context, files *documents) (found []Place, err error) {
	if q.path != "" {
		if err := files.load(q.path); err != nil {
			return nil, err
		}
		if q.action == "references" {
			files.openUsers(q.path, func(string) bool { return false })
		}
	} else {
		files.openMentions(q.name())
	}
	files.feed.settle(ctx, files.canPull)
	switch {
	case q.path != "" && q.action == "symbols":
		return q.outline(ctx, files)
	case q.path != "":
		return q.locate(ctx, files)
	}
	declared, err := q.search(ctx, files)
	if err != nil || q.action == "symbols" {
		return declared, err
	}
	for _, place := range declared[:min(len(declared), maxTries)] {
		q.path, q.line = place.Path, place.Line
		if files.load(q.path) == nil {
			places, _ := q.locate(ctx, files) // the others may do
			found = append(found, places...)
		}
	}
	return sorted(found), nil
}

// name is the last part of a symbol such as Server.start or geometry::area.
func (q query) name() string { return lastWord(q.symbol) }

func lastWord(text string) string {
	text, _, _ = strings.Cut(strings.TrimPrefix(text, "("), "(")
	words := strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
	if len(words) == 0 {
		return text
	}
	return words[len(words)-1]
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$'
}

// findWord returns the offsets at which a line has a whole word.
func findWord(line, word string) (offsets []int) {
	for from := 0; word != ""; {
		at := strings.Index(line[from:], word)
		if at < 0 {
			break
		}
		at += from
		from = at + len(word)
		before, _ := utf8.DecodeLastRuneInString(line[:at])
		after, _ := utf8.DecodeRuneInString(line[from:])
		if !isWordRune(before) && !isWordRune(after) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}

// uses returns where a text has the symbol's name, the nearest to the line first. A model's line is often off by some.
func (q query) uses(text string) []position {
	var qualified, plain []position
	for number, line := range strings.Split(text, "\n") {
		for _, at := range findWord(line, q.name()) {
			use := position{Line: number, Character: len(utf16.Encode([]rune(line[:at])))}
			if strings.HasSuffix(line[:at+len(q.name())], q.symbol) {
				qualified = append(qualified, use)
			} else {
				plain = append(plain, use)
			}
		}
	}
	all := slices.Concat(qualified, plain)
	if q.line > 0 {
		distance := func(p position) int { return max(p.Line+1-q.line, q.line-p.Line-1) }
		slices.SortStableFunc(all, func(a, b position) int { return distance(a) - distance(b) })
	}
	return all
}

// locate returns the definitions or the references of the symbol in an open file.
func (q query) locate(ctx context.Context, files *documents) (found []Place, err error) {
	if q.line == 0 && q.symbol != q.name() {
		if declared, _ := q.outline(ctx, files); len(declared) > 0 { // a method is declared without its type's name
			q.line = declared[0].Line
		}
	}
	uses := q.uses(files.open[q.path].text)
	if len(uses) == 0 {
		return nil, fmt.Errorf("%s does not appear in %s", q.name(), filepath.Base(q.path))
	}
	for _, use := range uses[:min(len(uses), maxTries)] {
		params := object{"textDocument": documentID(q.path), "position": use}
		if q.action == "references" {
			params["context"] = object{"includeDeclaration": true}
		}
		var answer jsonx.Value
		err = files.call(ctx, "textDocument/"+q.action, params, &answer)
		var locations []location
		if jsonx.Unmarshal(answer, &locations) != nil {
			locations = make([]location, 1)
			_ = jsonx.Unmarshal(answer, &locations[0]) // anything else has no file
		}
		for _, l := range locations {
			if path := pathOf(l.URI); path != "" {
				found = append(found, Place{Path: path, Line: l.Range.Start.Line + 1})
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return sorted(found), err
}

func sorted(places []Place) []Place {
	slices.SortFunc(places, func(a, b Place) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return slices.Compact(places)
}

// outline lists the symbols of a file, or those of them that the query names.
func (q query) outline(ctx context.Context, files *documents) (found []Place, err error) {
	var top []symbol
	err = files.call(ctx, "textDocument/documentSymbol", object{"textDocument": documentID(q.path)}, &top)
	var add func(symbols []symbol, container string)
	add = func(symbols []symbol, container string) {
		for _, s := range symbols {
			s.ContainerName = cmp.Or(s.ContainerName, container)
			if q.symbol == "" || q.fits(s) {
				line := cmp.Or(s.SelectionRange, &s.Location.Range).Start.Line
				found = append(found, Place{Path: q.path, Line: line + 1, Text: s.String()})
			}
			if !slices.Contains([]string{"function", "method", "constructor"}, s.kind()) { // those have only locals
				add(s.Children, s.Name)
			}
		}
	}
	add(top, "")
	return sorted(found), err
}

// search finds declarations in the whole project. Servers match loosely, and some include the libraries.
func (q query) search(ctx context.Context, files *documents) (found []Place, err error) {
	var symbols []symbol
	err = files.call(ctx, "workspace/symbol", object{"query": q.name()}, &symbols)
	for _, s := range symbols {
		path := pathOf(s.Location.URI)
		if q.fits(s) && within(files.root, path) {
			found = append(found, Place{Path: path, Line: s.Location.Range.Start.Line + 1, Text: s.String()})
		}
	}
	return sorted(found), err
}

// fits wants the whole name, unless the query is for symbols.
func (q query) fits(s symbol) bool {
	name := lastWord(s.Name)
	if q.action == "symbols" {
		return strings.Contains(strings.ToLower(name), strings.ToLower(q.name()))
	}
	owner := lastWord(strings.TrimSuffix(q.symbol, q.name()))
	return name == q.name() && (owner == "" || len(findWord(s.ContainerName+" "+s.Name, owner)) > 0)
}

func (s symbol) kind() string {
	const kinds = "symbol file module namespace package class method property field constructor enum interface " +
		"function variable constant string number boolean array object key null member struct event operator type"
	names := strings.Fields(kinds)
	if s.Kind < 0 || s.Kind >= len(names) {
		return names[0]
	}
	return names[s.Kind]
}

func (s symbol) String() string {
	if s.ContainerName == "" {
		return s.kind() + " " + s.Name
	}
	return s.kind() + " " + s.Name + " in " + s.ContainerName
}
