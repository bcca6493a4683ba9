package script

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"archimedes/internal/sys/i18n"
)

type reader struct {
	Script
	bytes   int
	stopped bool
}

// place is what a node inherits from those around it.
type place struct {
	depth    int
	step     bool
	under    []string
	function string
	// within is set in code for another shell, whose offsets are not the line's.
	within *Span
	// dir is shared by all that run in one shell.
	dir   *Word
	piped []*Command
	// input is what arrives on stdin from a pipe or a heredoc, or nil.
	input *Word
}

func (at place) span(node syntax.Node) Span {
	if at.within != nil {
		return *at.within
	}
	return Span{int(node.Pos().Offset()), int(node.End().Offset())}
}

// subshell keeps a cd from reaching the commands after it.
func (at place) subshell() place {
	at.dir = new(*at.dir)
	return at
}

func (at place) aside() place {
	at.step = false
	return at
}

func (r *reader) stop(reason i18n.Message, span Span) {
	if !r.stopped {
		r.stopped, r.Gaps = true, append(r.Gaps, Gap{Kind: PastLimit, Reason: reason, Span: span})
	}
}

// descend reports whether reading may go one level deeper.
func (r *reader) descend(at *place, span Span) bool {
	at.depth++
	if at.depth > MaxDepth {
		r.stop(tooMany(MaxDepth, "levels of nesting"), span)
	}
	return !r.stopped
}

func (r *reader) code(text string, at place, span Span) {
	r.bytes += len(text)
	if r.bytes > MaxBytes {
		r.stop(tooMany(MaxBytes, "bytes"), span)
		return
	}
	// A shell runs the statements before a syntax error, so they count.
	var statements []*syntax.Stmt
	var failure error
	for statement, err := range syntax.NewParser().StmtsSeq(shallow{strings.NewReader(text)}) {
		failure = cmp.Or(failure, err)
		if failure == nil { // no break: the parser yields after an error even so
			statements = append(statements, statement)
		}
	}
	r.statements(statements, at) // only now, since a heredoc's body is parsed after its statement
	if errors.Is(failure, errDeep) {
		r.stop(tooMany(MaxDepth, "levels of nesting"), span)
	} else if failure != nil {
		reason := i18n.New("it does not parse ({error})", failure)
		r.Gaps = append(r.Gaps, Gap{Kind: BadSyntax, Reason: reason, Span: span})
	}
}

var errDeep = errors.New("nested too deeply")

// shallow stops the parser, which has no limit of its own, before it can overflow the stack.
type shallow struct{ *strings.Reader }

func (s shallow) Read(p []byte) (int, error) {
	const framesPerLevel = 100
	isMidway := s.Len() > 0 && int64(s.Len()) < s.Size() // most lines fit one buffer, and are spared the walk
	if isMidway && runtime.Callers(MaxDepth*framesPerLevel, make([]uintptr, 1)) > 0 {
		return 0, errDeep
	}
	return s.Reader.Read(p)
}

func (r *reader) statements(statements []*syntax.Stmt, at place) {
	for _, statement := range statements {
		r.statement(statement, at)
	}
}

func (r *reader) statement(statement *syntax.Stmt, at place) {
	if statement == nil || !r.descend(&at, Span{}) {
		return
	}
	if statement.Background {
		at = at.subshell().aside()
	}
	redirects := r.redirects(statement.Redirs, &at)
	if call, simple := statement.Cmd.(*syntax.CallExpr); simple {
		r.call(call, redirects, at)
		return
	}
	if len(redirects) > 0 {
		r.add(&Command{Redirects: redirects, Span: redirects[0].Span}, at)
	}
	r.compound(statement.Cmd, at)
}

func (r *reader) compound(command syntax.Command, at place) {
	switch c := command.(type) {
	case nil:
	case *syntax.BinaryCmd:
		r.chain(c, at)
	case *syntax.Block:
		r.statements(c.Stmts, at)
	case *syntax.Subshell:
		r.statements(c.Stmts, at.subshell())
	case *syntax.FuncDecl:
		if c.Name != nil {
			at.function = c.Name.Value
		}
		r.statement(c.Body, at.subshell().aside())
	case *syntax.TimeClause:
		r.add(&Command{Program: "time", Name: literal("time"), Span: at.span(c)}, at)
		at.under = append(slices.Clip(at.under), "time")
		r.statement(c.Stmt, at)
	case *syntax.DeclClause:
		r.add(&Command{
			Program: c.Variant.Value, Name: literal(c.Variant.Value), Assigns: r.assigns(c.Args, at), Span: at.span(c),
		}, at)
	case *syntax.ForClause:
		r.loopHead(c.Loop, at.aside())
		r.statements(c.Do, at.aside())
	default:
		r.inside(c, at.aside())
	}
}

