package resources

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"archimedes/protocol"
)

// SkillPrefix starts the name of a skill's slash command.
const SkillPrefix = "skill:"

// Skill is a set of instructions that the model reads when a task calls for it.
type Skill struct {
	Name, Description string
	Source            protocol.SourceInfo
	// Manual keeps the skill out of the system prompt; its command still works.
	Manual bool
}

func (l *loader) readSkill(source protocol.SourceInfo) (Skill, string, error) {
	file, err := readMarkdown(source.Path)
	if !IsSkillFile(source.Path) && file.fields["description"] == "" && !l.named[source.Path] {
		return Skill{}, "", nil // a README, or the like
	}
	if err != nil {
		return Skill{}, "", err
	}
	skill := Skill{
		Name: SkillName(source.Path, file.fields["name"]), Description: file.fields["description"],
		Source: source, Manual: file.manual(),
	}
	if skill.Description == "" && IsClaudes(source) {
		skill.Description = FirstParagraph(file.body)
	}
	if skill.Description == "" {
		return Skill{}, "", fmt.Errorf("%s is not loaded: its front matter has no description", source.Path)
	}
	return skill, skill.Name, nil
}

// FirstParagraph stands in for the description that a skill of Claude Code may leave out.
func FirstParagraph(body string) string {
	paragraph, _, _ := strings.Cut(body, "\n\n")
	return fmt.Sprintf("%.250s", strings.TrimLeft(paragraph, "# "))
}

// SkillName returns the name that a file's front matter declares, or else that of its folder or of the loose file.
func SkillName(path, declared string) string {
	if IsSkillFile(path) {
		return commandName(cmp.Or(declared, filepath.Base(filepath.Dir(path))))
	}
	return commandName(cmp.Or(declared, stem(path)))
}

// TemplateName returns the command that a template's file gives.
func TemplateName(path string) string {
	return commandName(cmp.Or(claudeCommandName(path), stem(path)))
}

// invoke reads the skill anew, in the layout by which Pi recognises one in a session.
func (s Skill) invoke(request string) (string, error) {
	file, err := readMarkdown(s.Source.Path)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("<skill name=\"%s\" location=\"%s\">\nIts relative paths start at %s.\n\n%s\n</skill>\n\n%s",
		s.Name, s.Source.Path, filepath.Dir(s.Source.Path), file.body, request)
	return strings.TrimSpace(text), nil
}

// commandName makes a name one word, or it could not be typed as a command.
func commandName(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || r == '"' }), "-")
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// CommandPrompt is what a built-in command tells the model, in a form that AsTyped knows.
func CommandPrompt(name, task, request string) string {
	return strings.TrimSpace(fmt.Sprintf("<command name=%q>\n%s\n</command>\n\n%s", name, task, request))
}

// AsTyped turns a skill's expansion, or a CommandPrompt, back into its command.
func AsTyped(text string) string {
	for _, kind := range []struct{ tag, prefix string }{{"skill", "/skill:"}, {"command", "/"}} {
		rest, opened := strings.CutPrefix(text, "<"+kind.tag+` name="`)
		if !opened {
			continue
		}
		name, _, _ := strings.Cut(rest, `"`)
		if _, request, closed := strings.Cut(rest, "\n</"+kind.tag+">"); closed {
			return strings.TrimSpace(kind.prefix + name + " " + strings.TrimSpace(request))
		}
	}
	return text
}
