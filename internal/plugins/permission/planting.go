package permission

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/script"
)

// planted has a concern for each file from which git or the agent would later take code to run, unasked.
func (p *places) planted(paths []string, span script.Span) (concerns []concern) {
	for _, file := range paths {
		if p.isConfiguration(file) {
			reason := i18n.New("changes {path}, which can make code run later", p.short(file))
			concerns = append(concerns, concern{
				reason: reason, span: span, file: file, scope: "> " + script.Quote(p.short(file)), firm: true,
			})
		}
	}
	return concerns
}

// isConfiguration ignores letter case, as the file systems of macOS and Windows do.
func (p *places) isConfiguration(file string) bool {
	named := file
	if within(p.project, file) { // a subagent's worktree itself lies in .pi
		named = p.short(file)
	}
	elements := strings.Split(strings.ToLower(filepath.ToSlash(named)), "/")
	last := elements[len(elements)-1]
	if at := slices.Index(elements, ".git"); at >= 0 {
		inside := elements[at+1:]
		isRef := slices.Contains(inside, "refs")
		if !isRef && (slices.Contains(inside, "hooks") || oneOf(last, ".git config config.worktree commondir")) {
			return true
		}
	}
	return last == ".mcp.json" || slices.Contains(elements, ".pi") ||
		slices.ContainsFunc(p.configuration(), func(place string) bool {
			return within(strings.ToLower(place), strings.ToLower(file))
		})
}

// findConfiguration returns where those files really are, which links and git's own pointers may hide.
func (p *places) findConfiguration() (found []string) {
	named := []string{filepath.Join(p.project, ".pi"), filepath.Join(p.project, ".mcp.json"), p.agentDir}
	named = append(named, p.scripts...)
	for _, top := range p.top(script.Word{Text: p.project, Known: true}, 0) {
		own, common := gitDirs(top)
		named = append(named, filepath.Join(common, "hooks"), filepath.Join(common, "config"),
			filepath.Join(own, "config.worktree"), filepath.Join(own, "commondir"))
		named = append(named, p.gitsOtherFiles(top)...)
	}
	for _, place := range slices.DeleteFunc(named, func(place string) bool { return place == "" }) {
		found = append(found, safefile.RealPath(place))
		entries, _ := os.ReadDir(place) // a file has none
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				found = append(found, safefile.RealPath(filepath.Join(place, entry.Name())))
			}
		}
	}
	return slices.DeleteFunc(found, func(place string) bool { return place != p.project && within(place, p.project) })
}

// gitDirs is git.Dirs, through any links.
func gitDirs(top string) (own, common string) {
	own, common = git.Dirs(top)
	return resolve(top, own), resolve(top, common)
}

// touched returns the files that a command may make, change or open a way to, beyond those that written names.
func (p *places) touched(c *script.Command) (files []script.Word) {
	flags := script.ReadFlags(c.Args, "-t --target-directory")
	switch c.Program {
	case "cp", "mv", "ln", "install", "rsync":
		sources, targets := flags.Operands, flags.Values("-t --target-directory")
		if c.Program == "rsync" { // whose -t keeps times
			sources, targets = script.ReadFlags(c.Args, "").Operands, nil
		}
		if last := len(sources) - 1; targets == nil && last > 0 {
			sources, targets = sources[:last], sources[last:]
		}
		if c.Program == "ln" {
			files = append(files, sources...)
		}
		for _, target := range targets {
			files = append(files, target)
			if !slices.ContainsFunc(p.of(c.Dir, target), isDir) {
				continue
			}
			for _, source := range sources {
				inside := target
				inside.Text += "/" + path.Base(source.Text)
				files = append(files, inside)
			}
		}
	case "git":
		if words := subcommand(c); firstIs(words, "mv") {
			files = script.ReadFlags(words[1:], "").Operands
		}
	case "chmod", "touch", "patch", "ed", "ex", "sponge":
		files = flags.Operands
	case "tar", "unzip":
		if !flags.Has("-c --create") && !firstIs(c.Args, "cf czf") {
			files = script.ReadFlags(c.Args, "-C --directory -d").Values("-C --directory -d")
		}
	default:
		if oneOf(c.Program, inPlaceEditors) && flags.Has("-i --inplace") {
			files = flags.Operands
		}
	}
	return files
}

