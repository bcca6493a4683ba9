package resources

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"archimedes/tool"
)

const introduction = `You are Archimedes, a coding agent. Your tools act directly on the user's project, on their machine.

- Do the work yourself. When a request needs files searched, read or changed, or a command run, call the tool for it; do not tell the user how, and do not guess. Go on until the request is met.
- Look at the code before you change it, and follow its conventions.
- Change what the task needs and no more. Check your work when there is a way to run it.
- Answer briefly. Name files by their paths, and say plainly what failed or is left.`

// SystemPrompt is the same text for as long as the tools and the plugins' sections are, so providers can cache it.
func (s *Set) SystemPrompt(tools []tool.Tool, sections []string) string {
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
	for _, file := range s.instructions {
		parts = append(parts, fmt.Sprintf("<instructions from=\"%s\">\n%s\n</instructions>", file.path, file.text))
	}
	if slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Name == "read" || t.Name == "bash" }) {
		parts = append(parts, s.skillList())
	}
	parts = append(parts, fmt.Sprintf("Working directory: %s\nPlatform: %s", s.workDir, runtime.GOOS))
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
