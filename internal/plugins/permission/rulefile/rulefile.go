// Package rulefile reads and edits the files of saved permission rules. It does not know what a rule means.
package rulefile

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
)

const version = 1

// List says what a rule does to the calls that it matches.
type List string

// The lists.
const (
	Deny        List = "deny"
	Ask         List = "ask"
	Allow       List = "allow"
	Unsandboxed List = "unsandboxed"
)

// Tightens reports whether the list's rules only take away.
func (l List) Tightens() bool { return l == Deny || l == Ask }

// Source says where a rule is from.
type Source string

// The sources. Everywhere and Project are both in the user's file, and Session is in none.
const (
	Session    Source = "session"
	Project    Source = "project"
	Everywhere Source = "everywhere"
	Repository Source = "repository"
)

// Rule is one entry of a list.
type Rule struct {
	List   List   `json:"list"`
	Text   string `json:"text"`
	Source Source `json:"source"`
}

// File is the user's file, or the one that comes with a project.
type File struct {
	Path string
	// project is the real path of the project, and home is what ~ stands for in a project's key.
	project, home string
	inRepository  bool
}

// OfUser returns the user's file, as it applies to a project.
func OfUser(agentDir, home, project string) File {
	return File{Path: filepath.Join(agentDir, "archimedes", "permissions.json"), project: project, home: home}
}

// OfProject returns the file that comes with a project.
func OfProject(project string) File {
	return File{Path: filepath.Join(project, ".pi", "permissions.json"), inRepository: true}
}

// lists and layout are there so that a value of the wrong type is reported with its place.
type lists struct {
	Deny        []string `json:"deny,case:ignore"`
	Ask         []string `json:"ask,case:ignore"`
	Allow       []string `json:"allow,case:ignore"`
	Unsandboxed []string `json:"unsandboxed,case:ignore"`
}

type layout struct {
	lists
	Version  int              `json:"version"`
	Projects map[string]lists `json:"projects,case:ignore"`
}

// section is one list in a file, under its keys as they were typed.
type section struct {
	list   List
	source Source
	keys   []string
	texts  []string
}

// Read returns the rules that apply to the project, and a warning for each key that is ignored.
func (f File) Read() (rules []Rule, warnings []string, err error) {
	doc, err := config.ReadDocument(f.Path)
	if err != nil {
		return nil, nil, err
	}
	sections, warnings, err := f.sections(doc)
	for _, s := range sections {
		for _, text := range s.texts {
			rules = append(rules, Rule{s.list, text, s.source})
		}
	}
	return rules, warnings, err
}

func (f File) sections(doc *config.Document) (sections []section, warnings []string, _ error) {
	var whole layout
	if err := doc.Decode(&whole); err != nil {
		return nil, nil, err
	}
	if whole.Version > version {
		return nil, nil, fmt.Errorf("%s has version %d, which takes a newer release", f.Path, whole.Version)
	}
	var visit func(object jsonx.Value, source Source, parents ...string)
	visit = func(object jsonx.Value, source Source, parents ...string) {
		members, _ := jsonx.Members(object) // null has none
		for _, member := range members {
			s := section{list: List(strings.ToLower(member.Name)), source: source}
			s.keys = append(slices.Clip(parents), member.Name)
			switch {
			case s.list == "version" || s.list == "$schema":
			case s.list.Tightens() || !f.inRepository && (s.list == Allow || s.list == Unsandboxed):
				_ = jsonx.Unmarshal(member.Value, &s.texts) // Decode has checked it.
				sections = append(sections, s)
			case f.inRepository:
				warnings = append(warnings, fmt.Sprintf("%s: %q is ignored, since a project can only ask and deny",
					f.Path, member.Name))
			case s.list == "projects" && source == Everywhere:
				projects, _ := jsonx.Members(member.Value)
				for _, project := range projects {
					if f.isProject(project.Name) {
						visit(project.Value, Project, member.Name, project.Name)
					} else if !namesDirectory(f.expand(project.Name)) {
						warnings = append(warnings, fmt.Sprintf(
							"%s: %q is ignored, since a key of projects is the full path of one directory",
							f.Path, project.Name))
					}
				}
			default:
				warnings = append(warnings, fmt.Sprintf(
					"%s: %q is ignored, since the lists are allow, ask, deny and unsandboxed", f.Path, member.Name))
			}
		}
	}
	if f.inRepository {
		visit(doc.Get(), Repository)
	} else {
		visit(doc.Get(), Everywhere)
	}
	return sections, warnings, nil
}

func (f File) isProject(key string) bool {
	key = f.expand(key)
	return filepath.IsAbs(key) && safefile.RealPath(filepath.Clean(key)) == f.project
}

func (f File) expand(key string) string {
	if first, below, _ := strings.Cut(key, "/"); first == "~" || first == "$HOME" || first == "${HOME}" {
		return filepath.Join(f.home, below)
	}
	return key
}

// namesDirectory also takes the paths of another system, with which the file may be shared.
func namesDirectory(path string) bool {
	return (strings.IndexAny(path, `/\`) == 0 || strings.Index(path, ":") == 1) && !strings.Contains(path, "*")
}

// Add saves a rule for the project in the user's file.
func (f File) Add(ctx context.Context, list List, text string) error {
	return f.edit(ctx, func(doc *config.Document, sections []section) error {
		keys, found := []string{"projects", f.project, string(list)}, false
		for _, s := range sections {
			if s.list == list && slices.Contains(s.texts, text) {
				return nil
			}
			if s.list == list && s.source == Project {
				keys, found = s.keys, true
			} else if s.source == Project && !found {
				copy(keys, s.keys[:2])
			}
		}
		if doc.Get("version") == nil {
			if err := doc.Set(version, "version"); err != nil {
				return err
			}
		}
		return doc.Append(text, keys...)
	})
}

// Remove takes a rule out, if it is there.
func (f File) Remove(ctx context.Context, rule Rule) error {
	return f.edit(ctx, func(doc *config.Document, sections []section) error {
		for _, s := range sections {
			if s.list != rule.List || s.source != rule.Source || !slices.Contains(s.texts, rule.Text) {
				continue
			}
			// Of two lists under the same keys, only the later can be written.
			var stored []string
			_ = jsonx.Unmarshal(doc.Get(s.keys...), &stored) // Decode has checked it.
			if !slices.Equal(stored, s.texts) {
				return fmt.Errorf("%s has %q twice. Merge the two, or remove the rule there", f.Path,
					strings.Join(s.keys, "."))
			}
			left := slices.DeleteFunc(s.texts, func(text string) bool { return text == rule.Text })
			if err := doc.Update(jsonx.MustMarshal(left), s.keys...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f File) edit(ctx context.Context, change func(*config.Document, []section) error) error {
	return config.EditJSON(ctx, f.Path, 0o600, func(doc *config.Document) error {
		sections, _, err := f.sections(doc)
		if err != nil {
			return err
		}
		return change(doc, sections)
	})
}
