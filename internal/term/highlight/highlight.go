// Package highlight colours source code. A language's rules are read and compiled when it is first used.
package highlight

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"archimedes/internal/term/rich"
)

const (
	// MaxLines is how much of a block is coloured. Lexing takes about a millisecond for ten lines.
	MaxLines = 2000
	// maxLineBytes leaves minified code plain.
	maxLineBytes = 1000
	// patience is how long one piece may take.
	patience = 500 * time.Millisecond
)

// Language is a kind of code. The zero value is plain text.
type Language struct{ lexer chroma.Lexer }

func languageOf(lexer chroma.Lexer) Language {
	switch lexer.Config().Name {
	case "JSON":
		return Language{jsonLexer()}
	case "Plan 9 rc": // its scanner has no time limit, and never ends on some text
		return Language{}
	default:
		return Language{lexer}
	}
}

// jsonLexer has no states. Chroma's knows a key only if it has seen the object open, which a piece often has not.
var jsonLexer = sync.OnceValue(func() chroma.Lexer {
	return chroma.MustNewLexer(&chroma.Config{}, func() chroma.Rules {
		return chroma.Rules{"root": {
			{Pattern: `[\s{}\[\],:]+`, Type: chroma.Punctuation},
			{Pattern: `"(?:\\.|[^"\\\n])*"(?= *:)`, Type: chroma.NameTag},
			{Pattern: `"(?:\\.|[^"\\\n])*"?`, Type: chroma.LiteralString},
			{Pattern: `-?\d[\d.eE+-]*|true\b|false\b|null\b`, Type: chroma.LiteralNumber},
			{Pattern: `//.*`, Type: chroma.Comment},
			{Pattern: `\w+|.`, Type: chroma.Text},
		}}
	})
})

// Named finds a language by the name or extension that a code fence gives.
func Named(name string) Language {
	is := func(other string) bool { return strings.EqualFold(name, other) }
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		if config := lexer.Config(); is(config.Name) || slices.ContainsFunc(config.Aliases, is) {
			return languageOf(lexer)
		}
	}
	if byName := OfFile(name); byName.lexer != nil {
		return byName
	}
	return OfFile("x." + name)
}

// OfFile finds a language by a file's name. Chroma's own search also tries backup suffixes, and takes milliseconds.
func OfFile(path string) (found Language) {
	name, best := path[strings.LastIndexAny(path, `/\`)+1:], float32(0)
	matches := func(pattern string) bool {
		ok, _ := filepath.Match(pattern, name)
		return ok
	}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		config := lexer.Config()
		if priority := cmp.Or(config.Priority, 1); priority > best && slices.ContainsFunc(config.Filenames, matches) {
			found, best = languageOf(lexer), priority
		}
	}
	return found
}

// Highlighter colours code with one palette. Once a lexer has failed or been slow, all is plain.
type Highlighter struct {
	Palette Palette
	gaveUp  bool
	// recent and older hold the pieces that were coloured since the last Sweep, and before it.
	recent, older map[piece][]rich.Text
}

type piece struct {
	language Language
	code     string
}

// Sweep forgets the pieces that were not asked for since the last call.
func (h *Highlighter) Sweep() { h.older, h.recent = h.recent, nil }

// Lines colours clean lines, and returns as many. They must not be changed.
func (h *Highlighter) Lines(language Language, lines []string) (colored []rich.Text) {
	for len(lines) > 0 {
		if len(colored) >= MaxLines {
			language = Language{}
		}
		n := PieceLength(lines)
		colored, lines = append(colored, h.Piece(language, lines[:n])...), lines[n:]
	}
	return colored
}

// Piece is Lines for as many lines as PieceLength gave.
func (h *Highlighter) Piece(language Language, lines []string) []rich.Text {
	if language.lexer == nil || slices.ContainsFunc(lines, func(line string) bool { return len(line) > maxLineBytes }) {
		return h.plain(lines)
	}
	key := piece{language, strings.Join(lines, "\n") + "\n"}
	colored := h.older[key]
	if colored == nil && !h.gaveUp {
		colored = h.lex(key)
		h.gaveUp = colored == nil
	}
	if !spells(colored, lines) {
		return h.plain(lines)
	}
	if h.recent == nil {
		h.recent = map[piece][]rich.Text{}
	}
	h.recent[key] = colored
	return colored[:len(lines)]
}

func (h *Highlighter) plain(lines []string) []rich.Text {
	plain, style := make([]rich.Text, len(lines)), rich.Style{Fg: h.Palette(chroma.Text)}
	for i, line := range lines {
		plain[i] = plain[i].Add(line, style)
	}
	return plain
}

// lex returns nil if it fails.
func (h *Highlighter) lex(p piece) []rich.Text {
	defer func() { _ = recover() }() // Chroma panics when a rule runs out of time
	tokens, err := p.language.lexer.Tokenise(nil, p.code)
	if err != nil {
		return nil
	}
	lines, deadline := []rich.Text{nil}, time.Now().Add(patience)
	for token := range tokens {
		if time.Now().After(deadline) {
			return nil
		}
		for part := range strings.Lines(token.Value) {
			text, ends := strings.CutSuffix(part, "\n")
			line, style := &lines[len(lines)-1], rich.Style{Fg: h.Palette(token.Type)}
			if len(*line) > 0 && strings.TrimLeft(text, " ") == "" {
				style = (*line)[len(*line)-1].Style // a space has no colour, and needs no span of its own
			}
			*line = line.Add(text, style)
			if ends {
				lines = append(lines, nil)
			}
		}
	}
	return lines
}

// spells reports whether a lexer kept the text. Some drop what their rules do not capture.
func spells(colored []rich.Text, lines []string) bool {
	if len(colored) < len(lines) {
		return false
	}
	for i, line := range lines {
		for _, span := range colored[i] {
			var ok bool
			line, ok = strings.CutPrefix(line, span.Text)
			if !ok {
				return false
			}
		}
		if line != "" {
			return false
		}
	}
	return true
}
