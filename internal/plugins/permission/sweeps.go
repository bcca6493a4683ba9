package permission

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

const (
	greps = "grep egrep fgrep"
	// maxSwept bounds the entries that are looked at for one command. The nearest come first.
	maxSwept = 20_000
)

// sweep is how a command comes to files that it does not name.
type sweep struct {
	dir   script.Word
	roots []script.Word
	// only and except are patterns for the names of files, and exceptDirs for those of directories.
	only, except, exceptDirs []script.Word
	// skipsDotted says that it passes over names that start with a dot, unless one of only picks them.
	skipsDotted bool
}

// swept returns the files of secrets of which a command would show lines as it goes through directories.
func (p *places) swept(c *script.Command, read script.Script) []string {
	if words := subcommand(c); c.Program == "git" && firstIs(words, "grep") && hasWord(c, "--no-index --untracked") {
		recursive := script.Word{Text: "-r", Prefix: "-r", Known: true}
		c = &script.Command{Program: "grep", Dir: c.Dir, Args: append([]script.Word{recursive}, words[1:]...)}
	}
	s, sweeps := sweepOf(c, read)
	if !sweeps || showsNoLines(c) {
		return nil
	}
	if len(s.roots) == 0 {
		s.roots = []script.Word{{Text: ".", Known: true}}
	}
	var dirs []string
	for _, root := range s.roots {
		dirs = append(dirs, p.files(s.dir, root)...)
	}
	return slices.DeleteFunc(p.secretsBelow(dirs, s), func(file string) bool {
		isHidden := p.sandbox != nil && p.sandbox().Access(file) == sandbox.Hidden
		return isHidden || !mayMatch(c, file)
	})
}

func sweepOf(c *script.Command, read script.Script) (s sweep, sweeps bool) {
	if !oneOf(c.Program, searchers) && !oneOf(c.Program, printers) {
		return s, false
	}
	flags := script.ReadFlags(c.Args, searchValued)
	s = sweep{
		dir: c.Dir, roots: searched(c),
		only: flags.Values("--include"), except: flags.Values("--exclude"), exceptDirs: flags.Values("--exclude-dir"),
	}
	if finder := finderOf(c, read); finder != nil {
		return findSweep(finder), true
	}
	switch {
	case oneOf(c.Program, greps):
		return s, flags.Has("-r -R --recursive --dereference-recursive -d --directories")
	case oneOf(c.Program, "rg ag"):
		for _, glob := range flags.Values("-g --glob") {
			if name, excludes := strings.CutPrefix(glob.Text, "!"); excludes {
				s.except = append(s.except, script.Word{Text: name})
				s.exceptDirs = append(s.exceptDirs, script.Word{Text: name})
			} else {
				s.only = append(s.only, glob)
			}
		}
		s.skipsDotted = !flags.Has("--hidden -. -u --unrestricted")
		return s, len(c.Piped) == 0 || len(s.roots) > 0
	case c.Program == "diff":
		s.roots = script.ReadFlags(c.Args, "").Operands
		return s, true
	}
	return s, c.Program == "ack"
}

// finderOf returns the find that hands a command its files, or nil.
func finderOf(c *script.Command, read script.Script) *script.Command {
	for _, other := range read.Commands {
		runs := slices.Contains(c.Under, "find") && other.Span.Start <= c.Span.Start && c.Span.End <= other.Span.End
		feeds := slices.Contains(c.Under, "xargs") && slices.Contains(c.Piped, other) ||
			slices.ContainsFunc(c.Args, func(arg script.Word) bool { return slices.Contains(arg.From, other) })
		if other.Program == "find" && (runs || feeds) {
			return other
		}
	}
	return nil
}

// findSweep heeds only the tests of names, and errs towards more files.
func findSweep(find *script.Command) sweep {
	s := sweep{dir: find.Dir}
	args := find.Args
	for ; len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") && !oneOf(args[0].Text, "( !"); args = args[1:] {
		s.roots = append(s.roots, args[0])
	}
	for i := 1; i < len(args); i++ {
		switch {
		case !oneOf(args[i-1].Text, "-name -iname"), i+1 < len(args) && args[i+1].Text == "-prune":
		case i > 1 && oneOf(args[i-2].Text, "! -not"):
			s.except = append(s.except, args[i])
		default:
			s.only = append(s.only, args[i])
		}
	}
	return s
}

func (p *places) secretsBelow(dirs []string, s sweep) (files []string) {
	for seen := 0; len(dirs) > 0 && seen < maxSwept; dirs = dirs[1:] {
		entries, _ := os.ReadDir(dirs[0]) // a file has none, and is judged by its name elsewhere
		seen += len(entries)
		for _, entry := range entries {
			name, path := entry.Name(), filepath.Join(dirs[0], entry.Name())
			skipped := s.skipsDotted && strings.HasPrefix(name, ".") && !namedBy(s.only, name)
			switch {
			case skipped:
			case entry.IsDir():
				if !oneOf(name, ".git node_modules") && !namedBy(s.exceptDirs, name) {
					dirs = append(dirs, path)
				}
			case namedBy(s.except, name), len(s.only) > 0 && !namedBy(s.only, name):
			case secret.NamesFile(name, path), p.credentials().Access(path) == sandbox.Hidden && p.isCredential(path):
				files = append(files, resolve(p.workDir, path))
			}
		}
	}
	return files
}

func namedBy(patterns []script.Word, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern script.Word) bool {
		return doublestar.MatchUnvalidated(pattern.Text, name) // which knows *.{a,b}
	})
}

// mayMatch reports false only where a search is sure to find nothing in a file.
func mayMatch(c *script.Command, file string) bool {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	flags := script.ReadFlags(c.Args, searchValued)
	patterns := flags.Values("-e --regexp")
	if patterns == nil {
		patterns = flags.Operands[:min(1, len(flags.Operands))]
	}
	if !oneOf(c.Program, greps+" rg ag ack") || info.Size() > secret.MaxFileSize ||
		flags.Has("-v --invert-match -f --file --passthru") {
		return true
	}
	text, _ := os.ReadFile(file)
	return slices.ContainsFunc(patterns, func(pattern script.Word) bool {
		search, err := regexp.Compile(goSyntax(c.Program, flags, pattern.Text))
		return !pattern.Known || strings.Contains(pattern.Text, "\n") || err != nil || search.Match(text)
	})
}

// goSyntax translates a searcher's pattern.
func goSyntax(program string, flags script.Flags, pattern string) string {
	edges := []string{`\\`, `\\`, `\<`, `\b`, `\>`, `\b`}
	switch {
	case program == "fgrep" || flags.Has("-F --fixed-strings -Q --literal"):
		pattern = regexp.QuoteMeta(pattern)
	case program == "grep" && !flags.Has("-E --extended-regexp -P --perl-regexp"):
		for sign := range strings.FieldsSeq("( ) { } | + ?") { // which are special only after a backslash
			edges = append(edges, `\`+sign, sign, sign, `\`+sign)
		}
		fallthrough
	default:
		pattern = strings.NewReplacer(edges...).Replace(pattern)
	}
	if program == "ag" || flags.Has("-i -y --ignore-case -S --smart-case") {
		return "(?mi)" + pattern
	}
	return "(?m)" + pattern
}
