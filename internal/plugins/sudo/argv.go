package sudo

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"archimedes/internal/sys/shell/script"
)

var errNeedsShell = errors.New(
	"the command runs without a shell: for pipes, lists, redirects, variables, wildcards or ~, use sh -c '…'",
)

// invocation is a command as sudo is given it.
type invocation struct {
	user string
	argv []string
}

// readInvocation drops a leading sudo, of whose flags only the user has a meaning here.
func readInvocation(line string) (invocation, error) {
	read := script.Read(line)
	if len(read.Commands) == 0 || slices.ContainsFunc(read.Gaps,
		func(gap script.Gap) bool { return gap.Kind == script.BadSyntax && gap.Span.Start == 0 }) {
		return invocation{}, errors.New("command must be one program with its arguments, and its quotes closed")
	}
	command := read.Commands[0]
	words := append([]script.Word{command.Name}, command.Args...)
	expands := slices.ContainsFunc(words, func(word script.Word) bool {
		return !word.Known || word.Pattern || line[word.Span.Start] == '~'
	})
	whole := words[0].Span.Start == 0 && words[len(words)-1].Span.End == len(line)
	if expands || !whole || len(command.Redirects) > 0 {
		return invocation{}, errNeedsShell
	}
	var user string
	if path.Base(command.Name.Text) == "sudo" {
		flags := script.LeadingFlags(command.Args, script.SudoValued)
		words = flags.Operands
		if !flags.Only("-u --user -n --non-interactive -S --stdin") || len(words) == 0 {
			return invocation{}, errors.New("give the command without sudo, or as: sudo -u USER COMMAND")
		}
		for _, value := range flags.Values("-u --user") {
			user = value.Text
		}
	}
	o := invocation{user: cmp.Or(user, "root")}
	for _, word := range words {
		o.argv = append(o.argv, word.Text)
	}
	return o, nil
}
