package tools

import (
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

// refuseEditor fails for a line that opens an editor by name. Vim waits for keys even with no terminal and no input.
// An option or some input may make it a script, so that passes.
func refuseEditor(line string) error {
	editors := []string{"vi", "vim", "nvim", "view", "vimdiff", "nano", "pico", "emacs"}
	if !slices.ContainsFunc(strings.FieldsFunc(line, isNoLetter), func(word string) bool {
		return slices.Contains(editors, word)
	}) {
		return nil
	}
	isOption := func(word script.Word) bool { return strings.IndexAny(word.Text, "-+") == 0 }
	isInput := func(redirect script.Redirect) bool { return !redirect.Writes }
	for _, c := range script.Read(line).Commands {
		scripted := c.Input != nil || slices.ContainsFunc(c.Args, isOption) || slices.ContainsFunc(c.Redirects, isInput)
		// A path such as ./view is likelier to be the project's own program.
		if slices.Contains(editors, c.Name.Text) && c.Step && !scripted {
			return fmt.Errorf("not run: %s would wait for keys for ever; use read, edit or write", c.Program)
		}
	}
	return nil
}

func isNoLetter(r rune) bool { return r < 'a' || r > 'z' }
