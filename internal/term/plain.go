// Package term is the kit for drawing in a terminal. A view turns its state and a Screen into lines: strings with
// colours and links in them, each no wider than asked, and each ending the styles that it starts.
//
// Text from a model, a tool, a file or a server goes through Plain, Clean or OneLine before it becomes part of a line.
package term

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Plain removes the characters that a terminal would obey instead of show, but for line breaks and tabs.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}

// Clean makes text fit to be measured and drawn: colour codes go whole, other controls go, and a tab is four spaces.
func Clean(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "\x1b[")
		out.WriteString(before)
		if !found {
			return strings.ReplaceAll(Plain(out.String()), "\t", "    ")
		}
		text = strings.TrimLeft(after, "0123456789;:?")
		if text != "" && text[0] >= '@' && text[0] <= '~' {
			text = text[1:]
		}
	}
}

// Spelled is for text that must be seen as it is: what Clean would drop, or a terminal would not show, is written as
// an escape. Line breaks stay, and a tab is four spaces.
func Spelled(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\t", "    ") {
		if r == '\n' || unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// OneLine is Clean with each run of white space as one space.
func OneLine(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

// Unstyled returns the text of a line.
func Unstyled(line string) string { return ansi.Strip(line) }

// Complain writes a diagnostic, which may quote a server or a file.
func Complain(stderr io.Writer, message string) {
	fmt.Fprintln(stderr, "archimedes:", Plain(message))
}

// Styled is Clean for a line that another program has drawn. It keeps colours and links, and ends them.
func Styled(line string) string {
	var out strings.Builder
	var coloured, linked bool
	line = strings.ToValidUTF8(line, "\uFFFD")
	for state := ansi.NormalState; line != ""; {
		piece, _, size, next := ansi.DecodeSequence(line, state, nil)
		line, state = line[max(size, 1):], next
		switch {
		case isColourCode(piece):
			coloured = true
			out.WriteString(piece)
		case isLinkCode(piece):
			linked = true
			out.WriteString(piece)
		case !strings.HasPrefix(piece, "\x1b"):
			out.WriteString(strings.ReplaceAll(Clean(piece), "\n", ""))
		}
	}
	if linked {
		out.WriteString(ansi.ResetHyperlink())
	}
	if coloured {
		out.WriteString(ansi.ResetStyle)
	}
	return out.String()
}

func isColourCode(piece string) bool {
	rest, ok := strings.CutPrefix(piece, "\x1b[")
	return ok && strings.TrimLeft(rest, "0123456789;:") == "m"
}

func isLinkCode(piece string) bool {
	body, ended := strings.CutSuffix(piece, "\a")
	if !ended {
		body, ended = strings.CutSuffix(piece, "\x1b\\")
	}
	address, ok := strings.CutPrefix(body, "\x1b]8;")
	return ok && ended && !strings.ContainsFunc(address, unicode.IsControl)
}
