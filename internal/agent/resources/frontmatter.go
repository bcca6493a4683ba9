package resources

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFrontMatter = 64 << 10

// markdown is a file with optional front matter, of which scalars and lists are kept as text, under lower-case keys.
type markdown struct {
	fields map[string]string
	body   string
}

func readMarkdown(path string) (markdown, error) {
	text, err := ReadText(path)
	if err != nil {
		return markdown{}, err
	}
	parsed, err := parseMarkdown(text)
	if err != nil {
		return markdown{}, fmt.Errorf("%s: front matter: %w", path, err)
	}
	return parsed, nil
}

func parseMarkdown(text string) (markdown, error) {
	head, body := splitFrontMatter(text)
	if len(head) > maxFrontMatter {
		return markdown{}, fmt.Errorf("longer than the limit of %d KB", maxFrontMatter>>10)
	}
	parsed := markdown{fields: map[string]string{}, body: strings.TrimSpace(body)}
	// People type front matter as if it were not YAML, as in "description: Use when: x" or "argument-hint: [file]".
	// Such a value is taken as it stands.
	wholeErr := parsed.addScalars(head)
	for _, field := range splitFields(head) {
		key, value, found := strings.Cut(field, ":")
		key = strings.ToLower(strings.TrimSpace(key))
		if wholeErr != nil && (!found || strings.ContainsAny(key, " \t\n")) {
			return markdown{}, wholeErr
		}
		misread := wholeErr != nil && parsed.addScalars(field) != nil
		value = strings.Join(strings.Fields(value), " ")
		if misread || strings.IndexAny(value, "[{") == 0 {
			parsed.fields[key] = value
		}
	}
	return parsed, nil
}

func (m markdown) addScalars(text string) error {
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(text), &nodes); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(nodes)) {
		if node := nodes[key]; node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
			m.fields[strings.ToLower(key)] = strings.TrimSpace(node.Value)
		} else if node.Kind == yaml.SequenceNode {
			var items []string
			for _, item := range node.Content {
				items = append(items, item.Value)
			}
			m.fields[strings.ToLower(key)] = strings.Join(items, ", ")
		}
	}
	return nil
}

// splitFrontMatter leaves the opening --- in head, so that YAML's line numbers are the file's.
func splitFrontMatter(text string) (head, body string) {
	end := 0
	for line := range strings.Lines(text) {
		fence := strings.TrimRight(line, " \t\n") == "---"
		if end == 0 && !fence {
			break
		}
		if end > 0 && fence {
			return text[:end], text[end+len(line):]
		}
		end += len(line)
	}
	return "", text
}

// splitFields returns each top-level key with the lines that continue it, which a comment may interrupt.
func splitFields(head string) (fields []string) {
	var lines [][]string
	inComment := false
	for line := range strings.Lines(head) {
		inComment = line[0] == '#' || inComment && strings.HasPrefix(strings.TrimSpace(line), "#")
		switch {
		case inComment:
		case strings.IndexAny(line, " \t\n-") != 0:
			lines = append(lines, []string{line})
		case len(lines) > 0: // the opening --- continues nothing
			lines[len(lines)-1] = append(lines[len(lines)-1], line)
		}
	}
	for _, field := range lines {
		fields = append(fields, strings.Join(field, ""))
	}
	return fields
}
