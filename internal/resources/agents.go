package resources

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/config"
	"archimedes/internal/environ"
	"archimedes/internal/llm"
)

// Agent defines a kind of subagent.
type Agent struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Tools is nil for all of the parent's. Model and Thinking are "" for the parent's.
	Tools    []string  `json:"tools,omitzero"`
	Model    string    `json:"model,omitzero"`
	Thinking llm.Level `json:"thinking,omitzero"`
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

// LocalAgentsFile, in the agent directory, outranks the model and thinking of agents in every scope.
const LocalAgentsFile = "agents.local.json"

// AgentPlaces returns the places from the lowest to the highest.
func AgentPlaces(env environ.Env, agentDir, workDir string) []AgentPlace {
	const maxLevels = 10
	ancestors := slices.DeleteFunc(config.Ancestors(workDir), func(dir string) bool { return sameFile(dir, env.Home()) })
	top := workDir
	if at := slices.IndexFunc(ancestors, func(dir string) bool { return exists(filepath.Join(dir, ".git")) }); at >= 0 {
		top = ancestors[at]
	}
	places := []AgentPlace{{"global", filepath.Join(env.Home(), ".agents", "agents"), false}}
	if shared := filepath.Join(top, ".agents", "agents"); exists(shared) && !sameFile(top, env.Home()) {
		places = append(places, AgentPlace{"global", shared, true})
	}
	own := func(dir string) string { return filepath.Join(config.ProjectDir(dir), "agents") }
	places = append(places, AgentPlace{"user", filepath.Join(agentDir, "agents"), false}, AgentPlace{"project", own(top), true})
	ancestors = ancestors[:min(len(ancestors), maxLevels)]
	if at := slices.IndexFunc(ancestors, func(dir string) bool { return exists(own(dir)) }); at >= 0 && ancestors[at] != top {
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
		files, err := os.ReadDir(place.Dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		for _, file := range files {
			if !strings.EqualFold(filepath.Ext(file.Name()), ".md") || file.IsDir() {
				continue
			}
			if agent, err := readAgent(filepath.Join(place.Dir, file.Name())); err != nil {
				problems = append(problems, fmt.Errorf("%w; the agent is not loaded", err))
			} else if agent.Scope = place.Scope; agent.Name != "" {
				agents = append(agents, agent)
			}
		}
	}
	if err := overrideAgents(agents, filepath.Join(agentDir, LocalAgentsFile)); err != nil {
		problems = append(problems, err)
	}
	return agents, problems
}

// AgentsInForce leaves the last agent of each name, in any letter case.
func AgentsInForce(agents []Agent) (inForce []Agent) {
	for i, agent := range agents {
		if !slices.ContainsFunc(agents[i+1:], func(later Agent) bool { return strings.EqualFold(later.Name, agent.Name) }) {
			inForce = append(inForce, agent)
		}
	}
	return inForce
}

// readAgent returns a nameless agent for a file without front matter, such as a README.
func readAgent(path string) (Agent, error) {
	file, err := readMarkdown(path)
	if err != nil || len(file.fields) == 0 {
		return Agent{}, err
	}
	field := file.fields
	agent := Agent{
		Name: field["name"], Description: field["description"], Model: field["model"], Body: file.body, Path: path,
		Replaces: strings.EqualFold(field["systemprompt"], "replace"), Hidden: strings.EqualFold(field["disable-model-invocation"], "true"),
	}
	if strings.EqualFold(agent.Model, "inherit") {
		agent.Model = ""
	}
	if listed := field["tools"]; listed != "" {
		agent.Tools = append([]string{}, strings.FieldsFunc(listed, func(r rune) bool { return strings.ContainsRune(", []'\"\n", r) })...)
	}
	if agent.Name == "" || agent.Description == "" {
		return Agent{}, fmt.Errorf("%s: front matter needs a name and a description", path)
	}
	if level := field["thinking"]; level != "" {
		if agent.Thinking, err = llm.ParseLevel(level); err != nil {
			return Agent{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	if depth := field["maxdelegationdepth"]; depth != "" {
		limit, err := strconv.ParseUint(depth, 10, 16)
		if err != nil {
			return Agent{}, fmt.Errorf("%s: maxDelegationDepth must be a whole number, 0 or more", path)
		}
		agent.MaxDepth = new(int(limit))
	}
	return agent, nil
}

func overrideAgents(agents []Agent, path string) error {
	var local map[string]struct {
		Model    string       `json:"model"`
		Thinking config.Level `json:"thinking"`
	}
	if err := config.ReadJSON(path, &local); err != nil {
		return err
	}
	for i := range agents {
		agent, override := &agents[i], local[agents[i].Name]
		agent.Model, agent.Thinking = cmp.Or(override.Model, agent.Model), cmp.Or(llm.Level(override.Thinking), agent.Thinking)
	}
	return nil
}

func builtinAgents() []Agent {
	return []Agent{
		{
			Name: "explore", Scope: "builtin", Description: "Finds and reads code, and reports. Changes nothing",
			Tools: []string{"read", "grep", "find", "ls", "bash"},
			Body: "Investigate, and change no file. Report the files that matter with their line ranges, the key code, " +
				"how the parts fit together, and where to start.",
		},
		{Name: "general", Scope: "builtin", Description: "Any task, with all tools"},
	}
}
