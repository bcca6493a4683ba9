package resources

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/store/config"
)

// EditAgent returns the content of an agent file, or of a new one for nil, changed so that it defines an agent. Only
// the fields that differ are written anew.
func EditAgent(content []byte, agent Agent) ([]byte, error) {
	if content == nil {
		content = []byte("---\n---\n")
	}
	decoded, err := config.ReadTextFrom(bytes.NewReader(content), "the file")
	if err != nil {
		return nil, err
	}
	file, found := splitTyped(string(decoded))
	if !found {
		return nil, errors.New("the file has no front matter")
	}
	old, _ := parseAgent(prose(string(decoded))) // of a new file, every field differs
	agent.Description = strings.TrimSpace(agent.Description)
	agent.Body = prose(agent.Body)
	had, wanted := agentFields(old), agentFields(agent)
	for i, field := range wanted {
		if !sameText(field.value, had[i].value) {
			file.set(field.key, field.yaml())
		}
	}
	if !sameText(old.Body, agent.Body) {
		file.setBody(agent.Body)
	}

	text := file.String()
	saved, err := parseAgent(prose(text))
	if err != nil {
		return nil, fmt.Errorf("the file would not load: %w", err)
	}
	sameField := func(a, b agentField) bool { return sameText(a.value, b.value) }
	if !slices.EqualFunc(agentFields(saved), wanted, sameField) || !sameText(saved.Body, agent.Body) {
		return nil, errors.New("the file would not read back as it was meant; change it in a text editor")
	}
	return encodeLike(content, text)
}

// agentField is left out of a file if its value is "". A value that is text may need quotes.
type agentField struct {
	key, value string
	text       bool
}

func agentFields(agent Agent) []agentField {
	tools, depth := strings.Join(agent.Tools, ", "), ""
	if agent.Tools != nil && tools == "" {
		tools = "[]"
	}
	if agent.MaxDepth != nil {
		depth = strconv.Itoa(*agent.MaxDepth)
	}
	return []agentField{
		{"name", agent.Name, true},
		{"description", agent.Description, true},
		{"tools", tools, len(agent.Tools) > 0},
		{"model", agent.Model, true},
		{"thinking", string(agent.Thinking), false},
		{"systemPrompt", map[bool]string{true: "replace"}[agent.Replaces], false},
		{"disable-model-invocation", map[bool]string{true: "true"}[agent.Hidden], false},
		{"maxDelegationDepth", depth, false},
	}
}

func (f agentField) yaml() string {
	if f.text {
		return yamlLine(f.value)
	}
	return f.value
}
