package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

// PluginPrefix starts the key of each plugin's settings.
const PluginPrefix = "archimedes."

// settingsDepth is the nesting of the deepest setting, compaction.modelOverrides.MODEL.reserveTokens.
const settingsDepth = 4

// piSaveTime is the longest that a start waits for Pi to finish saving the settings.
const piSaveTime = time.Second

// AgentDir returns the directory that holds the user's settings, credentials and sessions.
func AgentDir(env environ.Env, workDir string) string {
	if dir := env.Get("PI_CODING_AGENT_DIR"); dir != "" {
		return env.Abs(workDir, dir)
	}
	return filepath.Join(env.Home(), ".pi", "agent")
}

// ProjectDir returns the directory that holds a project's settings and resources.
func ProjectDir(workDir string) string { return filepath.Join(workDir, ".pi") }

// Load reads the user's settings and, unless projectDir is "", a project's. A bad value is reported by its key and
// ignored, and so is a file that does not parse.
func Load(agentDir, projectDir string) (*Settings, []error) {
	l := newLoader()
	problems := l.overlay(Layer{Dir: agentDir})
	if projectDir != "" {
		problems = append(problems, l.overlay(Layer{Dir: projectDir, Project: true})...)
	}
	return l.settings, problems
}

// Save stores one of the user's settings.
func Save(ctx context.Context, agentDir string, value any, keys ...string) error {
	return EditJSON(ctx, filepath.Join(agentDir, "settings.json"), 0o666, func(doc *Document) error {
		return doc.Set(value, keys...)
	})
}

// Check returns what Load would find wrong with the values of the user's settings, by key.
func Check(settings jsonx.Value) (problems []error) {
	var members map[string]jsonx.Value
	if err := DecodeValue(settings, &members); err != nil {
		return []error{err}
	}
	return newLoader().read(members, new(Layer))
}

// loader fills in settings, file by file.
type loader struct {
	settings *Settings
	declared map[string]*Setting
}

// newLoader starts from the defaults.
func newLoader() loader {
	l := loader{&Settings{Plugins: map[string]jsonx.Value{}}, map[string]*Setting{}}
	for _, section := range l.settings.Sections() {
		for i := range section.Settings {
			setting := &section.Settings[i]
			setting.reset()
			l.declared[setting.Key] = setting
		}
	}
	return l
}

func (l loader) overlay(layer Layer) (problems []error) {
	defer func() { l.settings.Layers = append(l.settings.Layers, layer) }()
	path := filepath.Join(layer.Dir, "settings.json")
	members, err := readSettings(path)
	if err != nil {
		return []error{fmt.Errorf("%w; the file is ignored", err)}
	}
	layer.Hooks = members["hooks"]
	delete(members, "hooks")
	layer.LanguageServers = members["languageServers"]
	delete(members, "languageServers")
	for key, value := range members {
		if strings.HasPrefix(key, PluginPrefix) {
			delete(members, key)
			if !layer.Project {
				l.settings.Plugins[key] = value
			}
		}
	}
	for _, err := range l.read(members, &layer) {
		problems = append(problems, fmt.Errorf("%s: %w; it is ignored", path, err))
	}
	return problems
}

func (l loader) read(members map[string]jsonx.Value, layer *Layer) (problems []error) {
	renameLegacyKeys(members)
	eachLeaf(members, nil, func(keys []string, value jsonx.Value) {
		if layer.Project && l.isUserOnly(keys) {
			return
		}
		if err := l.set(layer, keys, value); err != nil {
			problems = append(problems, err)
		}
	})
	return problems
}

// isUserOnly reports whether the keys lead to a setting that a project cannot set, or into one.
func (l loader) isUserOnly(keys []string) bool {
	for i := range keys {
		if setting := l.declared[strings.Join(keys[:i+1], ".")]; setting != nil && setting.UserOnly {
			return true
		}
	}
	return false
}

// readSettings tries again if it may have caught Pi, which empties the file and then fills it, half way.
func readSettings(path string) (members map[string]jsonx.Value, err error) {
	err = ReadJSON(path, &members)
	if err == nil && len(members) > 0 {
		return members, nil
	}
	safefile.AwaitUnlocked(path, piSaveTime)
	err = ReadJSON(path, &members)
	return members, err
}

// settingsFile has the keys of settings.json.
type settingsFile struct {
	*Settings
	*Layer
}

// set stores one value, or else changes nothing. Keys that only Pi knows are no fault.
func (l loader) set(layer *Layer, keys []string, value jsonx.Value) error {
	key, alone := strings.Join(keys, "."), jsonx.MustMarshal(nest(value, keys))
	// A failed decode may leave half a value behind, so try it on a spare first.
	try := func(loosely bool) error {
		return json.Unmarshal(alone, new(settingsFile),
			jsonx.Options, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(loosely))
	}
	err := try(false)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		switch {
		case !errors.Is(err, json.ErrUnknownName):
			return fmt.Errorf("%s %s", keyOf(wrong), describeError(wrong))
		case try(true) == nil:
			return fmt.Errorf("%s is not written in camelCase, as in defaultModel", key)
		}
		return nil
	}
	if setting := l.declared[key]; setting != nil && setting.takesOneWord() {
		return setting.choose(value)
	}
	return jsonx.Unmarshal(alone, &settingsFile{l.settings, layer})
}

// eachLeaf visits each value that is not null, and is no object with members.
func eachLeaf(members map[string]jsonx.Value, parents []string, visit func(keys []string, value jsonx.Value)) {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		keys, value := append(slices.Clip(parents), key), members[key]
		var children map[string]jsonx.Value
		if value.Kind() == '{' && len(keys) < settingsDepth {
			_ = jsonx.Unmarshal(value, &children) // the file has been parsed
		}
		if len(children) > 0 {
			eachLeaf(children, keys, visit)
		} else if value.Kind() != 'n' {
			visit(keys, value)
		}
	}
}

// renameLegacyKeys reads the spellings of earlier versions of Pi.
func renameLegacyKeys(members map[string]jsonx.Value) {
	if mode, ok := members["queueMode"]; ok && members["steeringMode"] == nil {
		members["steeringMode"] = mode
	}
	var retry, provider map[string]jsonx.Value
	if jsonx.Unmarshal(members["retry"], &retry) == nil && retry["maxDelayMs"] != nil {
		if jsonx.Unmarshal(retry["provider"], &provider) != nil || provider == nil {
			provider = map[string]jsonx.Value{}
		}
		if provider["maxRetryDelayMs"] == nil {
			provider["maxRetryDelayMs"] = retry["maxDelayMs"]
		}
		retry["provider"] = jsonx.MustMarshal(provider)
		members["retry"] = jsonx.MustMarshal(retry)
	}
	var skills map[string]jsonx.Value
	if jsonx.Unmarshal(members["skills"], &skills) == nil {
		delete(members, "skills")
		if directories, ok := skills["customDirectories"]; ok {
			members["skills"] = directories
		}
	}
}
