package permission

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/store/safefile"
	"archimedes/plugin"
	"archimedes/protocol"
)

// ruleSet is what files of rules say at one moment.
type ruleSet struct {
	// listed has each rule as it is written, whether it can be read or not.
	listed            []rulefile.Rule
	deny, ask, grants []scope
	// broken says why a rule that tightens may be missing.
	broken error
}

// savedRules keeps the rules of each file until that changes.
type savedRules struct {
	mu    sync.Mutex
	files map[rulefile.File]readRules
}

type readRules struct {
	ruleSet
	// info is nil for a file that is not there.
	info fs.FileInfo
}

// ruleFiles are the user's, and those of the working directory and of the top of its work tree.
type ruleFiles struct {
	user     rulefile.File
	projects []rulefile.File
	// top is "" unless it lies above the working directory.
	top string
}

// findRuleFiles looks once for each load, and not before the first call.
func findRuleFiles(root plugin.Host) func() ruleFiles {
	return sync.OnceValue(func() ruleFiles {
		info := root.Info()
		dir := safefile.RealPath(info.WorkDir)
		files := ruleFiles{
			user: rulefile.OfUser(info.AgentDir, root.Env().Home(), dir), projects: []rulefile.File{rulefile.OfProject(dir)},
		}
		if top := workTreeOf(dir); top != "" && top != dir {
			files.projects, files.top = append(files.projects, rulefile.OfProject(top)), top
		}
		return files
	})
}

func (s *savedRules) load(root plugin.Host, files ruleFiles) ruleSet {
	all := s.loadFile(root, files.user)
	for i, file := range files.projects {
		project := s.loadFile(root, file)
		if i > 0 {
			project.deny, project.ask = startingAt(files.top, project.deny), startingAt(files.top, project.ask)
		}
		all = ruleSet{
			listed: slices.Concat(all.listed, project.listed), grants: all.grants,
			deny: slices.Concat(all.deny, project.deny), ask: slices.Concat(all.ask, project.ask),
			broken: errors.Join(all.broken, project.broken),
		}
	}
	return all
}

// startingAt returns rules whose relative paths start at another directory than the project.
func startingAt(dir string, rules []scope) []scope {
	rules = slices.Clone(rules)
	for i := range rules {
		for _, pattern := range []*string{&rules[i].reads, &rules[i].files.Text} {
			if *pattern != "" && !isRooted(*pattern) && *pattern != "~" && !strings.HasPrefix(*pattern, "~/") {
				*pattern = filepath.ToSlash(dir) + "/" + *pattern
			}
		}
	}
	return rules
}

func (s *savedRules) loadFile(root plugin.Host, file rulefile.File) ruleSet {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, _ := os.Stat(file.Path) // reading it says what is wrong
	last, known := s.files[file]
	if known && unchanged(last.info, info) {
		return last.ruleSet
	}
	rules, warnings, err := file.Read()
	set, unread := parseRules(file.Path, rules)
	if err != nil {
		set = ruleSet{deny: last.deny, ask: last.ask, broken: err}
	}
	if set.broken != nil {
		warnings = append(warnings, set.broken.Error()+". Until that is mended, every call asks.")
	}
	for _, warning := range append(warnings, unread...) {
		root.Notify(protocol.SeverityWarning, warning)
	}
	if s.files == nil {
		s.files = map[rulefile.File]readRules{}
	}
	s.files[file] = readRules{set, info}
	return set
}

func unchanged(before, now fs.FileInfo) bool {
	if before == nil || now == nil {
		return before == now
	}
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size() &&
		before.Mode() == now.Mode()
}

// parseRules has a warning for each rule that cannot be read and would only have allowed something.
func parseRules(path string, rules []rulefile.Rule) (set ruleSet, warnings []string) {
	set.listed = slices.DeleteFunc(rules, isRemark)
	for _, rule := range set.listed {
		scopes, err := scopesOf(rule)
		switch {
		case err != nil && rule.List.Tightens():
			set.broken = fmt.Errorf("%s: in %s, %w", path, rule.List, err)
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("%s: in %s, %v", path, rule.List, err))
		case rule.List == rulefile.Deny:
			set.deny = append(set.deny, scopes...)
		case rule.List == rulefile.Ask:
			set.ask = append(set.ask, scopes...)
		default:
			set.grants = append(set.grants, scopes...)
		}
	}
	return set, warnings
}

// isRemark knows the entries with which people space and label a list.
func isRemark(rule rulefile.Rule) bool {
	text := strings.TrimSpace(rule.Text)
	return text == "" || !strings.Contains(text, "\n") && (text[0] == '#' || strings.HasPrefix(text, "// "))
}

func scopesOf(rule rulefile.Rule) ([]scope, error) {
	scopes, err := parseScopes(rule.Text)
	for i := range scopes {
		scopes[i].rule = rule
		scopes[i].leaves = rule.List == rulefile.Unsandboxed && scopes[i].command != nil
	}
	return scopes, err
}

// withRules is now for judging a call: the saved rules count too.
func (p *policy) withRules() policyState {
	now := p.now()
	now.saved = p.saved.load(now.root, now.ruleFiles())
	now.grants = slices.Concat(now.grants, now.saved.grants)
	return now
}

// grant allows scopes for the session or, in the user's file, for the project.
func (p *policy) grant(ctx context.Context, scopes []scope, leaves bool, source rulefile.Source) (err error) {
	user := p.now().ruleFiles().user
	var forSession []scope
	for _, granted := range scopes {
		granted.leaves = leaves && granted.command != nil
		granted.rule = rulefile.Rule{List: rulefile.Allow, Text: granted.text, Source: rulefile.Session}
		if granted.leaves {
			granted.rule.List = rulefile.Unsandboxed
		}
		if source != rulefile.Session && err == nil {
			err = user.Add(ctx, granted.rule.List, granted.text)
		}
		if source == rulefile.Session || err != nil {
			forSession = append(forSession, granted)
		}
	}
	p.change(func(s *policyState) { s.grants = append(s.grants, forSession...) })
	return err
}

// remove takes back a grant of the session, or a saved rule.
func (p *policy) remove(ctx context.Context, rule rulefile.Rule) error {
	now := p.now()
	switch rule.Source {
	case rulefile.Session:
		p.change(func(s *policyState) {
			s.grants = slices.DeleteFunc(slices.Clone(s.grants), func(grant scope) bool { return grant.rule == rule })
		})
		return nil
	case rulefile.Repository:
		var err error
		for _, file := range now.ruleFiles().projects {
			if slices.Contains(p.saved.loadFile(now.root, file).listed, rule) {
				err = errors.Join(err, file.Remove(ctx, rule))
			}
		}
		return err
	}
	return now.ruleFiles().user.Remove(ctx, rule)
}
