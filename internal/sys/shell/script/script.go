// Package script reads a Bash command line into the simple commands that it may run. It is the one reading that all
// guards share. It runs nothing, and opens no file.
package script

import (
	"archimedes/internal/sys/i18n"
)

// The limits past which a line, or the rest of it, is left unread.
const (
	// MaxBytes bounds the line together with the code that it hands to other shells.
	MaxBytes = 1 << 20
	// MaxCommands bounds the commands of a line.
	MaxCommands = 10_000
	// MaxDepth bounds blocks, substitutions, wrappers and shells within each other.
	MaxDepth = 40
)

// Script is what a line may do.
type Script struct {
	// Commands has a substitution before the command that uses it, and a wrapper before what it wraps.
	Commands []*Command
	// Gaps are what could not be read. With any, Commands may be incomplete, and a guard should fail closed.
	Gaps []Gap
}

// Span is a range of bytes in the line. What is found in code for another shell has the span of that code.
type Span struct{ Start, End int }

// Command is one simple command. One that has no Name holds only assignments or redirects: those that stand alone,
// those of a block, or the values of a loop's variable.
type Command struct {
	// Program is the base of Name in lower case and without ".exe", or "" if that is not known until it runs.
	Program string
	Name    Word
	Args    []Word
	// Assigns are those before the command, and the arguments of env, export and the like.
	Assigns []Assign
	// Redirects belong to the outermost wrapper alone.
	Redirects []Redirect
	// Span runs from the name to the last argument.
	Span Span

	// Under names the wrappers and shells that run it, outermost first.
	Under []string
	// Piped are the commands of all earlier stages of its pipeline.
	Piped []*Command
	// Input is what a heredoc, a here-string or a pipe puts on its stdin, or nil.
	Input *Word
	// Step says that it is a top-level step of the line: in no loop, function, if, case, substitution, code for
	// another shell or background job. Lists, pipes, groups and wrappers that run it once keep it a step.
	Step bool
	// Function names the function in whose body it stands.
	Function string
	// Dir is where it runs if each cd before it succeeds, relative to where the line starts.
	Dir Word
}

// Word is an argument.
type Word struct {
	// Text is the value without its quoting. Tildes and patterns stay as written. A variable stands as ${NAME}, and
	// any other expansion as Hole.
	Text string
	// Known says that the word has no expansion. Prefix is the text before the first one, or all of it.
	Known  bool
	Prefix string
	// Pattern says that it has an unquoted wildcard.
	Pattern bool
	// From are the commands of its substitutions.
	From []*Command
	Span Span
}

// Hole stands in a word's text for an expansion other than a plain variable.
const Hole = "${_}"

// Assign gives a variable a value.
type Assign struct {
	Name  string
	Value Word
}

// Redirect connects a command to a file. Heredocs, here-strings and copies such as 2>&1 are none.
type Redirect struct {
	Writes bool
	// Appends says that it writes after what is there.
	Appends bool
	Target  Word
	Span    Span
}

// Gap is a part of the line that could not be read.
type Gap struct {
	Kind GapKind
	// Reason is a clause for people, as in "its program is not known until it runs".
	Reason i18n.Message
	Span   Span
	// Command has the unknown program, or is given the unknown code. It is nil for the other kinds.
	Command *Command
}

// GapKind says why something could not be read.
type GapKind int

// The kinds of gap.
const (
	BadSyntax GapKind = iota
	PastLimit
	// UnknownProgram is as in `$tool build`.
	UnknownProgram
	// UnknownCode is as in `eval "$x"` and `curl … | sh`. What can be seen of the code is read as well.
	UnknownCode
)

// Read reads a command line.
func Read(line string) Script {
	r := reader{}
	r.code(line, place{step: true, dir: new(literal("."))}, Span{0, len(line)})
	return r.Script
}

func literal(text string) Word { return Word{Text: text, Prefix: text, Known: true} }

func tooMany(limit int, what i18n.ID) i18n.Message {
	return i18n.New("it has more than {limit} {things}", limit, i18n.New(what))
}
