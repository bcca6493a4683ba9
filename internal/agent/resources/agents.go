package resources

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/i18n"
	"archimedes/llm"
)

// Agent defines a kind of subagent.
type Agent struct {
	Name        string  `json:"name"`
	Description i18n.ID `json:"description"`
	// Tools is nil for all of the parent's. Model and Thinking are "" for the parent's.
	Tools    []string  `json:"tools,omitzero"`
	Model    string    `json:"model,omitzero"`
	Thinking llm.Level `json:"thinking,omitzero"`
	// Denied are tools that neither it nor its descendants get. EditAgent leaves them as the file has them.
	Denied []string `json:"-"`
	// Worker, if set, names the one on which its tools run. EditAgent leaves that too.
	Worker string `json:"-"`
	// Body follows the system prompt, unless it Replaces it.
	Body     string `json:"body,omitzero"`
	Replaces bool   `json:"replaces,omitzero"`
	// Hidden leaves it out of what the model is told.
	Hidden bool `json:"hidden,omitzero"`
	// MaxDepth, if set, tightens the cap on delegation.
	MaxDepth *int `json:"maxDelegationDepth,omitzero"`

	// Scope is "builtin", or that of an AgentPlace. Path is "" for a built-in one.
	Scope string `json:"scope"`
	Path  string `json:"path,omitzero"`
}

// AgentPlace is a directory for agent files, which need not exist.
type AgentPlace struct {
	// Scope is "global", "user" or "project".
	Scope      string `json:"scope"`
	Dir        string `json:"dir"`
	NeedsTrust bool   `json:"needsTrust,omitzero"`
}

// AgentFileError is why a file in a place gives no agent. Err names the file.
type AgentFileError struct {
	Scope, Path string
	Err         error
}

func (e *AgentFileError) Error() string { return e.Err.Error() + "; the agent is not loaded" }

// LocalAgentsFile lies in the agent directory, and outranks the model and thinking of agents in every scope.
const LocalAgentsFile = "agents.local.json"

// LocalAgents is the content of LocalAgentsFile, by the agents' names.
type LocalAgents map[string]struct {
	Model    string       `json:"model"`
	Thinking config.Level `json:"thinking"`
}

// AgentPlaces returns the places from the lowest to the highest.
func AgentPlaces(env environ.Env, agentDir, workDir string) []AgentPlace {
	const maxLevels = 10
	isHome := func(dir string) bool { return sameFile(dir, env.Home()) }
	ancestors := slices.DeleteFunc(config.Ancestors(workDir), isHome)
	top := workDir
	if at := slices.IndexFunc(ancestors, func(dir string) bool { return exists(filepath.Join(dir, ".git")) }); at >= 0 {
		top = ancestors[at]
	}
	places := claudeAgentPlaces(env, workDir)
	places = append(places, AgentPlace{"global", filepath.Join(env.Home(), ".agents", "agents"), false})
	if shared := filepath.Join(top, ".agents", "agents"); exists(shared) && !sameFile(top, env.Home()) {
		places = append(places, AgentPlace{"global", shared, true})
	}
	own := func(dir string) string { return filepath.Join(config.ProjectDir(dir), "agents") }
	user := AgentPlace{"user", filepath.Join(agentDir, "agents"), false}
	places = append(places, user, AgentPlace{"project", own(top), true})
	ancestors = ancestors[:min(len(ancestors), maxLevels)]
	hasOwn := func(dir string) bool { return exists(own(dir)) }
	if at := slices.IndexFunc(ancestors, hasOwn); at >= 0 && ancestors[at] != top {
		places = append(places, AgentPlace{"project", own(ancestors[at]), true})
	}
	return places
}

// LoadAgents returns the built-in agents and then those of the places, so that of two with one name the later counts.
// A file that cannot be used is reported and left out.
func LoadAgents(places []AgentPlace, agentDir string, trusted bool) (agents []Agent, problems []error) {
	agents = builtinAgents()
	for _, place := range places {
		if place.NeedsTrust && !trusted {
			continue
		}
		paths, err := place.files()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		for _, path := range paths {
			agent, err := ReadAgent(path)
			if err != nil {
				problems = append(problems, &AgentFileError{place.Scope, path, err})
			} else if agent.Name != "" {
				agent.Scope = place.Scope
				agents = append(agents, agent)
			}
		}
	}
	if err := overrideAgents(agents, filepath.Join(agentDir, LocalAgentsFile)); err != nil {
		problems = append(problems, err)
	}
	return agents, problems
}

// files looks into subdirectories only where Claude Code does.
func (p AgentPlace) files() (paths []string, _ error) {
	if filepath.Base(filepath.Dir(p.Dir)) == claudeDir {
		return collect(templates, p.Dir, layout{}), nil
	}
	files, err := os.ReadDir(p.Dir)
	for _, file := range files {
		if strings.EqualFold(filepath.Ext(file.Name()), ".md") && !file.IsDir() {
			paths = append(paths, filepath.Join(p.Dir, file.Name()))
		}
	}
	return paths, err
}

// AgentsInForce leaves the last agent of each name, in any letter case.
func AgentsInForce(agents []Agent) (inForce []Agent) {
	for i, agent := range agents {
		sameName := func(later Agent) bool { return strings.EqualFold(later.Name, agent.Name) }
		if !slices.ContainsFunc(agents[i+1:], sameName) {
			inForce = append(inForce, agent)
		}
	}
	return inForce
}

func overrideAgents(agents []Agent, path string) error {
	var local LocalAgents
	if err := config.ReadJSON(path, &local); err != nil {
		return err
	}
	for i := range agents {
		agent, override := &agents[i], local[LocalAgentKey(local, agents[i].Name)]
		agent.Model = ownModel(cmp.Or(override.Model, agent.Model))
		agent.Thinking = cmp.Or(llm.Level(override.Thinking), agent.Thinking)
	}
	return nil
}

// LocalAgentKey returns the key under which the entries of LocalAgentsFile have an agent, or would have it.
func LocalAgentKey[T any](entries map[string]T, name string) string {
	if _, exact := entries[name]; !exact {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if strings.EqualFold(key, name) {
				return key
			}
		}
	}
	return name
}

func builtinAgents() []Agent {
	return []Agent{
		{
			Name: "explore", Scope: "builtin", Description: "Finds and reads code, and reports. Changes nothing",
			Tools: []string{"read", "grep", "find", "ls", "bash"},
			Body: "Investigate, and change no file. Report the files that matter with their line ranges, the key " +
				"code, how the parts fit together, and where to start.",
		},
		{Name: "general", Scope: "builtin", Description: "Any task, with all tools"},
	}
}
