package general

import (
	"context"
	"fmt"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

const switchKey = "enabled"

// Plugin is what a plugin declares.
type Plugin struct {
	ID          string         `json:"id"`
	Description string         `json:"description"`
	Required    bool           `json:"required"`
	Fields      []plugin.Field `json:"fields"`
}

// Plugins is the manifest with the user's settings.
type Plugins struct {
	Path    string   `json:"path"`
	Plugins []Plugin `json:"plugins"`
	// Values has each plugin's settings and its switch, "enabled", by its id.
	Values   map[string]plugin.Values `json:"values"`
	Problems []string                 `json:"problems"`
}

// PluginsChange is Plugins.Values as they were read and as they should be. One that is left out takes its default.
type PluginsChange struct {
	Was       map[string]map[string]jsonx.Value `json:"was"`
	Values    map[string]map[string]jsonx.Value `json:"values"`
	Overwrite bool                              `json:"overwrite,omitzero"`
}

func (e editor) listPlugins(context.Context, calls.None) (Plugins, error) {
	if _, err := config.ReadDocument(e.path()); err != nil {
		return Plugins{}, err
	}
	settings, _ := config.Load(e.AgentDir, "") // the form reports the other settings
	all := Plugins{Path: e.path(), Values: map[string]plugin.Values{}}
	for _, p := range e.Plugins {
		configured, problems := manifest.Configure(p, settings)
		configured.Values[switchKey] = configured.On
		all.Values[p.ID] = configured.Values
		all.Problems = append(all.Problems, edit.Messages(problems...)...)
		all.Plugins = append(all.Plugins, Plugin{p.ID, p.Description, p.Required, plugin.InForms(p.Settings)})
	}
	return all, nil
}

func (e editor) savePlugins(ctx context.Context, change PluginsChange) error {
	return e.Done(config.EditJSON(ctx, e.path(), 0o666, func(doc *config.Document) error {
		now, err := e.listPlugins(ctx, calls.None{})
		if err != nil {
			return err
		}
		for _, p := range e.Plugins {
			for _, field := range append(plugin.InForms(p.Settings), plugin.Field{Key: switchKey, Default: true}) {
				was, wanted := change.Was[p.ID][field.Key], change.Values[p.ID][field.Key]
				if jsonx.Same(was, wanted) {
					continue
				}
				_, clash := edit.Merge(was, wanted, jsonx.MustMarshal(now.Values[p.ID][field.Key]))
				if clash && !change.Overwrite {
					return edit.Changed(e.path())
				}
				if err := e.store(doc, p, field, wanted); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

func (e editor) store(doc *config.Document, p plugin.Plugin, field plugin.Field, wanted jsonx.Value) error {
	value, err := field.Read(wanted)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %s %w", p.ID, field.Key, err)
	case field.Key != switchKey:
		return manifest.Store(p, doc, field.Key, value)
	case p.Required:
		return fmt.Errorf("%s cannot be switched off", p.ID)
	}
	return e.Plugins.Switching(p, value.(bool))(doc)
}
