package permission

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

const mayChange = "may change something"

// concern is one reason to ask.
type concern struct {
	// reason follows "This command".
	reason i18n.Message
	span   script.Span
	// A grant can cover a concern that has a command, a file that is written, one that is read, or the names of a
	// tool. scope is the one that is proposed.
	command *script.Command
	file    string
	read    string
	tools   []string
	scope   string
	// leaves says that its grant would let the command out of the sandbox.
	leaves bool
	// unseen says that it is about what cannot be read from the line, and so is left to the sandbox where there is one.
	unseen bool
	// firm says that no hook can answer it in place of the person.
	firm bool
}

func (s policyState) judgeLine(line string, where *places) (concerns []concern) {
	read := script.Read(line)
	where.learn(read)
	if own := s.patterns(); len(own) == 0 {
		concerns = dangers(read, where)
	} else if s.mode() != Full {
		concerns = own.concerns(line, read, where)
	}
	if s.planning {
		concerns = append(concerns, changes(read, concerns)...)
	}
	return concerns
}

// dangers applies the built-in rules.
func dangers(read script.Script, where *places) (concerns []concern) {
	for _, gap := range read.Gaps {
		concerns = append(concerns, gapConcern(gap))
	}
	for _, c := range read.Commands {
		before := len(concerns)
		files := written(c)
		if reason := cmp.Or(danger(c), where.dangerTo(c, files)); reason != "" {
			concerns = append(concerns, concern{
				reason: i18n.New(reason), span: c.Span, command: c, scope: propose(c, where),
			})
			files = nil
		}
		for _, file := range files {
			concerns = append(concerns, where.changing(where.matching(c.Dir, file), c.Span)...)
		}
		for _, file := range append(where.touched(c), files...) {
			if len(concerns) == before {
				concerns = append(concerns, where.plantedBy(c, file)...)
			}
		}
		if len(concerns) == before {
			concerns = append(concerns, where.scripted(c)...)
		}
		for _, redirect := range c.Redirects {
			if !redirect.Writes {
				continue
			}
			targets := where.matching(c.Dir, redirect.Target)
			concerns = append(concerns, where.changing(targets, redirect.Span)...)
			if targets == nil {
				concerns = append(concerns, concern{
					reason: i18n.New("writes to a file that is not known until it runs"), span: redirect.Span, unseen: true,
				})
			}
		}
	}
	return concerns
}

// dangerTo is danger for what depends on the files that a command names.
func (p *places) dangerTo(c *script.Command, written []script.Word) i18n.ID {
	isUnknown := func(file script.Word) bool { return p.of(c.Dir, file) == nil }
	if isRemover(c.Program) && slices.ContainsFunc(written, isUnknown) {
		return "deletes files that are not known until it runs"
	}
	isFile := func(name script.Word) bool { return slices.ContainsFunc(p.of(c.Dir, name), exists) }
	return when(slices.ContainsFunc(checkedOut(c), isFile), discards)
}

func gapConcern(gap script.Gap) concern {
	c := concern{reason: i18n.New("cannot be checked, since {reason}", gap.Reason), span: gap.Span}
	switch gap.Kind {
	case script.UnknownProgram:
		c.reason = i18n.New("runs a program that is not known beforehand")
	case script.UnknownCode:
		c.reason = i18n.New("runs code that is not known beforehand")
		if fetches(gap.Command.Piped) ||
			slices.ContainsFunc(gap.Command.Args, func(arg script.Word) bool { return fetches(arg.From) }) {
			c.reason = i18n.New(runsDownload)
		}
	case script.BadSyntax, script.PastLimit:
		c.span = script.Span{}
	}
	c.unseen = c.reason.Text != runsDownload && gap.Kind != script.PastLimit
	return c
}

// changes returns what plan mode asks about, beyond the concerns that there are already.
func changes(read script.Script, known []concern) (concerns []concern) {
	marked := map[script.Span]bool{}
	for _, c := range known {
		marked[c.span] = true
	}
	add := func(c concern) {
		if !marked[c.span] {
			concerns = append(concerns, c)
		}
	}
	for _, gap := range read.Gaps {
		add(gapConcern(gap))
	}
	for _, c := range read.Commands {
		if !onlyReads(c) {
			add(concern{reason: i18n.New(mayChange), span: c.Span})
		}
		for _, redirect := range c.Redirects {
			if redirect.Writes && !isStream(redirect.Target.Text) {
				add(concern{reason: i18n.New("writes to a file"), span: redirect.Span})
			}
		}
	}
	return concerns
}

// judgeFiles is for any tool but bash. One that does not say which files it changes is only kept from planting code.
func judgeFiles(call tool.Call, text string, where *places) (concerns []concern) {
	files := call.Writes
	if files == nil {
		files = slices.DeleteFunc(pathsIn(call, where), func(file string) bool {
			return !where.isConfiguration(resolve(where.workDir, file))
		})
	}
	for _, file := range files {
		target := resolve(where.workDir, file)
		for _, c := range where.changing([]string{target}, script.Span{End: len(text)}) {
			switch {
			case call.Writes == nil:
				c.span = nameSpan(call, text)
			case where.isConfiguration(target):
				c.reason = i18n.New("changes a file that can make code run later")
			default:
				c.reason = i18n.New("changes a file outside the project")
			}
			c.tools = toolNames(call)
			concerns = append(concerns, c)
		}
	}
	return concerns
}

// nameSpan is where the text of a request names the tool, or else all of it.
func nameSpan(call tool.Call, text string) script.Span {
	if strings.HasPrefix(text, call.Name+" ") {
		return script.Span{End: len(call.Name)}
	}
	return script.Span{End: len(text)}
}

// leadsTo names a file and, if it is behind a link, where it really is.
func (p *places) leadsTo(file string) string {
	if target := resolve(p.workDir, file); target != file {
		return p.short(file) + " → " + p.short(target)
	}
	return p.short(file)
}

func subjectOf(toolName string) i18n.Message {
	switch toolName {
	case "edit":
		return i18n.New("This edit")
	case "read":
		return i18n.New("This read")
	case "grep":
		return i18n.New("This search")
	case "write":
		return i18n.New("This write")
	}
	return i18n.New("This {tool}", toolName)
}
