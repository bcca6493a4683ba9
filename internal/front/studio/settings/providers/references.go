package providers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/front/studio/preferences"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// renaming gives a provider its new id wherever the user's files and those of a trusted project name it.
type renaming struct {
	edit.Files
	from, to string
}

// mention is where a JSON file may name a provider, as keys with dots between them. A * stands for any key.
type mention struct {
	path string
	// rewrite changes what stands there.
	rewrite func(doc *config.Document, keys []string) error
}

func (r renaming) apply(ctx context.Context) error {
	settings := []mention{
		{"defaultProvider", r.inID},
		{"defaultModel", r.inModel},
		{"enabledModels", r.inModels},
		{"modelThinkingLevels", r.inKeys},
		{"compaction.modelOverrides", r.inKeys},
		{"*.model", r.inModel}, // a plugin's
	}
	files := map[string][]mention{
		filepath.Join(r.AgentDir, "settings.json"):           settings,
		filepath.Join(r.AgentDir, resources.LocalAgentsFile): {{"*.model", r.inModel}},
		preferences.File(r.AgentDir):                         {{"commitModel", r.inModel}},
	}
	for _, path := range (servers.Place{Env: r.Env, AgentDir: r.AgentDir}).Files() {
		files[path] = []mention{{"*.*.auth.provider", r.inID}}
	}
	if r.Trusted() {
		files[filepath.Join(config.ProjectDir(r.WorkDir), "settings.json")] = settings
	}
	failures := r.inAgents()
	for path, mentions := range files {
		failures = append(failures, r.inFile(ctx, path, mentions))
	}
	return errors.Join(failures...)
}

func (r renaming) inFile(ctx context.Context, path string, mentions []mention) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return config.EditJSON(ctx, path, 0o666, func(doc *config.Document) (err error) {
		for _, m := range mentions {
			for _, keys := range matching(doc, nil, strings.Split(m.path, ".")) {
				err = errors.Join(err, m.rewrite(doc, keys))
			}
		}
		return err
	})
}

// matching returns the paths below some keys that a pattern describes.
func matching(doc *config.Document, keys, pattern []string) (paths [][]string) {
	if len(pattern) == 0 {
		return [][]string{keys}
	}
	members, _ := jsonx.Members(doc.Get(keys...))
	for _, member := range members {
		if pattern[0] == "*" || pattern[0] == member.Name {
			paths = append(paths, matching(doc, append(slices.Clip(keys), member.Name), pattern[1:])...)
		}
	}
	return paths
}

// model takes provider/id, also as a pattern or with a thinking level.
func (r renaming) model(name string) string {
	if provider, id, found := strings.Cut(name, "/"); found && strings.EqualFold(provider, r.from) {
		return r.to + "/" + id
	}
	return name
}

func (r renaming) inID(doc *config.Document, keys []string) error {
	if !jsonx.Same(doc.Get(keys...), jsonx.MustMarshal(r.from)) {
		return nil
	}
	return doc.Set(r.to, keys...)
}

func (r renaming) inModel(doc *config.Document, keys []string) error {
	var name string
	_ = jsonx.Unmarshal(doc.Get(keys...), &name) // what is no name stays as it is
	if r.model(name) == name {
		return nil
	}
	return doc.Set(r.model(name), keys...)
}

func (r renaming) inModels(doc *config.Document, keys []string) error {
	var names []string
	if isList := jsonx.Unmarshal(doc.Get(keys...), &names) == nil; !isList || len(names) == 0 {
		return nil
	}
	for i, name := range names {
		names[i] = r.model(name)
	}
	return doc.Set(names, keys...)
}

func (r renaming) inKeys(doc *config.Document, keys []string) error {
	members, _ := jsonx.Members(doc.Get(keys...))
	for _, member := range members {
		if name := r.model(member.Name); doc.Get(append(slices.Clip(keys), name)...) == nil {
			doc.Rename(member.Name, name, keys...)
		}
	}
	return nil
}

func (r renaming) inAgents() (failures []error) {
	agents, _ := resources.LoadAgents(resources.AgentPlaces(r.Env, r.AgentDir, r.WorkDir), r.AgentDir, r.Trusted())
	for _, agent := range agents {
		own, err := resources.ReadAgent(agent.Path)
		if err != nil || r.model(own.Model) == own.Model {
			continue
		}
		own.Model = r.model(own.Model)
		failures = append(failures, edit.Rewrite(agent.Path, func(content []byte) ([]byte, error) {
			return resources.EditAgent(content, own)
		}))
	}
	return failures
}
