package resources

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"archimedes/llm"
)

// ReadAgent returns what a file itself says. One without front matter, such as a README, gives a nameless agent.
func ReadAgent(path string) (Agent, error) {
	text, err := ReadText(path)
	if err != nil {
		return Agent{}, err
	}
	agent, err := parseAgent(text)
	agent.Path = path
	if err != nil {
		return Agent{}, fmt.Errorf("%s: %w", path, err)
	}
	return agent, nil
}

func parseAgent(text string) (Agent, error) {
	head, _ := splitFrontMatter(text)
	if first, _, _ := strings.Cut(text, "\n"); head == "" && strings.TrimSpace(first) == "---" {
		return Agent{}, errors.New("the front matter has no closing ---")
	} else if head == "" {
		return Agent{}, nil
	}
	file, err := parseMarkdown(text)
	if err != nil {
		return Agent{}, fmt.Errorf("front matter: %w", err)
	}
	field := file.fields
	word := func(key string) string { return strings.ToLower(field[key]) }
	agent := Agent{
		Name: field["name"], Description: field["description"], Model: ownModel(field["model"]), Body: file.body,
		Worker: field["worker"], Replaces: word("systemprompt") == "replace",
		Hidden: word("disable-model-invocation") == "true" || word("disable-model-invocation") == "yes",
	}
	if agent.Name == "" || agent.Description == "" {
		return Agent{}, errors.New("front matter needs a name and a description")
	}
	if use := word("systemprompt"); use != "" && use != "append" && use != "replace" {
		return Agent{}, errors.New("systemPrompt must be append or replace")
	}
	agent.Tools, agent.Denied, err = parseToolLists(head, field)
	if err != nil {
		return Agent{}, err
	}
	if level := word("thinking"); level != "" {
		agent.Thinking, err = llm.ParseLevel(level)
		if err != nil {
			return Agent{}, err
		}
	}
	if depth := field["maxdelegationdepth"]; depth != "" {
		limit, err := strconv.ParseUint(depth, 10, 16)
		if err != nil {
			return Agent{}, errors.New("maxDelegationDepth must be a whole number, 0 or more")
		}
		agent.MaxDepth = new(int(limit))
	}
	return agent, nil
}

func ownModel(model string) string {
	model = strings.TrimSpace(model)
	if strings.EqualFold(model, "inherit") {
		return ""
	}
	return model
}

// keyOf returns the key that starts a field of front matter, in lower case.
func keyOf(field string) string {
	key, _, _ := strings.Cut(field, ":")
	return strings.ToLower(strings.Trim(key, " \t'\""))
}
