package display

import (
	"bytes"
	"os"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// keyboard is the terminal's input, in pieces that never end within a character or a paste's closing mark. The parser
// drops such a start if the rest is 50 ms late, as it is when a long paste crosses a slow network.
type keyboard struct {
	*os.File
	held []byte
}

// Read reads once, so that it can be cancelled, and may return nothing.
func (k *keyboard) Read(p []byte) (int, error) {
	held := copy(p, k.held)
	n, err := k.File.Read(p[held:])
	read := p[:held+n]
	whole := len(read) - unfinished(read)
	k.held = append(k.held[:0], read[whole:]...)
	return whole, err
}

// unfinished returns how many bytes at the end of input need more to make sense.
func unfinished(input []byte) int {
	const shortestMark = len("\x1b[2") // anything shorter may be a key: Esc, or Alt+[
	mark := []byte(ansi.BracketedPasteEnd)
	for size := 1; size < len(mark) && size <= len(input); size++ {
		if end := input[len(input)-size:]; !utf8.FullRune(end) || size >= shortestMark && bytes.HasPrefix(mark, end) {
			return size
		}
	}
	return 0
}
