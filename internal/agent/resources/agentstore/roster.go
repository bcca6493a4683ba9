package agentstore

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"archimedes/internal/agent/resources"
	"archimedes/internal/sys/i18n"
)

// The scopes, from the lowest to the highest.
const (
	Builtin = "builtin"
	Global  = "global"
	User    = "user"
	Project = "project"
)

const maxName = 64

// Roster is every definition, and what an editor of one has to choose from.
type Roster struct {
	// Entries are in the order of their names, with the one that counts first.
	Entries []Entry `json:"entries"`
	// Places are where each scope keeps a new file.
	Places  []resources.AgentPlace `json:"places"`
	Trusted bool                   `json:"trusted"`
	Models  []string               `json:"models"`
	Tools   []string               `json:"tools"`
	// Problems are those of no single agent file.
	Problems []string `json:"problems,omitzero"`
}

// Entry is a definition, or a file with a Problem, which has only its file's name, a scope and a path.
type Entry struct {
	Agent resources.Agent `json:"agent"`
	// ShadowedBy is the scope of the definition that counts in its place.
	ShadowedBy string `json:"shadowedBy,omitzero"`
	Problem    string `json:"problem,omitzero"`
}

// Change is an agent to save, or with only Was one to delete.
type Change struct {
	Agent resources.Agent `json:"agent"`
	// Was is the definition as it was listed, and nil for a new one.
	Was *resources.Agent `json:"was,omitzero"`
	// Overwrite saves although the definition is no longer as it Was.
	Overwrite bool `json:"overwrite,omitzero"`
}

func entriesOf(agents []resources.Agent, problems []error) (entries []Entry, others []string) {
	winners := map[string]string{}
	for _, agent := range slices.Backward(agents) {
		name := strings.ToLower(agent.Name)
		entries = append(entries, Entry{Agent: agent, ShadowedBy: winners[name]})
		if winners[name] == "" {
			winners[name] = agent.Scope
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return strings.Compare(strings.ToLower(a.Agent.Name), strings.ToLower(b.Agent.Name))
	})
	for _, problem := range problems {
		if file, ok := errors.AsType[*resources.AgentFileError](problem); ok {
			entries = append(entries, Entry{
				Agent:   resources.Agent{Name: filepath.Base(file.Path), Scope: file.Scope, Path: file.Path},
				Problem: strings.TrimPrefix(file.Err.Error(), file.Path+": "),
			})
		} else {
			others = append(others, problem.Error())
		}
	}
	return entries, others
}

// Place returns the directory for a new file in a scope, or why there is none.
func (r Roster) Place(scope string) (string, error) {
	at := slices.IndexFunc(r.Places, func(place resources.AgentPlace) bool { return place.Scope == scope })
	if at < 0 {
		return "", fmt.Errorf("the scope must be user, project or global, not %q", scope)
	}
	if r.Places[at].NeedsTrust && !r.Trusted {
		return "", errors.New("the project is not trusted, so its agents do not load: see /trust")
	}
	return r.Places[at].Dir, nil
}

// Check returns why a change cannot be saved, and in any case what to know about its name.
func (r Roster) Check(change Change) (warning string, err error) {
	agent, was := change.Agent, change.Was
	keepsName := was != nil && was.Name == agent.Name
	if !keepsName && !validName(agent.Name) {
		return "", fmt.Errorf("a name is 1 to %d letters, digits, _ . or -, and starts with a letter or digit", maxName)
	}
	if _, err := r.Place(agent.Scope); err != nil {
		return "", err
	}
	rivals := r.namesakes(agent.Name, was)
	for _, rival := range rivals {
		// Two that were there already can still be edited.
		if rival.Scope == agent.Scope && (!keepsName || was.Scope != agent.Scope) {
			file := filepath.Base(rival.Path)
			return "", fmt.Errorf("the %s scope has an agent %s already, in %s", rival.Scope, rival.Name, file)
		}
	}
	if len(rivals) > 0 {
		warning = collision(agent, rivals[0])
	}
	if strings.TrimSpace(agent.Description) == "" {
		err = i18n.NewError("a description is needed: the model picks an agent by it")
	}
	return warning, err
}

func collision(agent, rival resources.Agent) string {
	const shared = " They share a model and thinking."
	rank := func(a resources.Agent) int { return slices.Index([]string{Builtin, Global, User, Project}, a.Scope) }
	switch also := "The " + rival.Scope + " scope has " + rival.Name + " too"; {
	case rival.Scope == Builtin:
		return "This overrides the built-in " + rival.Name + "."
	case rank(rival) > rank(agent):
		return also + ", and that one wins." + shared
	case rank(rival) < rank(agent):
		return also + "; this one wins." + shared
	default:
		return also + ", in " + rival.Path + "." + shared
	}
}

// namesakes returns the definitions of a name, highest first, but for the one in self's file.
func (r Roster) namesakes(name string, self *resources.Agent) (agents []resources.Agent) {
	for _, entry := range r.Entries {
		own := self != nil && self.Path != "" && self.Path == entry.Agent.Path
		if entry.Problem == "" && !own && strings.EqualFold(entry.Agent.Name, name) {
			agents = append(agents, entry.Agent)
		}
	}
	return agents
}

func validName(name string) bool {
	for i, r := range name {
		alphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if !alphanumeric && (i == 0 || !strings.ContainsRune("_.-", r)) {
			return false
		}
	}
	return name != "" && len(name) <= maxName
}
