package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stateful are the builtins that change the shell for later commands, or look at what earlier ones have left there.
const stateful = ". source eval exec exit return logout set shopt unset export declare typeset local readonly read " +
	"readarray mapfile getopts let shift alias unalias hash enable trap umask ulimit pushd popd dirs wait jobs " +
	"disown fg bg builtin command"

// Step is one link of a chain such as `a && b | c; d`.
type Step struct {
	Text string
	// ifPassed and ifFailed say that it follows && or ||.
	ifPassed, ifFailed bool
}

// Follows reports whether the step runs after the last one that ran has ended so.
func (s Step) Follows(exitCode int) bool {
	if exitCode == 0 {
		return !s.ifFailed
	}
	return !s.ifPassed
}

// Steps takes a line apart, if each step does the same in a shell of its own. Otherwise it returns nil.
// It leaves it to the caller to judge a cd.
func Steps(line string) (steps []Step) {
	read := Read(line)
	if len(read.Gaps) > 0 || slices.ContainsFunc(read.Commands, isStateful) {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || !isPlain(file) {
		return nil
	}
	var add func(statement *syntax.Stmt, step Step)
	add = func(statement *syntax.Stmt, step Step) {
		list, isList := statement.Cmd.(*syntax.BinaryCmd)
		if isList && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt) {
			add(list.X, step)
			add(list.Y, Step{ifPassed: list.Op == syntax.AndStmt, ifFailed: list.Op == syntax.OrStmt})
			return
		}
		var text strings.Builder
		_ = syntax.NewPrinter().Print(&text, statement) // a heredoc's body may lie beyond later steps
		step.Text = text.String()
		steps = append(steps, step)
	}
	for _, statement := range file.Stmts {
		add(statement, Step{})
	}
	return steps
}

func isStateful(c *Command) bool {
	return c.Program == "" || slices.Contains(strings.Fields(stateful), c.Program)
}

// isPlain reports whether a line has only simple commands in the foreground, and no variables.
func isPlain(file *syntax.File) bool {
	plain := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			plain = plain && !node.Background && !node.Coprocess && !node.Negated
		case *syntax.CallExpr, *syntax.BinaryCmd:
		case syntax.Command, *syntax.ParamExp, *syntax.ArithmExp:
			plain = false
		}
		return plain
	})
	return plain
}
