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
	s := defaults()
	problems := s.overlay(Layer{Dir: agentDir})
	if projectDir != "" {
		problems = append(problems, s.overlay(Layer{Dir: projectDir, Project: true})...)
	}
	return s, problems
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
	renameLegacyKeys(members)
	eachLeaf(members, nil, func(keys []string, alone jsonx.Value) {
		if err := (&settingsFile{defaults(), new(Layer)}).set(keys, alone); err != nil {
			problems = append(problems, err)
		}
	})
	return problems
}

func (s *Settings) overlay(layer Layer) (problems []error) {
	defer func() { s.Layers = append(s.Layers, layer) }()
	path := filepath.Join(layer.Dir, "settings.json")
	members, err := readSettings(path)
	if err != nil {
		return []error{fmt.Errorf("%w; the file is ignored", err)}
	}
	if layer.Project {
		delete(members, "cacheWarming")
		delete(members, "httpProxy")
		delete(members, "passKeys")
		delete(members, "defaultProjectTrust")
	}
	for key, value := range members {
		if strings.HasPrefix(key, PluginPrefix) {
			delete(members, key)
			if !layer.Project {
				s.Plugins[key] = value
			}
		}
	}
	renameLegacyKeys(members)

	eachLeaf(members, nil, func(keys []string, alone jsonx.Value) {
		if err := (&settingsFile{s, &layer}).set(keys, alone); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w; it is ignored", path, err))
		}
	})
	return problems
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

// set stores a document with one value, or else changes nothing. Keys that only Pi knows are no fault.
func (f *settingsFile) set(keys []string, alone jsonx.Value) error {
	// A failed decode may leave half a value behind, so try it on a spare first.
	try := func(loosely bool) error {
		return json.Unmarshal(alone, new(settingsFile), jsonx.Options, json.RejectUnknownMembers(true),
			json.MatchCaseInsensitiveNames(loosely))
	}
	err := try(false)
	wrong, isWrong := errors.AsType[*json.SemanticError](err)
	switch {
	case !isWrong:
		return jsonx.Unmarshal(alone, f)
	case !errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%s %s", keyOf(wrong), describeError(wrong))
	case try(true) == nil:
		return fmt.Errorf("%s is not written in camelCase, as in defaultModel", strings.Join(keys, "."))
	}
	return nil
}

// eachLeaf visits each value that is not null as a document of its own, such as {"retry":{"enabled":false}}.
func eachLeaf(members map[string]jsonx.Value, parents []string, visit func(keys []string, alone jsonx.Value)) {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		keys, value := append(slices.Clip(parents), key), members[key]
		var children map[string]jsonx.Value
		switch {
		case value.Kind() == 'n':
		case value.Kind() == '{' && len(keys) < settingsDepth && jsonx.Unmarshal(value, &children) == nil &&
			len(children) > 0:
			eachLeaf(children, keys, visit)
		default:
			visit(keys, jsonx.MustMarshal(nest(value, keys)))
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
		members["skills"] = skills["customDirectories"]
		if members["skills"] == nil {
			delete(members, "skills")
		}
	}
}
