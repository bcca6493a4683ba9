package shell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	escape = 0x1b
	bell   = 0x07
)

// sequence is where the cleaner is in an escape sequence of ECMA-48.
type sequence int

const (
	outside sequence = iota
	afterEscape
	inIntermediates
	inParameters
	inString
)

// cleaner turns a stream of terminal output into plain text, wherever the stream is cut. Unlike a terminal's
// parser it ends every sequence at a line break, so a stray byte in binary output cannot hide all that follows.
type cleaner struct {
	partialRune []byte
	sequence    sequence
	midLine     bool
	// returned means that a carriage return has already ended this line.
	returned bool
}

func (c *cleaner) clean(data []byte, last bool) string {
	if len(c.partialRune) > 0 {
		data, c.partialRune = append(c.partialRune, data...), nil
	}
	var text strings.Builder
	text.Grow(len(data))
	for len(data) > 0 {
		r, size := rune(data[0]), 1
		if r >= utf8.RuneSelf {
			if !last && !utf8.FullRune(data) {
				c.partialRune = append([]byte(nil), data...)
				break
			}
			r, size = utf8.DecodeRune(data)
		}
		data = data[size:]
		switch {
		case r == '\n' || r == '\r':
			c.breakLine(&text, r)
		case r == escape:
			c.sequence = afterEscape
		case c.sequence != outside:
			c.sequence = c.sequence.next(r)
		case r == '\t' || !unicode.IsControl(r):
			text.WriteRune(r)
			c.midLine, c.returned = true, false
		}
	}
	return text.String()
}

// breakLine makes one line break of CRLF, and gives each state of a progress bar a line.
func (c *cleaner) breakLine(text *strings.Builder, r rune) {
	if c.midLine || r == '\n' && !c.returned {
		text.WriteByte('\n')
	}
	c.returned = r == '\r' && (c.midLine || c.returned)
	c.midLine, c.sequence = false, outside
}

func (s sequence) next(r rune) sequence {
	switch {
	case s == afterEscape && r == '[', s == inParameters && r >= ' ' && r <= '?':
		return inParameters
	case s == afterEscape && strings.ContainsRune("]PX^_", r), s == inString && r != bell:
		return inString
	case (s == afterEscape || s == inIntermediates) && r >= ' ' && r <= '/':
		return inIntermediates
	}
	return outside
}
