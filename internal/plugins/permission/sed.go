package permission

import (
	"strings"

	"archimedes/internal/sys/shell/script"
)

// sedEffects is what a use of sed does besides printing.
type sedEffects struct {
	executes bool
	writes   []script.Word
	// unread says that some of its script is in a file or a variable, or could not be followed.
	unread bool
}

func readSed(c *script.Command) (effects sedEffects) {
	flags := script.ReadFlags(c.Args, "-e --expression -f --file -l --line-length")
	scripts, files := flags.Values("-e --expression"), flags.Operands
	if len(files) > 0 && files[0].Text == "" { // the suffix of BSD's -i
		files = files[1:]
	}
	effects.unread = flags.Has("-f --file")
	if scripts == nil && !effects.unread && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	if flags.Has("-i -I --in-place") {
		effects.writes = files
	}
	for _, text := range scripts {
		effects.unread = effects.unread || !text.Known
		effects.follow(text.Text)
	}
	return effects
}

// follow steps over addresses, patterns and texts, so that only a command's own letter counts.
func (e *sedEffects) follow(rest string) {
	for rest != "" {
		letter, line := rest[0], ""
		rest = rest[1:]
		switch {
		case letter == '/':
			rest = pastDelimiter(rest, '/')
		case letter == '\\' && rest != "":
			rest = pastDelimiter(rest[1:], rest[0])
		case (letter == 's' || letter == 'y') && rest != "":
			rest = strings.TrimLeft(pastDelimiter(pastDelimiter(rest[1:], rest[0]), rest[0]), "gpiImM0123456789")
		case letter == 'e':
			e.executes = true
			return
		case letter == 'w' || letter == 'W':
			line, rest, _ = strings.Cut(rest, "\n")
			line = strings.TrimSpace(line)
			e.writes = append(e.writes, script.Word{Text: line, Prefix: line, Known: true})
		case strings.IndexByte("aicrR#", letter) >= 0:
			rest = pastDelimiter(rest, '\n')
		case strings.IndexByte(":btT", letter) >= 0:
			rest = rest[strings.IndexAny(rest+";", ";\n"):]
		case letter == '$' && strings.HasPrefix(rest, "{"): // a variable of the shell's
			rest = pastDelimiter(rest, '}')
		case strings.IndexByte("0123456789$,~+!IM{}; \t\n=dDgGhHlnNpPqQxzF", letter) < 0:
			e.unread = true
			return
		}
	}
}

func pastDelimiter(text string, delimiter byte) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[i+1:]
		case '\\':
			i++
		}
	}
	return ""
}
