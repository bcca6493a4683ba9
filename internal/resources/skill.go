package resources

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"archimedes/internal/protocol"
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

func readSkill(source protocol.SourceInfo) (Skill, string, error) {
	file, err := readMarkdown(source.Path)
	fallback := filepath.Base(filepath.Dir(source.Path))
	if !isSkillFile(source.Path) {
		if fallback = stem(source.Path); file.fields["description"] == "" && source.Source != "cli" {
			return Skill{}, "", nil // a README, or the like
		}
	}
	if err != nil {
		return Skill{}, "", err
	}
	manual := strings.ToLower(file.fields["disable-model-invocation"])
	skill := Skill{
		Name: cmp.Or(file.fields["name"], fallback), Description: file.fields["description"],
		Source: source, Manual: manual == "true" || manual == "yes",
	}
	if skill.Description == "" {
		return Skill{}, "", fmt.Errorf("%s is not loaded: its front matter has no description", source.Path)
	}
	return skill, skill.Name, nil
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

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
