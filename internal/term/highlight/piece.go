package highlight

import (
	"strings"
	"unicode"
)

// A piece ends, the longer it gets, at the start of a declaration, after any blank line, or anywhere.
const (
	shortPiece  = 4
	longPiece   = 16
	maxPiece    = 48
	maxEnclosed = 256
)

// PieceLength returns how many lines to lex together. A lexer cannot be resumed, so code that grows is lexed in pieces
// that end where a fresh start does least harm. The answer depends on no line beyond the first of the next piece.
func PieceLength(lines []string) int {
	closer := ""
	for i, line := range lines {
		declares := line != "" && (unicode.IsLetter(rune(line[0])) || strings.ContainsRune("#/$.@", rune(line[0])))
		if closer == "" && (i >= shortPiece && declares || i >= longPiece && lines[i-1] == "" || i >= maxPiece) ||
			i >= maxEnclosed {
			return i
		}
		closer = stillOpen(line, closer)
	}
	return len(lines)
}

// stillOpen returns what would close the comment or string that is open after a line, in most languages.
func stillOpen(line, closer string) string {
	pairs := [...][2]string{
		{"/*", "*/"},
		{`"""`, `"""`},
		{"'''", "'''"},
		{"`", "`"},
		{"<!--", "-->"},
		{"<script", "</script"},
		{"<style", "</style"},
	}
	for {
		if closer != "" {
			var closed bool
			_, line, closed = strings.Cut(line, closer)
			if !closed {
				return closer
			}
			closer = ""
		}
		at := strings.IndexAny(line, "/\"'`<")
		if at < 0 {
			return ""
		}
		line = line[at:]
		skip := 1
		for _, pair := range pairs {
			if strings.HasPrefix(line, pair[0]) {
				closer, skip = pair[1], len(pair[0])
			}
		}
		if closer == "" && (line[0] == '"' || line[0] == '\'') {
			skip += strings.IndexByte(line[1:], line[0]) + 1
		} else if rest, ok := strings.CutPrefix(line, "<<"); ok {
			rest = strings.TrimLeft(rest, `-~'"`)
			afterName := strings.TrimLeft(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") // a here-document
			closer, skip = rest[:len(rest)-len(afterName)], len(line)
		}
		line = line[skip:]
	}
}
