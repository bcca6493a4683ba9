package resources

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"archimedes/internal/config"
)

// EditAgent returns the content of an agent file, or of a new one for nil, changed so that it defines an agent. Only the
// fields that differ are written anew. Model and thinking are taken out: they belong in LocalAgentsFile.
func EditAgent(content []byte, agent Agent) ([]byte, error) {
	if content == nil {
		content = []byte("---\n---\n")
	}
	decoded, err := config.ReadTextFrom(bytes.NewReader(content), "the file")
	if err != nil {
		return nil, err
	}
	file, found := splitAgentText(string(decoded))
	if !found {
		return nil, errors.New("the file has no front matter")
	}
	old, _ := parseAgent(prose(string(decoded))) // of a new file, every field differs
	agent.Description, agent.Body = strings.TrimSpace(agent.Description), prose(agent.Body)
	had, wanted := agentFields(old), agentFields(agent)
	for i, field := range wanted {
		if !sameText(field.value, had[i].value) {
			file.set(field.key, field.yaml())
		}
	}
	file.set("model", "")
	file.set("thinking", "")
	if !sameText(old.Body, agent.Body) {
		file.setBody(agent.Body)
	}

	text := file.before + strings.Join(file.head, "") + file.fence + file.body
	saved, err := parseAgent(prose(text))
	if err != nil {
		return nil, fmt.Errorf("the file would not load: %w", err)
	}
	if !slices.EqualFunc(agentFields(saved), wanted, func(a, b agentField) bool { return sameText(a.value, b.value) }) ||
		!sameText(saved.Body, agent.Body) || saved.Model != "" || saved.Thinking != "" {
		return nil, errors.New("the file would not read back as it was meant; change it in a text editor")
	}
	return encodeLike(content, text)
}

// sameText takes a byte that is not UTF-8 for the character that a client was sent in its place.
func sameText(a, b string) bool { return a == b || string([]rune(a)) == string([]rune(b)) }

func encodeLike(original []byte, text string) ([]byte, error) {
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\ufeff")):
		return []byte("\ufeff" + text), nil
	}
	return []byte(text), nil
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
		{"systemPrompt", map[bool]string{true: "replace"}[agent.Replaces], false},
		{"disable-model-invocation", map[bool]string{true: "true"}[agent.Hidden], false},
		{"maxDelegationDepth", depth, false},
	}
}

// yaml is always one line.
func (f agentField) yaml() string {
	if !f.text || f.value == "" {
		return f.value
	}
	encoded, _ := yaml.Marshal(f.value) // no string fails
	if line := strings.TrimSuffix(string(encoded), "\n"); !strings.ContainsAny(line, "\n\u2028\u2029") {
		return line
	}
	return strconv.Quote(f.value) // YAML has all of Go's escapes
}

// agentText is a file as it was typed. before ends with the opening ---, and each line of head has its own line end.
type agentText struct {
	before      string
	head        []string
	fence, body string
	newline     string
}

func splitAgentText(text string) (file agentText, found bool) {
	for text != "" {
		line := firstLine(text)
		text = text[len(line):]
		switch {
		case file.newline == "":
			if file.before += line; strings.TrimSpace(line) == "---" {
				file.newline = line[len(strings.TrimRight(line, "\r\n")):]
			}
		case strings.TrimRight(line, " \t\r\n") == "---":
			file.fence, file.body = line, text
			return file, true
		default:
			file.head = append(file.head, line)
		}
	}
	return file, false
}

// firstLine includes the line's end, of any kind.
func firstLine(text string) string {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text
	}
	if strings.HasPrefix(text[end:], "\r\n") {
		end++
	}
	return text[:end+1]
}

// set gives a key a value, or removes it for "". The comments of the old value stay.
func (f *agentText) set(key, value string) {
	startsField := func(line string) bool { return strings.IndexAny(line, " \t\r\n-#") != 0 }
	found := false
	for start := range slices.Backward(f.head) {
		if !startsField(f.head[start]) || keyOf(f.head[start]) != strings.ToLower(key) {
			continue
		}
		end := start + 1
		for next := end; next < len(f.head) && !startsField(f.head[next]); next++ {
			if line := strings.TrimSpace(f.head[next]); line != "" && line[0] != '#' {
				end = next + 1
			}
		}
		lines := commentsIn(strings.Join(f.head[start:end], ""))
		if spelling, _, _ := strings.Cut(f.head[start], ":"); value != "" && len(lines) > 0 {
			lines[0] = spelling + ": " + value + " " + lines[0]
		} else if value != "" {
			lines = []string{spelling + ": " + value}
		}
		for i := range lines {
			lines[i] += f.newline
		}
		f.head, found = slices.Replace(f.head, start, end, lines...), true
	}
	if !found && value != "" {
		f.head = append(f.head, key+": "+value+f.newline)
	}
}

func commentsIn(field string) (comments []string) {
	var gather func(*yaml.Node)
	gather = func(node *yaml.Node) {
		comments = append(comments, node.HeadComment, node.LineComment)
		for _, child := range node.Content {
			gather(child)
		}
		comments = append(comments, node.FootComment)
	}
	var root yaml.Node
	_ = yaml.Unmarshal([]byte(prose(field)), &root) // what is not YAML is all value
	gather(&root)
	return strings.FieldsFunc(strings.Join(comments, "\n"), func(r rune) bool { return r == '\n' })
}

// setBody keeps the blank lines round the old body.
func (f *agentText) setBody(body string) {
	body = strings.ReplaceAll(body, "\n", f.newline)
	if old := strings.TrimSpace(f.body); old != "" {
		f.body = strings.Replace(f.body, old, body, 1)
		return
	}
	if !strings.HasSuffix(f.fence, f.newline[len(f.newline)-1:]) {
		f.fence += f.newline
	}
	f.body = cmp.Or(f.body, f.newline) + body + f.newline
}
