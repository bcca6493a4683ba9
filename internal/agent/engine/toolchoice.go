package engine

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/tool"
)

// ToolChoice is the command line's say in which tools are declared.
type ToolChoice struct {
	// Names are the only tools, as names or globs; or, if they all start with + or -, changes to the default ones.
	Names     []string
	Exclude   []string
	NoBuiltin bool
	None      bool
}

// Check refuses a list that is half one kind and half the other.
func (c ToolChoice) Check() error {
	changes := slices.DeleteFunc(slices.Clone(c.Names), isPlain)
	if len(changes) > 0 && len(changes) < len(c.Names) {
		return errors.New("list either the tools, or changes such as +grep and -write, not both")
	}
	if slices.ContainsFunc(changes, func(change string) bool { return strings.Contains(change, "*") }) {
		return errors.New("+ and - take exact names; --exclude-tools takes patterns")
	}
	return nil
}

func (c ToolChoice) allows(t tool.Tool, builtin bool, layers []config.Layer) bool {
	on := !builtin || slices.Contains([]string{"read", "bash", "edit", "write"}, t.Name)
	for _, layer := range layers {
		list := layer.DefaultTools
		if builtin && list != nil && (len(list) == 0 || slices.ContainsFunc(list, isPlain)) {
			on = slices.Contains(list, t.Name)
		}
		on = changed(on, t, list)
	}
	on = changed(on && !c.None && (!builtin || !c.NoBuiltin), t, c.Names)
	if slices.ContainsFunc(c.Names, isPlain) {
		on = matchesAny(c.Names, t.Names())
	}
	return on && !matchesAny(c.Exclude, t.Names())
}

// withLookups switches on those of grep, find and ls that a child's list names, unless the user has ruled on them.
func (c ToolChoice) withLookups(listed []string) ToolChoice {
	if c.None || c.NoBuiltin || slices.ContainsFunc(c.Names, isPlain) {
		return c
	}
	for _, name := range []string{"grep", "find", "ls"} {
		if slices.Contains(listed, name) {
			c.Names = append([]string{"+" + name}, c.Names...) // a later "-" outranks it
		}
	}
	return c
}

func isPlain(entry string) bool { return strings.IndexAny(entry, "+-") != 0 }

func changed(on bool, t tool.Tool, list []string) bool {
	for _, entry := range list {
		if !isPlain(entry) && slices.Contains(t.Names(), entry[1:]) {
			on = entry[0] == '+'
		}
	}
	return on
}

// matchesAny ignores letter case, so that no tool escapes a list that denies it.
func matchesAny(patterns, names []string) bool {
	for _, name := range names {
		for _, pattern := range patterns {
			if ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)); ok {
				return true
			}
		}
	}
	return false
}

// knownTools returns the built-in tools and then the plugins', in an order that is the same for every request.
// A plugin's tool takes the place of an earlier one with its name.
func (now snapshot) knownTools() []tool.Tool {
	known := slices.Clone(now.builtin)
	for _, h := range now.loadedHosts() {
		for _, t := range h.registered().tools {
			known = replaceOrAppend(known, t, toolName)
		}
	}
	return known
}

func (e *Engine) activeTools(now snapshot) (active []tool.Tool) {
	layers := cmp.Or(e.lineage.rules, now.settings).Layers
	for at, t := range now.knownTools() {
		barred := slices.ContainsFunc(e.lineage.toolLimits, func(limit []string) bool { return !matchesAny(limit, t.Names()) })
		if !barred && now.opts.Tools.allows(t, at < len(now.builtin), layers) && (t.Usable == nil || t.Usable()) {
			active = append(active, t)
		}
	}
	return active
}

func piOnlyTools() []string { return []string{"powershell", "codemode", "tool_search"} }

func (e *Engine) unknownTools() (problems []error) {
	now := e.now()
	for _, entry := range now.opts.Tools.Names {
		name := strings.TrimPrefix(entry, "+")
		switch {
		case !isPlain(name) || strings.Contains(name, "*"):
		case slices.Contains(piOnlyTools(), name):
			problems = append(problems, fmt.Errorf("--tools: %s works only inside Pi", name))
		case !slices.ContainsFunc(now.knownTools(), func(t tool.Tool) bool {
			return slices.Contains(t.Names(), name) || isPlain(entry) && matchesAny([]string{name}, t.Names())
		}):
			problems = append(problems, fmt.Errorf("--tools: there is no tool %q", name))
		}
	}
	return problems
}

func toolName(t tool.Tool) string { return t.Name }

func replaceOrAppend[T any](list []T, item T, name func(T) string) []T {
	if at := slices.IndexFunc(list, func(other T) bool { return name(other) == name(item) }); at >= 0 {
		list[at] = item
		return list
	}
	return append(list, item)
}
