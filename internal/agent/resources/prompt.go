package resources

import (
	"fmt"
	"slices"
	"strings"

	"archimedes/tool"
)

// Conduct is the part of the built-in prompt that another program's lacks.
const Conduct = `- Carry a task through to its end, and check your work when there is a way to run it.
- Never discard or stash uncommitted work that is not yours. Do not commit or push unless asked.`

const introduction = `You are Archimedes, a coding agent. Your tools act directly on the user's project.

- Do the work yourself: call tools to search, read, change files and run commands. Do not tell the user how, or guess.
- Read code before you change it, and follow its conventions. Change only what the task needs.
` + Conduct + `
- Answer briefly. Name files by their paths, and say plainly what failed or is left.`

// SystemPrompt is the same text for as long as the tools and the plugins' sections are, so providers can cache it.
func (s *Set) SystemPrompt(tools []tool.Tool, sections []string, shown Screen) string {
	parts := []string{s.system}
	if s.system == "" {
		parts[0] = introduction
		for _, t := range tools {
			if t.Guidance != "" {
				parts[0] += "\n- " + t.Guidance
			}
		}
	}
	parts = append(append(parts, s.appended...), sections...)
	for _, file := range shown(s.Instructions) {
		parts = append(parts, file.String())
	}
	if slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Name == "read" || t.Name == "bash" }) {
		parts = append(parts, s.skillList())
	}
	parts = append(parts, s.place)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (s *Set) skillList() string {
	var list strings.Builder
	for _, skill := range s.Skills {
		if !skill.Manual {
			fmt.Fprintf(&list, "\n- %s (%s): %s", skill.Name, skill.Source.Path,
				strings.Join(strings.Fields(skill.Description), " "))
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "Skills. When one fits the task, read its file first; the relative paths in it start at its directory." +
		list.String()
}

// Screen returns those of some files that the model may be shown.
type Screen func([]InstructionFile) []InstructionFile
