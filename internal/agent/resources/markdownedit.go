package resources

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"archimedes/internal/store/config"
)

// Sheet is what an editor may change in the file of a skill or a prompt template.
type Sheet struct {
	Name         string `json:"name"`
	Description  string `json:"description"`
	ArgumentHint string `json:"argumentHint"`
	// Manual is a skill's disable-model-invocation.
	Manual bool   `json:"manual"`
	Body   string `json:"body"`
}

// ParseSheet reads a file's text. Its Name is "" unless the front matter has one.
func ParseSheet(text string) (Sheet, error) {
	file, err := parseMarkdown(prose(text))
	if err != nil {
		return Sheet{}, fmt.Errorf("front matter: %w", err)
	}
	return Sheet{
		Name: file.fields["name"], Description: file.fields["description"], ArgumentHint: file.fields["argument-hint"],
		Manual: file.manual(), Body: file.body,
	}, nil
}

func (m markdown) manual() bool {
	word := strings.ToLower(m.fields["disable-model-invocation"])
	return word == "true" || word == "yes"
}

func (s Sheet) fields() [][2]string {
	return [][2]string{
		{"name", yamlLine(s.Name)},
		{"description", yamlLine(s.Description)},
		{"argument-hint", yamlLine(s.ArgumentHint)},
		{"disable-model-invocation", map[bool]string{true: "true"}[s.Manual]},
	}
}

// EditSheet returns the content of a file, or of a new one for nil, in which only what differs is written anew.
func EditSheet(content []byte, sheet Sheet) ([]byte, error) {
	decoded, err := config.ReadTextFrom(bytes.NewReader(content), "the file")
	if err != nil {
		return nil, err
	}
	old, err := ParseSheet(string(decoded))
	if err != nil {
		return nil, err
	}
	sheet.Description = prose(sheet.Description)
	sheet.ArgumentHint = prose(sheet.ArgumentHint)
	sheet.Body = prose(sheet.Body)
	file, _ := splitTyped(string(decoded))
	head, _ := splitFrontMatter(prose(string(decoded)))
	if head == "" {
		newline := newlineOf(decoded)
		file = typedFile{before: "---" + newline, fence: "---" + newline, body: string(decoded), newline: newline}
	}
	for i, field := range sheet.fields() {
		if field != old.fields()[i] {
			file.set(field[0], field[1])
		}
	}
	if !sameText(old.Body, sheet.Body) {
		file.setBody(sheet.Body)
	}
	text := file.String()
	if head == "" && len(file.head) == 0 && !strings.HasPrefix(sheet.Body, "---") {
		text = strings.TrimLeft(file.body, "\r\n")
	}
	if saved, err := ParseSheet(text); err != nil || !sameText(fmt.Sprint(saved), fmt.Sprint(sheet)) {
		return nil, cmp.Or(err, errors.New("the file would not read back as it was meant; change it in a text editor"))
	}
	return encodeLike(content, text)
}

// Retype gives text whose lines end in \n the line ends and the encoding of a file's old content.
func Retype(content []byte, text string) ([]byte, error) {
	decoded, err := config.ReadTextFrom(bytes.NewReader(content), "the file")
	if err != nil {
		return nil, err
	}
	return encodeLike(content, strings.ReplaceAll(text, "\n", newlineOf(decoded)))
}

func newlineOf(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
