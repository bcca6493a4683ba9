package walk

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
)

const globSyntax = `*?[\`

// ignores are the rules of one directory, which take precedence over those further out.
type ignores struct {
	dir   string
	rules []rule
	outer *ignores
}

// rule is a line of gitignore(5).
type rule struct {
	// matches is given the path from the rule's directory if the rule is anchored, and else the last name alone.
	matches                     func(string) bool
	anchored, negated, dirsOnly bool
}

func (g *ignores) exclude(path string, isDir bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; g != nil; g = g.outer {
		for _, r := range slices.Backward(g.rules) {
			subject := name
			if r.anchored {
				subject = path[len(g.dir):]
			}
			if (isDir || !r.dirsOnly) && r.matches(subject) {
				return !r.negated
			}
		}
	}
	return false
}

func globalRules(env environ.Env) []rule {
	config := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config"))
	if !filepath.IsAbs(config) {
		return nil
	}
	return readRules(filepath.Join(config, "git", "ignore"))
}

const maxRulesSize = 16 << 20

// readRules takes a file that cannot be read for an empty one, as Git does.
func readRules(path string) []rule {
	data, _ := safefile.Read(path, maxRulesSize)
	return parseRules(string(data))
}

func parseRules(text string) []rule {
	var rules []rule
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		pattern := strings.TrimRight(line, " ")
		if strings.HasSuffix(pattern, `\`) && pattern != line {
			pattern += " "
		}
		if pattern == "" || pattern[0] == '#' {
			continue
		}
		var r rule
		pattern, r.negated = strings.CutPrefix(pattern, "!")
		pattern, r.dirsOnly = strings.CutSuffix(pattern, "/")
		r.anchored = strings.Contains(pattern, "/")
		r.matches = matcher(strings.TrimPrefix(pattern, "/"), r.anchored)
		rules = append(rules, r)
	}
	return rules
}

// matcher spares the two commonest kinds of rule, a name and *.ext, the cost of a glob.
func matcher(pattern string, anchored bool) func(string) bool {
	if !strings.ContainsAny(pattern, globSyntax) {
		return func(subject string) bool { return subject == pattern }
	}
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok && !anchored && !strings.ContainsAny(suffix, globSyntax) {
		return func(name string) bool { return strings.HasSuffix(name, suffix) }
	}
	// Git has no {a,b}, and its dir/** does not match dir.
	pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(pattern)
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	return func(subject string) bool { return doublestar.MatchUnvalidated(pattern, subject) }
}
