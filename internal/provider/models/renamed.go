package models

import (
	"context"
	"maps"
	"path/filepath"

	"archimedes/internal/store/config"
)

// renamings lets a provider's former id go on naming it, in sessions and in the files of other projects.
type renamings struct {
	Version int `json:"version"`
	// Renamed has the present id for each former one.
	Renamed map[string]string `json:"renamed"`
}

func renamingsFile(agentDir string) string {
	return filepath.Join(agentDir, "archimedes", "providers.json")
}

func readRenamings(agentDir string) map[string]string {
	var file renamings
	_ = config.ReadJSON(renamingsFile(agentDir), &file) // a former id is then reported as unknown
	return file.Renamed
}

// NoteRenaming records that a provider has another id or, for "", that it is gone. It takes effect with Reload.
func (r *Registry) NoteRenaming(ctx context.Context, from, to string) error {
	if to == "" && len(readRenamings(r.opts.AgentDir)) == 0 {
		return nil
	}
	return config.EditJSON(ctx, renamingsFile(r.opts.AgentDir), 0o644, func(doc *config.Document) error {
		file := renamings{Version: 1, Renamed: map[string]string{}}
		if err := doc.Decode(&file); err != nil {
			return err
		}
		renamed := map[string]string{}
		maps.Copy(renamed, file.Renamed)
		renamed[from] = to
		for former, present := range renamed {
			if present == from {
				renamed[former] = to
			}
		}
		maps.DeleteFunc(renamed, func(former, present string) bool { return present == "" || former == to })
		if err := doc.Set(file.Version, "version"); err != nil {
			return err
		}
		return doc.Set(renamed, "renamed")
	})
}

// presentID returns the id that a provider has now. One that is in use always means the provider that has it.
func (ps *providerSet) presentID(id string) string {
	if ps.provider(id) != nil || ps.leftOut[id] != nil || ps.renamed == nil || ps.renamed()[id] == "" {
		return id
	}
	return ps.renamed()[id]
}
