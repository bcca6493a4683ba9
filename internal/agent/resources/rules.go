package resources

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/sys/environ"
)

// rule is an entry of a list that selects files instead of naming them.
type rule struct {
	sign    sign
	pattern string
}

// sign starts a rule. Where several rules match a file, the sign that comes later here wins.
type sign int

const (
	only    sign = iota // glob
	exclude             // !glob
	keep                // +path
	drop                // -path
)

// parseRule takes an entry without a sign for a glob.
func parseRule(env environ.Env, entry string) rule {
	r := rule{pattern: entry}
	if entry != "" {
		if at := strings.IndexByte("!+-", entry[0]); at >= 0 {
			r = rule{exclude + sign(at), entry[1:]}
		}
	}
	r.pattern = filepath.ToSlash(env.Abs("", r.pattern))
	return r
}

func isGlob(entry string) bool { return strings.ContainsAny(entry, "*?") }

func (r rule) enables() bool { return r.sign == only || r.sign == keep }

// matches tries a file's path, whole and from base, and a glob also its name. A skill answers to its directory's too.
func (r rule) matches(file, base string) bool {
	relative, _ := filepath.Rel(base, file)
	names := []string{filepath.ToSlash(file), filepath.ToSlash(relative)}
	found := slices.Contains(names, r.pattern)
	if r.sign == only || r.sign == exclude {
		found = slices.ContainsFunc(append(names, filepath.Base(file)), func(name string) bool {
			return doublestar.MatchUnvalidated(r.pattern, name)
		})
	}
	return found || IsSkillFile(file) && r.matches(filepath.Dir(file), base)
}

type rules []rule

func parseRules(env environ.Env, entries []string) (parsed rules) {
	for _, entry := range entries {
		parsed = append(parsed, parseRule(env, entry))
	}
	return parsed
}

// splitRules separates the rules that have a sign from the other entries.
func splitRules(env environ.Env, entries []string) (unsigned []string, signed rules) {
	for _, entry := range entries {
		if r := parseRule(env, entry); r.sign != only {
			signed = append(signed, r)
		} else if entry != "" {
			unsigned = append(unsigned, entry)
		}
	}
	return unsigned, signed
}

// allow lets the strongest matching rule decide. A file that matches none is allowed unless there are plain globs.
func (rs rules) allow(file, base string) bool {
	allowed, strongest := !slices.ContainsFunc(rs, func(r rule) bool { return r.sign == only }), only
	for _, r := range rs {
		if r.sign >= strongest && r.matches(file, base) {
			allowed, strongest = r.enables(), r.sign
		}
	}
	return allowed
}

// lastWord lets the last matching rule decide, if there is one.
func (rs rules) lastWord(file, base string) (allowed, decided bool) {
	for _, r := range slices.Backward(rs) {
		if r.matches(file, base) {
			return r.enables(), true
		}
	}
	return false, false
}
