package permission

import (
	"slices"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
)

// written returns the files that the common tools change or delete.
func written(c *script.Command) []script.Word {
	switch c.Program {
	case "rm", "unlink", "rmdir", "tee":
		return script.ReadFlags(c.Args, "").Operands
	case "truncate":
		return script.ReadFlags(c.Args, "-s --size -r --reference").Operands
	case "cp", "mv", "ln", "install":
		flags := script.ReadFlags(c.Args, "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
		targets := flags.Values("-t --target-directory")
		if c.Program == "mv" {
			return append(targets, flags.Operands...)
		}
		if targets == nil && len(flags.Operands) > 1 {
			return flags.Operands[len(flags.Operands)-1:]
		}
		return targets
	case "sed":
		return readSed(c).writes
	case "sort", "tree", "curl":
		return script.ReadFlags(c.Args, "-o --output").Values("-o --output")
	case "wget":
		return script.ReadFlags(c.Args, "-O --output-document").Values("-O --output-document")
	case "git":
		return script.ReadFlags(c.Args, "--output").Values("--output")
	case "find":
		var files []script.Word
		for i, arg := range c.Args {
			if i > 0 && oneOf(c.Args[i-1].Text, findWriters) {
				files = append(files, arg)
			}
		}
		return files
	}
	return nil
}

const findWriters = "-fprint -fprint0 -fprintf -fls"

func isRemover(program string) bool { return oneOf(program, "rm unlink shred") }

func isElevator(program string) bool { return oneOf(program, "sudo doas pkexec") }

func isInterpreter(program string) bool {
	return oneOf(strings.TrimRight(program, "0123456789."), "python node ruby perl php fish")
}

func fetches(commands []*script.Command) bool {
	return slices.ContainsFunc(commands, func(c *script.Command) bool {
		return c.Program == "curl" || c.Program == "wget"
	})
}

// oneOf reports whether a word is in a list with blanks between its words.
func oneOf(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

func firstIs(words []script.Word, list string) bool {
	return len(words) > 0 && oneOf(words[0].Text, list)
}

func has(c *script.Command, flags string) bool { return script.ReadFlags(c.Args, "").Has(flags) }

// hasWord ignores case, and is for programs that do not read flags as getopt does.
func hasWord(c *script.Command, list string) bool {
	return slices.ContainsFunc(c.Args, func(arg script.Word) bool { return oneOf(strings.ToLower(arg.Text), list) })
}

func texts(words []script.Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = word.Text
	}
	return all
}

func when(condition bool, reason i18n.ID) i18n.ID {
	if condition {
		return reason
	}
	return ""
}
