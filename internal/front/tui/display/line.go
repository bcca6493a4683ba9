package display

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// appendLine appends as much of a line as fits. Only text, colours and links pass, so a control that has slipped into a
// frame does nothing. They end with the line.
func appendLine(out []byte, line string, width int) []byte {
	var columns int
	var styled, linked bool
	for line != "" {
		if run := plainRun(line); run > 0 {
			fits := min(run, width-columns)
			out, line = append(out, line[:fits]...), line[run:]
			columns += fits
			if fits < run {
				break
			}
			continue
		}
		piece, taken, size, _ := ansi.DecodeSequence(line, ansi.NormalState, nil)
		line = line[max(size, 1):]
		if columns+taken > width {
			break
		}
		switch address, isLink := linkIn(piece); {
		case isStyle(piece):
			styled = piece != ansi.ResetStyle && piece != "\x1b[0m"
		case isLink:
			linked = address != ""
		case !utf8.ValidString(piece) || strings.ContainsFunc(piece, unicode.IsControl):
			continue
		}
		out = append(out, piece...)
		columns += taken
	}
	if linked {
		out = append(out, ansi.ResetHyperlink()...)
	}
	if styled {
		out = append(out, ansi.ResetStyle...)
	}
	return out
}

// plainRun counts the printable ASCII with which a line starts, but for a last one that a mark may follow.
func plainRun(line string) (run int) {
	for run < len(line) && ' ' <= line[run] && line[run] <= '~' {
		run++
	}
	if run > 0 && run < len(line) && line[run] >= utf8.RuneSelf {
		run--
	}
	return run
}

func isStyle(sequence string) bool {
	parameters, found := strings.CutPrefix(sequence, "\x1b[")
	return found && strings.TrimLeft(parameters, "0123456789;:") == "m"
}

func linkIn(sequence string) (address string, is bool) {
	rest, found := strings.CutPrefix(sequence, "\x1b]8;")
	body := strings.TrimSuffix(strings.TrimSuffix(rest, "\a"), "\x1b\\")
	_, address, parted := strings.Cut(body, ";")
	return address, found && parted && body != rest && utf8.ValidString(body) &&
		!strings.ContainsFunc(body, unicode.IsControl)
}
