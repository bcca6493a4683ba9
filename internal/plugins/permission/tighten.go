package permission

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

// firstCatch returns the first of the rules that catches a use.
func firstCatch(rules []scope, u use, where *places) (rule rulefile.Rule, caught bool) {
	at := slices.IndexFunc(rules, func(s scope) bool { return s.catches(u, where) })
	if at < 0 {
		return rule, false
	}
	return rules[at].rule, true
}

// catches is covers for a rule that tightens, and so errs towards a match.
func (s scope) catches(u use, where *places) bool {
	switch {
	case s.tool != "":
		return slices.ContainsFunc(u.tools, func(name string) bool {
			return wildcard(plainName(s.tool), plainName(name))
		})
	case s.command != nil && u.unread != "":
		return spelledIn(s.command, u.unread)
	case s.command != nil:
		return u.command != nil && where.resembles(u.command, s.command)
	case s.reads != "" && u.named != "":
		return where.reaches(s.reads, u.named, false)
	case s.reads != "" && s.rule.List != rulefile.Deny: // what is hidden cannot be changed either
		return false
	}
	return u.written != "" && where.reaches(cmp.Or(s.reads, s.files.Text), u.written, u.whole)
}

// plainName evens out the ways in which a tool's name is spelled.
func plainName(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}

// wildcard lets * stand for slashes too.
func wildcard(pattern, text string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
	return matched || pattern == text
}

// spelledIn reports whether a line has all of a rule's words, wherever they stand.
func spelledIn(rule *script.Command, line string) bool {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()`'\"=", r) })
	return !slices.ContainsFunc(append(texts(rule.Args), rule.Program), func(wanted string) bool {
		return !slices.ContainsFunc(words, func(word string) bool {
			return likeWord(wanted, word) || wanted == path.Base(word)
		})
	})
}

// reaches reports whether a file is, or lies below, one that a pattern matches in any letter case. With whole, it may
// also lie above.
func (p *places) reaches(pattern, file string, whole bool) bool {
	return slices.ContainsFunc(readings(pattern), func(pattern string) bool {
		base, rest := p.splitPattern(pattern)
		if whole && rest == "" && within(file, base) && exists(base) {
			return true
		}
		below, err := filepath.Rel(strings.ToLower(base), strings.ToLower(file))
		if err != nil || !filepath.IsLocal(below) {
			return false
		}
		return rest == "" || doublestar.MatchUnvalidated(strings.ToLower(rest)+"/**", filepath.ToSlash(below))
	})
}

// readings returns a pattern and, since app/[id] is also a folder's name, the one that takes its brackets as they are.
func readings(pattern string) []string {
	literal := strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(pattern)
	return slices.Compact([]string{pattern, literal})
}

// splitPattern returns the real path with which a pattern starts, and the part from its first wildcard on.
func (p *places) splitPattern(pattern string) (base, rest string) {
	base = pattern
	if dir, below := strings.CutSuffix(pattern, "/*"); below {
		base = dir + "/"
	}
	if strings.ContainsAny(base, "*?[{") {
		base, rest = doublestar.SplitPattern(strings.TrimSuffix(base, "/"))
	}
	return resolve(p.project, p.env.Abs(p.project, shell.NativePath(base))), rest
}

// existing returns the real paths that a pattern stands for now. One without a wildcard need not exist.
func (p *places) existing(pattern string) (paths []string) {
	for _, pattern := range readings(pattern) {
		base, rest := p.splitPattern(pattern)
		if rest == "" {
			return []string{base}
		}
		matches, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithNoFollow()) // a bad pattern matches nothing
		for _, match := range matches {
			paths = append(paths, resolve(base, match))
		}
	}
	return paths
}

// forCopyAndOriginal is for an agent whose project is a copy of git's work tree. It gives each rule about that tree's
// files both ways: by their full path in the original, and from the top of the copy.
func forCopyAndOriginal(rules []scope, env environ.Env, rootDir string) (both []scope) {
	top := resolve(rootDir, cmp.Or(workTreeOf(resolve(rootDir, ".")), "."))
	for _, rule := range rules {
		pattern := &rule.reads
		if rule.reads == "" {
			pattern = &rule.files.Text
		}
		if *pattern != "" {
			full := resolve(rootDir, env.Abs(rootDir, shell.NativePath(*pattern)))
			if relative, _ := filepath.Rel(top, full); within(top, full) {
				*pattern = "./" + filepath.ToSlash(relative)
				both = append(both, rule)
			}
			*pattern = filepath.ToSlash(full)
		}
		both = append(both, rule)
	}
	return both
}

// applyPathRules shows the hidden files that may be read, and closes what is denied. It comes last, and wins.
func (c *confinement) applyPathRules(grants, denied []scope) {
	for _, grant := range grants {
		if grant.reads == "" {
			continue
		}
		for _, file := range c.where.existing(grant.reads) {
			for i, rule := range c.Rules {
				if rule.Access == sandbox.Hidden && within(file, rule.Path) {
					c.Rules[i].Access = sandbox.Read
				}
			}
			if c.Access(file) == sandbox.Hidden {
				c.add(sandbox.Read, file)
			}
		}
	}
	for _, rule := range denied {
		if rule.command != nil || rule.tool != "" {
			continue
		}
		for _, file := range c.where.existing(cmp.Or(rule.reads, rule.files.Text)) {
			c.Rules = slices.DeleteFunc(c.Rules, func(other sandbox.Rule) bool {
				return within(file, other.Path) && (rule.reads != "" || other.Access == sandbox.Write)
			})
			if rule.reads != "" {
				c.add(sandbox.Hidden, file)
			} else if c.Access(file) == sandbox.Write {
				c.add(sandbox.Read, file)
			}
		}
	}
}
