package resources

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFrontMatter = 64 << 10

// markdown is a file with optional front matter, of which only the scalars are kept, under lower-case keys.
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
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(head), &nodes); err != nil && yaml.Unmarshal([]byte(quoteValues(head)), &nodes) != nil {
		return markdown{}, err
	}
	parsed := markdown{fields: map[string]string{}, body: strings.TrimSpace(body)}
	for key, node := range nodes {
		if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
			parsed.fields[strings.ToLower(key)] = strings.TrimSpace(node.Value)
		}
	}
	return parsed, nil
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

// quoteValues rescues what people type as if it were not YAML, such as "description: Use when: x".
func quoteValues(head string) string {
	var out strings.Builder
	for line := range strings.Lines(head) {
		key, value, found := strings.Cut(line, ": ")
		var probe map[string]yaml.Node
		if found && !strings.ContainsAny(key, " \t#") && yaml.Unmarshal([]byte(line), &probe) != nil {
			line = key + ": " + strconv.Quote(strings.TrimSpace(value)) + "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}
