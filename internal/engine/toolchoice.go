package engine

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"archimedes/internal/config"
	"archimedes/internal/tool"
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

func (c ToolChoice) allows(name string, builtin bool, layers []config.Layer) bool {
	on := !builtin || slices.Contains([]string{"read", "bash", "edit", "write"}, name)
	for _, layer := range layers {
		list := layer.DefaultTools
		if builtin && list != nil && (len(list) == 0 || slices.ContainsFunc(list, isPlain)) {
			on = slices.Contains(list, name)
		}
		on = changed(on, name, list)
	}
	on = changed(on && !c.None && (!builtin || !c.NoBuiltin), name, c.Names)
	if slices.ContainsFunc(c.Names, isPlain) {
		on = matchesAny(c.Names, name)
	}
	return on && !matchesAny(c.Exclude, name)
}

func isPlain(entry string) bool { return strings.IndexAny(entry, "+-") != 0 }

func changed(on bool, name string, list []string) bool {
	for _, entry := range list {
		if !isPlain(entry) && entry[1:] == name {
			on = entry[0] == '+'
		}
	}
	return on
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}

// knownTools returns the built-in tools and then the plugins', in an order that is the same for every request.
// A plugin's tool takes the place of an earlier one with its name.
func (now snapshot) knownTools() []tool.Tool {
	known := slices.Clone(now.builtin)
	for _, h := range now.hosts {
		for _, t := range h.registered().tools {
			known = replaceOrAppend(known, t, toolName)
		}
	}
	return known
}

func (e *Engine) activeTools(now snapshot) (active []tool.Tool) {
	for at, t := range now.knownTools() {
		barred := slices.ContainsFunc(e.lineage.toolLimits, func(limit []string) bool { return !matchesAny(limit, t.Name) })
		if !barred && now.opts.Tools.allows(t.Name, at < len(now.builtin), now.settings.Layers) {
			active = append(active, t)
		}
	}
	return active
}

func piOnlyTools() []string { return []string{"powershell", "codemode", "tool_search"} }

func (e *Engine) unknownTools() (problems []error) {
	now := e.now()
	known := now.knownTools()
	for _, entry := range now.opts.Tools.Names {
		name := strings.TrimPrefix(entry, "+")
		switch {
		case !isPlain(name) || strings.Contains(name, "*"):
		case slices.Contains(piOnlyTools(), name):
			problems = append(problems, fmt.Errorf("--tools: %s works only inside Pi", name))
		case !slices.ContainsFunc(known, func(t tool.Tool) bool { return t.Name == name }):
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
