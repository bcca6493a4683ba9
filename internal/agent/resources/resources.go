// Package resources finds what users and projects add to a conversation: instruction files, skills, prompt
// templates and extensions. It also writes the system prompt that presents them.
package resources

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"archimedes/internal/agent/packages"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
)

// Options are the command line's say in what is loaded. Their paths are absolute.
type Options struct {
	Skills, Templates, Themes                       []string
	NoSkills, NoTemplates, NoThemes, NoInstructions bool
	// Extensions are paths and sources of packages. They load even with NoExtensions.
	Extensions   []string
	NoExtensions bool
	// System replaces the built-in prompt and Append follows it, each in place of its file.
	System string
	Append []string
	// ShownDir and Platform are what the model is told, if its tools work on another machine.
	ShownDir, Platform string
}

// Set is everything that was found. It never changes.
type Set struct {
	Skills    []Skill
	Templates []Template
	// Themes are the paths of theme files.
	Themes []string
	// Extensions are in the order in which Pi loads them.
	Extensions []Extension
	// Missing are the packages that are not installed. Temporary are those that were installed for --extension.
	Missing, Temporary []packages.Package
	// Instructions are those of the system prompt.
	Instructions []InstructionFile
	// Withheld says that an instruction file imports another which only a trusted project may.
	Withheld bool

	workDir string
	// place says where the tools work.
	place    string
	system   string
	appended []string
	// reader has read the Instructions. It is nil if none are wanted.
	reader *instructionReader
}

type loader struct {
	env      environ.Env
	workDir  string
	layers   []config.Layer
	packages []installedPackage
	// explicit holds what --extension names.
	explicit []installedPackage
	missing  []packages.Package
	// named holds the files that a list or flag names one by one.
	named    map[string]bool
	problems []error
}

func newLoader(env environ.Env, workDir string, layers []config.Layer) *loader {
	l := &loader{env: env, workDir: workDir, layers: slices.Clone(layers), named: map[string]bool{}}
	slices.Reverse(l.layers) // the first to claim a name keeps it
	l.findPackages()
	return l
}

// Load reads the resources of the layers, the user's first and then a trusted project's. One that cannot be read is
// reported and left out.
func Load(env environ.Env, workDir string, layers []config.Layer, opts Options) (*Set, []error) {
	l := newLoader(env, workDir, layers)
	l.addExplicit(layers[0].Dir, opts.Extensions)
	set := &Set{workDir: workDir, system: opts.System, appended: opts.Append}
	set.place = fmt.Sprintf("Working directory: %s\nPlatform: %s", cmp.Or(opts.ShownDir, workDir),
		cmp.Or(opts.Platform, runtime.GOOS))
	if set.system == "" {
		set.system = l.nearestText("SYSTEM.md")
	}
	if len(set.appended) == 0 {
		set.appended = []string{l.nearestText("APPEND_SYSTEM.md")}
	}
	if !opts.NoInstructions {
		r := &instructionReader{env: env, project: projectRoot(env, workDir), seen: map[string]bool{}}
		r.trusted = slices.ContainsFunc(layers, func(layer config.Layer) bool { return layer.Project })
		r.readAtStart(layers[0].Dir, workDir)
		set.reader, set.Instructions = r, r.files
		set.Withheld = errors.Is(errors.Join(r.problems...), errOutside)
		l.problems = append(l.problems, r.problems...)
	}
	set.Skills = loadNamed(l, l.discover(skills, opts.Skills, opts.NoSkills), l.readSkill)
	set.Templates = loadNamed(l, l.discover(templates, opts.Templates, opts.NoTemplates), readTemplate)
	for _, file := range l.discover(themes, opts.Themes, opts.NoThemes) {
		set.Themes = append(set.Themes, file.Path)
	}
	set.Extensions = l.extensions(opts.NoExtensions)
	set.Missing = l.missing
	for _, pkg := range l.explicit {
		if pkg.Kind != packages.Local {
			set.Temporary = append(set.Temporary, pkg.Package)
		}
	}
	return set, l.problems
}

// MissingErrors tells of the missing packages, for whoever does not install them.
func (s *Set) MissingErrors() (problems []error) {
	for _, p := range s.Missing {
		advice := `run "archimedes update"`
		if p.Scope == packages.Temporary {
			advice = "start without --offline or PI_OFFLINE"
		}
		problems = append(problems, fmt.Errorf("the package %s is not installed: %s", p.Identity(), advice))
	}
	return problems
}

// NeedsTrust reports whether a project has anything that only a trusted project may load.
func NeedsTrust(env environ.Env, workDir string) bool {
	candidates := append(projectDirs(env, workDir, ".agents", "skills"), filepath.Join(workDir, ".mcp.json"))
	for _, folder := range claudeFolders {
		candidates = append(candidates, projectDirs(env, workDir, claudeDir, folder)...)
	}
	for _, name := range []string{
		"settings.json", "mcp.json", "extensions", "skills", "prompts", "themes", "SYSTEM.md", "APPEND_SYSTEM.md",
	} {
		candidates = append(candidates, filepath.Join(config.ProjectDir(workDir), name))
	}
	for _, place := range AgentPlaces(env, "", workDir) {
		if place.NeedsTrust {
			candidates = append(candidates, place.Dir)
		}
	}
	return slices.ContainsFunc(candidates, exists)
}

func (l *loader) report(err error) { l.problems = append(l.problems, err) }

func sameFile(path, other string) bool {
	a, _ := os.Stat(path)
	b, _ := os.Stat(other)
	return os.SameFile(a, b)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
