package general

import (
	"context"
	"fmt"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/calls"
	"archimedes/protocol"
)

// ExtensionSwitch turns one of Pi's extensions on or off.
type ExtensionSwitch struct {
	Path    string `json:"path"`
	Enabled bool   `json:"enabled"`
}

func (e editor) listExtensions(context.Context, calls.None) (all []protocol.Extension, _ error) {
	projectDir := ""
	if e.Trusted() {
		projectDir = config.ProjectDir(e.WorkDir)
	}
	// Other pages report what is wrong with the settings and the resources.
	settings, _ := config.Load(e.AgentDir, projectDir)
	found, _ := resources.Load(e.Env, e.WorkDir, settings.Layers, resources.Options{
		NoSkills: true, NoTemplates: true, NoThemes: true, NoInstructions: true,
	})
	for _, extension := range found.Extensions {
		all = append(all, extension.Describe(e.ExtensionFailure(extension.Path)))
	}
	return all, nil
}

func (e editor) switchExtension(ctx context.Context, wanted ExtensionSwitch) error {
	all, _ := e.listExtensions(ctx, calls.None{})
	for _, extension := range all {
		if source := extension.SourceInfo; source.Path == wanted.Path {
			return e.Done(resources.SwitchExtension(ctx, e.Env, e.AgentDir, e.WorkDir, source, wanted.Enabled))
		}
	}
	return fmt.Errorf("there is no extension %s", wanted.Path)
}
