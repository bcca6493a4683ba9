// Package sandbox confines a command and all that it starts, with what the operating system has built in.
//
// On Linux three things work together. Landlock decides where the command may write and connect. A mount namespace
// makes the exceptions within those places read-only, and hides files. A seccomp listener makes the changes in the
// places that have exceptions, keeps the secrets of any file that is opened, and tells what was refused.
package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Level is what confines commands on this machine.
type Level int

// The levels.
const (
	// None confines nothing.
	None Level = iota
	// Landlock is the level where namespaces are refused.
	Landlock
	// Namespaces adds a mount namespace to Landlock.
	Namespaces
	// Seatbelt is macOS's sandbox-exec.
	Seatbelt
)

// Access is what a command may do with a file.
type Access int

// The kinds of access. Read is that of any path without a rule.
const (
	Read Access = iota
	Write
	Hidden
)

// Rule gives the access to a path and all below it. The path leads through no link, and need not exist.
type Rule struct {
	Path   string
	Access Access
}

// Redaction gives a command other content in place of a file's. It can neither change nor move that file.
type Redaction struct {
	Path    string
	Content []byte
	// Quiet says that the command's reading it is not worth telling.
	Quiet bool
}

// Policy says what a command may do.
type Policy struct {
	// Rules apply from the longest path that matches. Of two for one path, the later one counts.
	Rules []Rule
	// Redactions are for the files that are known when the command starts. They are made on Linux alone.
	Redactions []Redaction `json:",omitzero"`
	// Redact, if set, has the listener hear of every file that is opened, and is asked about each other file of
	// secrets. The calls come one at a time.
	Redact func(path string) (r Redaction, redacted bool) `json:"-"`
	// Exemptions and Project, whose dependencies have no secrets, count once Redact is out of reach.
	Exemptions []Exemption `json:",omitzero"`
	Project    string      `json:",omitzero"`
	// MayRestore, if set, reports whether an earlier command may have kept a copy of a file without its secrets.
	// Redact is then also asked before the file is replaced or removed.
	MayRestore func(path string) bool `json:"-"`
	// Written, if set, is told what the command writes.
	Written *Written `json:"-"`
	// Sockets are the Unix sockets, or directories of them, that it may reach besides those that it makes.
	Sockets []string
	// Offline closes the network, but for Hosts and for the servers that confined commands have started.
	Offline bool
	// Hosts are as in "example.com", "*.example.com" and "localhost:5432".
	Hosts []string
	// GitConfigs are the files, read-only by a rule, in which git may still record the upstreams of branches, and
	// the work trees of submodules.
	GitConfigs []string
	// Kept are git's directories for work trees that it cannot remove. Git would go on to empty them all the same.
	Kept []string `json:",omitzero"`
	// StopsGit, if set, is asked when git is about to change a work tree, and may say why it is not to begin.
	StopsGit func(dir string, args []string) (refusal string) `json:"-"`
	// Outside are the steps of the script, as script.Steps words them, that are not confined.
	Outside []string `json:"-"`
	// Servers is shared by the commands that may reach each other's. It may be nil.
	Servers *Servers `json:"-"`
}

// Access returns what holds for a path that leads through no link.
func (p *Policy) Access(path string) Access { return p.ruleFor(path).Access }

func (p *Policy) ruleFor(path string) (best Rule) {
	for _, rule := range p.Rules {
		if len(rule.Path) >= len(best.Path) && within(rule.Path, path) {
			best = rule
		}
	}
	if best.Access != Write {
		return best
	}
	for _, rule := range p.Rules {
		if rule.Access != Write && len(rule.Path) > len(best.Path) && withinAnyCase(rule.Path, path) {
			best = rule
		}
	}
	return best
}

// delegates reports whether a path may be written by a rule that has exceptions. Landlock knows none, and nothing can be
// mounted on a file that is missing. So the kernel refuses all changes there, and the listener makes those that it allows.
func (p *Policy) delegates(path string) bool {
	own := p.ruleFor(path)
	return own.Access == Write && slices.ContainsFunc(p.Rules, func(rule Rule) bool {
		return rule.Access != Write && rule.Path != own.Path && within(own.Path, rule.Path)
	})
}

// isFixed reports whether a rule or a socket's permit is at or below a path. To move that or to put a link there would
// have it apply to another file.
func (p *Policy) isFixed(path string) bool {
	return slices.Contains(p.Sockets, path) ||
		slices.ContainsFunc(p.Rules, func(rule Rule) bool { return withinAnyCase(path, rule.Path) })
}

// isException reports whether a path that may not be written lies below one that may.
func (p *Policy) isException(path string) bool {
	return slices.ContainsFunc(p.Rules, func(rule Rule) bool { return rule.Access == Write && within(rule.Path, path) })
}

func (p *Policy) delegatesAny() bool {
	return slices.ContainsFunc(p.Rules, func(rule Rule) bool { return rule.Access == Write && p.delegates(rule.Path) })
}

func (p *Policy) keeps(path string) bool {
	isLock := filepath.Ext(path) == ".lock" || filepath.Base(path) == "locked"
	return !isLock && slices.ContainsFunc(p.Kept, func(dir string) bool { return within(dir, path) })
}

func (p *Policy) allowsSocket(path string) bool {
	return slices.ContainsFunc(p.Sockets, func(allowed string) bool { return within(allowed, path) })
}

// ordered returns the rules that count, each after those above it.
func (p *Policy) ordered() []Rule {
	rules := slices.Clone(p.Rules)
	slices.Reverse(rules)
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(rules, func(a, b Rule) bool { return a.Path == b.Path })
}

// withinAnyCase is for the file systems that take .MCP.json for .mcp.json.
func withinAnyCase(dir, path string) bool {
	start := path[:min(len(path), len(dir))]
	return strings.EqualFold(start, dir) && within(start, path)
}

func within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return found && (rest == "" || rest[0] == filepath.Separator)
}
