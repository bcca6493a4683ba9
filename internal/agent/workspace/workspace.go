// Package workspace loads what an agent finds in its working directory and its home: trust, settings and resources.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/protocol"
)

// Spec says what to load.
type Spec struct {
	Env           environ.Env
	AgentDir, Dir string
	// Trust outranks the saved decision about the project.
	Trust     config.Trust
	Resources resources.Options
}

// Workspace is safe for concurrent use. Only its settings change, and what extensions say as they start.
type Workspace struct {
	Env           environ.Env
	AgentDir, Dir string
	Trusted       bool
	// NeedsTrust says that the project has resources of its own, and that nobody has decided about them.
	NeedsTrust bool
	// Distrusted says that somebody has decided against it.
	Distrusted bool

	wanted    resources.Options
	resources atomic.Pointer[resources.Set]
	settings  atomic.Pointer[config.Settings]
	// extensionErrors is by the extensions' names.
	extensionErrors atomic.Pointer[map[string]string]
}

// Load leaves out what it cannot read, and returns that as problems.
func Load(spec Spec) (w *Workspace, problems []error) {
	w = &Workspace{Env: spec.Env, AgentDir: spec.AgentDir, Dir: spec.Dir, wanted: spec.Resources}
	settings, problems := config.Load(w.AgentDir, "")
	trust := spec.Trust
	if trust == config.Undecided {
		saved, err := config.ProjectTrust(w.AgentDir, w.Dir, settings.DefaultProjectTrust)
		if err != nil {
			problems = append(problems, err)
		}
		trust = saved
	}
	w.Trusted = trust == config.Trusted
	w.Distrusted = trust == config.Distrusted
	if w.Trusted {
		settings, problems = config.Load(w.AgentDir, config.ProjectDir(w.Dir))
	}
	w.settings.Store(settings)

	problems = append(problems, w.Extend(nil, nil, nil)...)
	w.NeedsTrust = trust == config.Undecided && (w.Resources().Withheld || resources.NeedsTrust(w.Env, w.Dir))
	return w, problems
}

// Resources must not be changed.
func (w *Workspace) Resources() *resources.Set { return w.resources.Load() }

// Extend reads the resources again, with those at some more paths.
func (w *Workspace) Extend(skills, templates, themes []string) (unreadable []error) {
	wanted := w.wanted
	wanted.Skills = slices.Concat(wanted.Skills, skills)
	wanted.Templates = slices.Concat(wanted.Templates, templates)
	wanted.Themes = slices.Concat(wanted.Themes, themes)
	set, unreadable := resources.Load(w.Env, w.Dir, w.Settings().Layers, wanted)
	w.resources.Store(set)
	return unreadable
}

// SetExtensionErrors says why extensions do not run, by their names.
func (w *Workspace) SetExtensionErrors(byName map[string]string) { w.extensionErrors.Store(&byName) }

// Settings must not be changed.
func (w *Workspace) Settings() *config.Settings { return w.settings.Load() }

// Prefer changes a setting here, and saves it as the user's. The change holds even if saving fails.
// Calls must not overlap.
func (w *Workspace) Prefer(ctx context.Context, apply func(*config.Settings), value any, keys ...string) error {
	settings := *w.Settings()
	apply(&settings)
	w.settings.Store(&settings)
	if err := config.Save(ctx, w.AgentDir, value, keys...); err != nil {
		return fmt.Errorf("the setting was not saved: %w", err)
	}
	return nil
}

// Describe leaves out the scope of models.
func (w *Workspace) Describe() protocol.Workspace {
	described := protocol.Workspace{
		WorkDir: w.Dir, Trusted: w.Trusted, NeedsTrust: w.NeedsTrust, Themes: w.Resources().Themes,
	}
	failed := cmp.Or(w.extensionErrors.Load(), new(map[string]string))
	for _, e := range w.Resources().Extensions {
		described.Extensions = append(described.Extensions, e.Describe((*failed)[e.Name]))
	}
	loaded := &described.Loaded
	for _, file := range w.Resources().Instructions {
		loaded.Instructions = append(loaded.Instructions, file.Path)
	}
	for _, skill := range w.Resources().Skills {
		loaded.Skills = append(loaded.Skills, skill.Name)
	}
	for _, template := range w.Resources().Templates {
		loaded.Templates = append(loaded.Templates, template.Name)
	}
	return described
}

// Commands lists the templates and the skills.
func (w *Workspace) Commands() (commands []protocol.SlashCommand) {
	for _, t := range w.Resources().Templates {
		commands = append(commands, protocol.SlashCommand{
			Name: t.Name, Description: t.Description, Source: "prompt", SourceInfo: t.Source,
		})
	}
	for _, s := range w.Resources().Skills {
		commands = append(commands, protocol.SlashCommand{
			Name: resources.SkillPrefix + s.Name, Description: s.Description, Source: "skill", SourceInfo: s.Source,
		})
	}
	return commands
}
