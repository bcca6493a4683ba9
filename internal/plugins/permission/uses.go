package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

// use is one thing that a call visibly does. It has one of command, unread, written, named and tools.
type use struct {
	span    script.Span
	command *script.Command
	// unread is a line of which a part cannot be read.
	unread string
	// written is a real path. whole says that all below it goes with it.
	written string
	whole   bool
	// guessed says that the word which is taken for a written file may be code, a mode or a pattern.
	guessed bool
	// named is the real path of a file that the call may read.
	named string
	// tools are the names that the tool goes by.
	tools []string
}

// usesOf is for a call whose request has the text.
func usesOf(call tool.Call, text string, where *places) []use {
	all := script.Span{End: len(text)}
	if runsLine(call) {
		uses := append(usesOfLine(text, where), use{tools: []string{call.Name}})
		if call.Name == rootTool {
			for _, c := range script.Read("sudo " + text).Commands {
				uses = append(uses, use{span: all, command: c})
			}
		}
		return uses
	}
	uses := []use{{span: nameSpan(call, text), tools: toolNames(call)}}
	writes, reads := call.Writes, call.Reads
	if writes == nil && reads == nil && call.Effect != tool.Delegates {
		reads = pathsIn(call, where)
		if call.Effect == tool.Mutates {
			writes = reads
		}
	}
	for _, file := range writes {
		uses = append(uses, use{span: all, written: resolve(where.workDir, file)})
	}
	for _, file := range reads {
		uses = append(uses, use{span: all, named: resolve(where.workDir, file)})
	}
	return uses
}

func runsLine(call tool.Call) bool { return call.Name == "bash" || call.Name == rootTool }

// toolNames starts with the name that a grant must have. The others are those by which a person may know an MCP tool.
func toolNames(call tool.Call) []string {
	names := append(slices.Clip(call.Reaches), call.Name)
	for _, reached := range call.Reaches {
		server, name, _ := strings.Cut(reached, "/")
		names = append(names, server, server+"_"+name, "mcp__"+server, "mcp__"+server+"__"+name)
	}
	return names
}

// pathsIn guesses the files of a tool that does not say which it uses.
func pathsIn(call tool.Call, where *places) (paths []string) {
	for _, named := range namedPaths(call.Args) {
		paths = append(paths, where.env.Abs(where.workDir, named))
	}
	return paths
}

func usesOfLine(line string, where *places) (uses []use) {
	read := script.Read(line)
	where.learn(read)
	if len(read.Gaps) > 0 {
		uses = append(uses, use{span: script.Span{End: len(line)}, unread: line})
	}
	for _, c := range read.Commands {
		uses = append(uses, use{span: c.Span, command: c})
		if started := launchedBy(c); started != nil {
			uses = append(uses, use{span: c.Span, command: started})
		}
		for _, word := range append(written(c), where.touched(c)...) {
			guessed := word.Pattern || oneOf(c.Program, "chmod "+inPlaceEditors)
			for _, file := range where.files(c.Dir, word) {
				uses = append(uses, use{span: c.Span, written: file, whole: isRemover(c.Program), guessed: guessed})
			}
		}
		for _, word := range mayBePaths(c) {
			for _, file := range where.files(c.Dir, word) {
				uses = append(uses, use{span: c.Span, named: file})
			}
		}
		for _, redirect := range c.Redirects {
			for _, file := range where.files(c.Dir, redirect.Target) {
				if redirect.Writes {
					uses = append(uses, use{span: redirect.Span, written: file})
				} else {
					uses = append(uses, use{span: redirect.Span, named: file})
				}
			}
		}
	}
	return uses
}

// mayBePaths returns a command's arguments, and what follows the = or @ in one.
func mayBePaths(c *script.Command) (words []script.Word) {
	switch {
	case oneOf(c.Program, "echo printf"):
		return nil
	case oneOf(c.Program, searchers):
		return searched(c)
	}
	for _, arg := range c.Args {
		words = append(words, arg)
		if at := strings.LastIndexAny(arg.Text, "=@"); at >= 0 && arg.Known {
			arg.Text = arg.Text[at+1:]
			words = append(words, arg)
		}
	}
	return words
}

// files is of, and also has what a pattern matches now.
func (p *places) files(dir, name script.Word) []string {
	paths := p.of(dir, name)
	if !name.Pattern {
		return paths
	}
	isDotted := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	for _, pattern := range slices.Clone(paths) {
		matches, _ := filepath.Glob(pattern) // a bad pattern stands for itself
		for _, match := range matches {
			if isDotted(pattern) || !isDotted(match) {
				paths = append(paths, resolve(p.workDir, match))
			}
		}
	}
	return paths
}
