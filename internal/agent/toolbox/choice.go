package toolbox

import (
	"errors"
	"path"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/llm"
	"archimedes/tool"
)

// Choice is the command line's say in which tools are declared.
type Choice struct {
	// Names are the only tools, as names or globs; or, if they all start with + or -, changes to the default ones.
	Names     []string
	Exclude   []string
	NoBuiltin bool
	None      bool
}

// Check refuses a list that is half one kind and half the other.
func (c Choice) Check() error {
	changes := slices.DeleteFunc(slices.Clone(c.Names), isPlain)
	if len(changes) > 0 && len(changes) < len(c.Names) {
		return errors.New("list either the tools, or changes such as +grep and -write, not both")
	}
	if slices.ContainsFunc(changes, func(change string) bool { return strings.Contains(change, "*") }) {
		return errors.New("+ and - take exact names; --exclude-tools takes patterns")
	}
	return nil
}

func (c Choice) allows(t tool.Tool, builtin bool, layers []config.Layer) bool {
	on := !builtin || slices.Contains([]string{"read", "bash", "edit", "write"}, t.Name) ||
		t.Name == "grep" && c.allows(tool.Tool{Tool: llm.Tool{Name: "read"}}, true, layers) // it shows files too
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

// Excludes reports whether the user has ruled out a tool with any of these names.
func (c Choice) Excludes(names ...string) bool { return matchesAny(c.Exclude, names) }

// WithLookups switches on those of grep, find and ls that a child's list names, unless the user has ruled on them.
func (c Choice) WithLookups(listed []string) Choice {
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

// PiOnly names the tools that Pi has and we lack.
func PiOnly() []string { return []string{"powershell", "codemode", "tool_search"} }
