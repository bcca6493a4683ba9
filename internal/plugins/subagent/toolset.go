package subagent

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
)

// toolset is an agent's lists of tools, in the names that the engine knows.
type toolset struct {
	// allowed is nil for all.
	allowed, denied []string
	// notes say where that is less than the file asks for.
	notes []string
}

func toolsOf(agent resources.Agent, known []string) (set toolset) {
	if agent.Tools != nil {
		set.allowed = []string{}
	}
	for _, listed := range agent.Tools {
		if name, _, ruled := strings.Cut(strings.TrimSuffix(listed, "(*)"), "("); ruled {
			note := listed + " in its tools gives it nothing: a tool cannot be allowed in part."
			set.notes = append(set.notes, note)
		} else {
			set.allowed = append(set.allowed, ownNames(name, known)...)
		}
	}
	for _, listed := range agent.Denied {
		name, _, ruled := strings.Cut(strings.TrimSuffix(listed, "(*)"), "(")
		if ruled {
			note := fmt.Sprintf("%s denies it all of %s: a tool cannot be denied in part.", listed, name)
			set.notes = append(set.notes, note)
		}
		set.denied = append(set.denied, ownNames(name, known)...)
	}
	if slices.Contains(set.denied, "bash") {
		set.denied = append(set.denied, "sudo_exec")
	}
	return set
}

// ownNames forgives letter case, knows Claude Code's names, and adds what goes with delegating.
func ownNames(listed string, known []string) []string {
	lower := strings.ToLower(listed)
	at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, listed) })
	if at >= 0 && lower != delegateName {
		return known[at : at+1]
	}
	switch lower {
	case delegateName, "task", "agent":
		return []string{delegateName, controlName, grantName, exceptionName}
	case "glob":
		return []string{"find"}
	case "multiedit":
		return []string{"edit"}
	case "webfetch":
		return []string{"web_fetch"}
	case "notebookread":
		return []string{"read"}
	case "todowrite", "todoread", "taskcreate", "taskupdate", "tasklist", "taskget":
		return []string{"manage_todo_list"}
	case "askuserquestion":
		return []string{"ask"}
	case "bashoutput", "killbash", "killshell", "taskoutput", "taskstop":
		return []string{"job"}
	}
	server, isMCP := strings.CutPrefix(lower, "mcp__")
	if isMCP && !strings.Contains(server, "__") && !strings.HasSuffix(server, "*") {
		return []string{listed, listed + "__*"} // with the toolPrefix mcp, the first is one tool's name
	}
	return []string{listed}
}

// within returns the names and patterns that both lists allow. Nil allows all. A run keeps this, so that its ancestors'
// limits still hold when the root starts it again.
func within(own, inherited []string) []string {
	if own == nil {
		return inherited
	} else if inherited == nil {
		return own
	}
	both := []string{}
	for _, lists := range [][2][]string{{own, inherited}, {inherited, own}} {
		for _, name := range lists[0] {
			allowed := slices.ContainsFunc(lists[1], func(pattern string) bool {
				ok, _ := path.Match(pattern, name)
				return ok
			})
			if allowed && !slices.Contains(both, name) {
				both = append(both, name)
			}
		}
	}
	return both
}
