package resources

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// What is misread here would give an agent tools that it should not have, so a doubt refuses the file.

// parseToolLists returns what front matter allows, which is nil for all, and what it denies. fields are its own.
func parseToolLists(head string, fields map[string]string) (allowed, denied []string, err error) {
	listed := fields["tools"]
	for _, field := range splitFields(head) {
		key := keyOf(field)
		if err := checkIndentation(field); err != nil {
			return nil, nil, err
		}
		if key != "tools" && !denies(key) {
			continue
		}
		names, err := listIn(field)
		if err != nil {
			return nil, nil, err
		}
		if key == "tools" {
			listed = names
		} else {
			denied = append(denied, splitTools(names)...)
		}
	}
	for line := range strings.Lines(head) {
		if key, _, found := strings.Cut(line, ":"); found && denies(key) && strings.IndexAny(key, " \t") == 0 {
			return nil, nil, errIndented(key)
		}
	}
	if listed != "" {
		allowed = append([]string{}, splitTools(listed)...)
	}
	return allowed, denied, nil
}

// denies knows Claude Code's key and that of Pi's subagents, however their words are joined.
func denies(key string) bool {
	joins := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"_-`, r) }
	letters := strings.Join(strings.FieldsFunc(strings.ToLower(key), joins), "")
	return slices.Contains([]string{"disallowedtools", "disallowtools", "excludetools", "excludedtools"}, letters)
}

// checkIndentation finds a list of tools that a stray blank has made part of the field before it.
func checkIndentation(field string) error {
	if yaml.Unmarshal([]byte(field), new(yaml.Node)) == nil {
		return nil
	}
	for _, line := range strings.Split(field, "\n")[1:] {
		if key, _, found := strings.Cut(line, ":"); found && keyOf(line) == "tools" {
			return errIndented(key)
		}
	}
	return nil
}

func errIndented(key string) error {
	return fmt.Errorf("%s must start its line, with no blank before it", strings.TrimSpace(key))
}

// listIn returns a field's value without its comments.
func listIn(field string) (string, error) {
	key, value, found := strings.Cut(field, ":")
	if !found {
		return "", errors.New(strings.TrimSpace(key) + " lacks its colon")
	}
	var parsed struct{ List yaml.Node }
	if yaml.Unmarshal([]byte("list:"+value), &parsed) != nil {
		return strings.TrimSpace(value), nil //nolint:nilerr // people type front matter as if it were not YAML
	}
	var names []string
	switch node := parsed.List; {
	case node.Tag == "!!null":
		return "", nil
	case node.Kind == yaml.ScalarNode:
		return strings.TrimSpace(node.Value), nil
	case node.Decode(&names) != nil:
		return "", errors.New(strings.TrimSpace(key) + " must be a list of names")
	}
	return "[" + strings.Join(names, ", ") + "]", nil
}

// splitTools keeps a rule in parentheses with its tool, as in Bash(git add:*), also after a blank.
func splitTools(list string) (names []string) {
	depth := 0
	words := strings.FieldsFunc(list, func(r rune) bool {
		if r == '(' {
			depth++
		} else if r == ')' && depth > 0 {
			depth--
		}
		return depth == 0 && (unicode.IsSpace(r) || strings.ContainsRune(`,;[]'"`, r))
	})
	for _, word := range words {
		if strings.HasPrefix(word, "(") && names != nil {
			names[len(names)-1] += word
		} else {
			names = append(names, word)
		}
	}
	return names
}
