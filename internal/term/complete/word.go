package complete

import (
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// word is the path that is being typed before the caret.
type word struct {
	// size is its bytes in the draft, with the @ and the quotes.
	size int
	path string
	// mention says that it starts with @.
	mention, quoted bool
}

// WantsFiles reports whether an @file is being typed. The @ of an address or of package@version is none.
func WantsFiles(before string) bool { return lastWord(before).mention }

func lastWord(before string) word {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	start := len(strings.TrimRightFunc(line, func(r rune) bool { return !separates(r) }))
	w := word{path: line[start:]}
	if quote := strings.LastIndexByte(line, '"'); strings.Count(line, `"`)%2 == 1 {
		lead := strings.TrimSuffix(line[:quote], "@")
		previous, _ := utf8.DecodeLastRuneInString(lead)
		// An @ further on is a mention within quoted prose.
		if (lead == "" || separates(previous)) && !strings.HasPrefix(w.path, "@") {
			start, w.path, w.quoted = len(lead), line[quote+1:], true
		}
	}
	w.size, w.mention = len(line)-start, strings.HasPrefix(line[start:], "@")
	if w.mention && !w.quoted {
		w.path = w.path[1:]
	}
	w.path = filepath.ToSlash(w.path)
	return w
}

// separates reports whether a character cannot be part of a path without quotes.
func separates(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`=(，。：；（", r)
}

// item completes the word to a path, which ends with a slash if it is a directory's. Such a one stays open, without
// its closing quote and the space after it, so that completion can go on inside.
func (w word) item(path string) Item {
	lead, end := "", " "
	if w.quoted || strings.ContainsFunc(path, separates) {
		lead, end = `"`, `" `
	}
	if w.mention {
		lead = "@" + lead
	}
	if strings.HasSuffix(path, "/") {
		end = ""
	}
	dir, name := split(path)
	return Item{Label: name, Detail: dir, Insert: lead + path + end}
}

// split leaves a directory's own slash on its name.
func split(path string) (dir, name string) {
	at := strings.LastIndexByte(strings.TrimSuffix(path, "/"), '/') + 1
	return path[:at], path[at:]
}

// Continues reports whether an item has what was typed at the start of a word, and not just its letters somewhere.
func (o Offer) Continues(before string, item int) bool {
	typed := strings.TrimLeft(before[len(before)-min(o.Replace, len(before)):], `@"`)
	insert := o.Items[item].Insert
	previous := ' '
	for at, r := range insert {
		startsWord := !unicode.IsLetter(previous) || !unicode.IsLetter(r) || !unicode.IsLower(r)
		if startsWord && strings.HasPrefix(strings.ToLower(insert[at:]), strings.ToLower(typed)) {
			return true
		}
		previous = r
	}
	return false
}