// inside reads the statements and substitutions below a node.
func (r *reader) inside(root syntax.Node, at place) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			r.statement(n, at)
		case *syntax.CmdSubst:
			r.statements(n.Stmts, at.subshell().aside())
		case *syntax.ProcSubst:
			if n.Op == syntax.CmdOut {
				at.input = &Word{Text: Hole, Span: at.span(n)}
			}
			r.statements(n.Stmts, at.subshell().aside())
		default:
			return !r.stopped
		}
		return false
	})
}

func (r *reader) loopHead(loop syntax.Loop, at place) {
	each, ok := loop.(*syntax.WordIter)
	if !ok {
		r.inside(loop, at)
		return
	}
	head := &Command{Span: at.span(each)}
	for _, item := range each.Items {
		head.Assigns = append(head.Assigns, Assign{each.Name.Value, r.word(item, at)})
	}
	r.add(head, at)
}

// chain reads a list or a pipeline. The parser nests them to the left, which is no depth to a person.
func (r *reader) chain(last *syntax.BinaryCmd, at place) {
	isPipe := func(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }
	var links []*syntax.Stmt
	for link := last; ; {
		links = append(links, link.Y)
		left, ok := link.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(last) || len(link.X.Redirs) > 0 {
			links = append(links, link.X)
			break
		}
		link = left
	}
	slices.Reverse(links)
	if !isPipe(last) {
		r.statements(links, at)
		return
	}
	first := len(r.Commands)
	for _, link := range links {
		start := len(r.Commands)
		r.statement(link, at.subshell())
		at.piped, at.input = slices.Clip(r.Commands[first:]), r.output(link, start, at)
	}
}

// redirects also notes in at what they put on stdin.
func (r *reader) redirects(all []*syntax.Redirect, at *place) (files []Redirect) {
	for _, redirect := range all {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			at.input = new(r.heredoc(redirect, *at))
			continue
		case syntax.WordHdoc:
			at.input = new(r.word(redirect.Word, *at))
			continue
		}
		target := r.word(redirect.Word, *at)
		copies := redirect.Op == syntax.DplIn ||
			redirect.Op == syntax.DplOut && strings.Trim(target.Text, "0123456789-") == ""
		switch {
		case isProcess(redirect.Word) && redirect.Op == syntax.RdrIn:
			at.input, at.piped = &target, target.From
		case !isProcess(redirect.Word) && !copies:
			files = append(files, Redirect{
				Writes: redirect.Op != syntax.RdrIn, Target: target, Span: at.span(redirect),
				Appends: redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll,
			})
		}
	}
	return files
}

func isProcess(word *syntax.Word) bool {
	_, is := word.Parts[0].(*syntax.ProcSubst)
	return is
}

func (r *reader) assigns(all []*syntax.Assign, at place) (assigns []Assign) {
	for _, assign := range all {
		value := Word{Text: Hole, Span: at.span(assign)}
		if assign.Value != nil && assign.Index == nil && !assign.Append {
			value = r.word(assign.Value, at)
		} else {
			r.inside(assign, at)
		}
		if assign.Name != nil {
			assigns = append(assigns, Assign{assign.Name.Value, value})
		}
	}
	return assigns
}

func (r *reader) call(call *syntax.CallExpr, redirects []Redirect, at place) {
	command := &Command{Assigns: r.assigns(call.Assigns, at), Redirects: redirects}
	if len(call.Args) == 0 {
		command.Span = at.span(call)
		r.add(command, at)
		return
	}
	words := make([]Word, len(call.Args))
	for i, arg := range call.Args {
		words[i] = r.word(arg, at)
	}
	r.run(command, words, at)
}

func (r *reader) add(command *Command, at place) {
	if len(r.Commands) == MaxCommands {
		r.stop(tooMany(MaxCommands, "commands"), command.Span)
		return
	}
	command.Under = at.under
	command.Piped = at.piped
	command.Step = at.step
	command.Function = at.function
	command.Dir = *at.dir
	command.Input, r.Commands = at.input, append(r.Commands, command)
}
