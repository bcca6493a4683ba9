package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"archimedes/internal/sys/i18n"
)

// IsShell reports whether a program is a shell whose code is read.
func IsShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh"}, program)
}

// interpreter reads the code of a command that takes some.
func (r *reader) interpreter(command *Command, at place) {
	switch program := command.Program; {
	case IsShell(program):
		r.shell(command, at.subshell())
	case program == "eval":
		r.nested(command, joined(LeadingFlags(command.Args, "").Operands), at)
	case program == "source", program == ".":
		if len(command.Args) > 0 {
			r.file(command, command.Args[0], at)
		}
	case program == "trap":
		if operands := LeadingFlags(command.Args, "").Operands; len(operands) > 1 && operands[0].Text != "-" {
			r.nested(command, operands[0], at.subshell())
		}
	case program == "su", program == "runuser":
		const takeCode = "-c --command --session-command"
		codes := ReadFlags(command.Args, takeCode+" -s --shell -g --group -G --supp-group").Values(takeCode)
		for _, code := range codes {
			r.nested(command, code, at.subshell())
		}
		if len(codes) == 0 {
			r.fed(command, at.subshell())
		}
	}
}

func (r *reader) shell(command *Command, at place) {
	args := slices.Clone(command.Args)
	for i, arg := range args {
		if arg.Known && len(arg.Text) > 1 && arg.Text[0] == '+' { // as in +x and +o history
			args[i].Text, args[i].Prefix = "-"+arg.Text[1:], "-"+arg.Text[1:]
		}
	}
	switch flags := LeadingFlags(args, "-o -O --rcfile --init-file"); {
	case flags.Has("-c"):
		if len(flags.Operands) > 0 {
			r.nested(command, flags.Operands[0], at)
		}
	case flags.Has("-s"), len(flags.Operands) == 0:
		r.fed(command, at)
	default:
		r.file(command, flags.Operands[0], at)
	}
}

// file reads a script that is stdin or a substitution. One on disk is a program like any other.
func (r *reader) file(command *Command, name Word, at place) {
	if slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0"}, name.Text) {
		r.fed(command, at)
	} else if name.Text == Hole && len(name.From) > 0 {
		r.nested(command, name, at)
	}
}

// fed reads the code on a shell's stdin.
func (r *reader) fed(command *Command, at place) {
	if code := at.input; code != nil {
		at.input, at.piped = nil, nil
		r.nested(command, *code, at)
	}
}

func (r *reader) nested(command *Command, code Word, at place) {
	if !code.Known {
		r.Gaps = append(r.Gaps, Gap{
			UnknownCode, i18n.New("the code that it runs is not known until then"), command.Span, command,
		})
	}
	if code.Text == Hole {
		return
	}
	if at.within == nil {
		at.within = &code.Span
	}
	r.code(code.Text, at.aside(), *at.within)
}

// output returns what a stage of a pipeline prints, given the index of its first command. That is known of a plain
// echo or printf, and of cat with a heredoc.
func (r *reader) output(stage *syntax.Stmt, first int, at place) *Word {
	unknown := &Word{Text: Hole}
	if _, simple := stage.Cmd.(*syntax.CallExpr); !simple || len(r.Commands) != first+1 {
		return unknown
	}
	command := r.Commands[first]
	flags := LeadingFlags(command.Args, "")
	printed := joined(flags.Operands)
	switch {
	case command.Program == "cat" && len(command.Args) == 0 && len(stage.Redirs) == 1 && stage.Redirs[0].Hdoc != nil:
		return new(r.heredoc(stage.Redirs[0], at))
	case command.Program == "echo" && flags.Only("-n -E"):
		return &printed
	case command.Program == "echo" && flags.Only("-n -e"),
		command.Program == "printf" && len(command.Args) == 1 && !strings.Contains(printed.Text, "%"):
		if text, ok := decodeEscapes(printed.Text); ok {
			printed.Text, printed.Prefix = text, ""
			return &printed
		}
	}
	return unknown
}
