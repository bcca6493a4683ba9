package shell

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"strings"
	"unicode"
)

// Exec is exec.CommandContext, but a .cmd or .bat file on Windows gets its arguments as they are.
func Exec(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	quoteForBatch(cmd)
	return cmd
}

// isBatch ignores the dots and blanks at a name's end, as Windows does.
func isBatch(program string) bool {
	extension := strings.ToLower(path.Ext(strings.TrimRight(program, ". ")))
	return extension == ".cmd" || extension == ".bat"
}

// batchLine returns the command line with which cmd.exe runs a batch file. Its flags turn on the extensions that
// batchWord needs, and turn off !NAME! and the user's AutoRun. The outer quotes are for /c to take away.
func batchLine(file string, args []string) (string, error) {
	words := []string{batchWord(file)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", fmt.Errorf("%s is a batch file, which cannot take an argument with a line break", file)
		}
		words = append(words, batchWord(arg))
	}
	return `cmd.exe /e:ON /v:OFF /d /c "` + strings.Join(words, " ") + `"`, nil
}

// batchWord quotes for two readers: cmd.exe, and the program to which the file passes %* on. Both stay within quotes
// at "". A % is followed by an empty part of %cd%, so that it starts no variable.
func batchWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`#$*+-./:?@\_`, r)
	}
	if word != "" && !strings.HasSuffix(word, `\`) && !strings.ContainsFunc(word, special) {
		return word
	}
	pieces := strings.Split(strings.ReplaceAll(word, "%", "%%cd:~,%"), `"`)
	for i, piece := range pieces {
		pieces[i] += piece[len(strings.TrimRight(piece, `\`)):] // backslashes before a quote are read in pairs
	}
	return `"` + strings.Join(pieces, `""`) + `"`
}