const inPlaceEditors = "perl ruby awk gawk yq"

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// plantedBy judges a file whose directory is not known by the rest of its name, as in
// "$(git rev-parse --git-dir)/hooks/x".
func (p *places) plantedBy(c *script.Command, file script.Word) []concern {
	paths := p.matching(c.Dir, file)
	if paths == nil {
		if len(file.From) == 1 {
			file.Text = strings.Replace(file.Text, script.Hole, printedPath(file.From[0]), 1)
		}
		paths = []string{filepath.Join(p.project, file.Text)}
	}
	return p.planted(paths, c.Span)
}

// printedPath stands for what a command prints, if that is a place of git's own. Other commands leave a hole.
func printedPath(c *script.Command) string {
	switch {
	case c.Program != "git":
		return script.Hole
	case hasWord(c, "--git-dir --git-common-dir --absolute-git-dir --git-path"):
		return ".git"
	case hasWord(c, "--show-toplevel"):
		return "."
	case hasWord(c, "core.hookspath"):
		return ".git/hooks"
	}
	return script.Hole
}

// matching is of, and also has what a pattern such as .git/hook*/x matches now.
func (p *places) matching(dir, name script.Word) []string {
	paths := p.of(dir, name)
	// Unlike the shell's, Glob's * also matches a leading dot.
	namesHidden := slices.ContainsFunc(strings.Split(name.Text, "/"), func(element string) bool {
		return strings.HasPrefix(element, ".") && strings.Trim(element, ".") != ""
	})
	if name.Pattern && namesHidden {
		for _, pattern := range slices.Clone(paths) {
			matches, _ := filepath.Glob(pattern) // a bad pattern stands for itself
			paths = append(paths, matches...)
		}
	}
	return paths
}

// setsProgram reports whether a git config names something for git to run, or to read more settings from.
func setsProgram(args []script.Word) bool {
	const (
		sections = "include includeif filter pager hook protocol"
		names    = "hookspath fsmonitor sshcommand editor pager askpass gitproxy helper command cmd textconv external driver " +
			"program templatedir uploadpack receivepack packobjectshook alternaterefscommand defaultkeycommand difffilter " +
			"insteadof pushinsteadof"
	)
	flags := script.ReadFlags(args, "-f --file --type --comment --value")
	words := flags.Operands
	if flags.Has("-e --edit --rename-section") || firstIs(words, "edit rename-section") {
		return true
	}
	if firstIs(words, "set") {
		words = words[1:]
	}
	if len(words) < 2 || firstIs(words, "get list unset") ||
		flags.Has("--get --get-all --get-regexp --get-urlmatch --unset --unset-all") {
		return false
	}
	key, value := strings.Split(strings.ToLower(words[0].Text), "."), words[1]
	section, name := key[0], key[len(key)-1]
	if section == "alias" || section == "submodule" && name == "update" {
		return !value.Known || strings.IndexAny(value.Text, "!-") == 0
	}
	return !words[0].Known || oneOf(section, sections) || oneOf(name, names) ||
		name == "path" && strings.HasSuffix(section, "tool")
}

// namedPaths returns the arguments that look like paths, for a tool that does not say what it writes.
func namedPaths(args jsonx.Value) (paths []string) {
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				visit(strings.ToLower(key), member)
			}
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case string:
			isPath := slices.ContainsFunc(strings.Fields("path file dest target dir uri"), func(word string) bool {
				return strings.Contains(key, word)
			})
			if key == "args" { // a gateway takes them as text too
				paths = append(paths, namedPaths(jsonx.Value(value))...)
			} else if isPath && !strings.Contains(value, "\n") {
				paths = append(paths, strings.TrimPrefix(value, "file://"))
			}
		}
	}
	var all any
	_ = jsonx.Unmarshal(args, &all) // what is no JSON names nothing
	visit("", all)
	slices.Sort(paths)
	return paths
}
