// Package keys names keystrokes, and binds them to actions as keybindings.json says.
package keys

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// Key is one keystroke.
type Key struct {
	// Name is in lower case, with modifiers in the order ctrl, alt, shift, super: "ctrl+shift+p", "pageup", "space".
	Name string
	// Text is what the key types, if anything.
	Text string
}

// Binding is an action with its keys.
type Binding struct {
	Action Action
	Keys   []string
	Help   string
}

// Map is the bindings in force. It belongs to one goroutine.
type Map struct {
	chosen   map[Action][]string
	bindings map[Action]Binding
	order    []Action
}

// Default returns Pi's bindings; windows is for Windows and WSL.
func Default(windows bool) *Map { return newMap(nil, windows) }

// Load lays a keybindings.json over the defaults. A bad entry is reported and keeps its default.
func Load(path string, windows bool) (*Map, []error) {
	var file map[Action]jsonx.Value
	if err := config.ReadJSON(path, &file); err != nil {
		return Default(windows), []error{fmt.Errorf("%w; the file is ignored", err)}
	}
	delete(file, "$schema")
	chosen, problems := map[Action][]string{}, []error(nil)
	known := make([]string, len(standards))
	for i, s := range standards {
		known[i] = string(s.action)
	}
	for _, action := range slices.Sorted(maps.Keys(file)) {
		if err := config.CheckKey(string(action), known); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", path, err))
			continue
		}
		names, err := parseEntry(file[action])
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %s %w; it is ignored", path, action, err))
			continue
		}
		chosen[action] = names
	}
	return newMap(chosen, windows), problems
}

func newMap(chosen map[Action][]string, windows bool) *Map {
	m := &Map{chosen: chosen, bindings: make(map[Action]Binding, len(standards))}
	for _, s := range standards {
		if windows && s.windows != "" {
			s.keys = s.windows
		}
		m.Declare(Binding{s.action, strings.Fields(s.keys), s.help})
	}
	return m
}

// Declare adds an action with its default keys, which the user's outrank.
func (m *Map) Declare(binding Binding) {
	if keys, ok := m.chosen[binding.Action]; ok {
		binding.Keys = keys
	}
	if _, known := m.bindings[binding.Action]; !known {
		m.order = append(m.order, binding.Action)
	}
	m.bindings[binding.Action] = binding
}

// Is reports whether a key is bound to an action.
func (m *Map) Is(key Key, action Action) bool {
	return slices.Contains(m.bindings[action].Keys, key.Name)
}

// Label returns an action's first key for a hint, or "" if it has none.
func (m *Map) Label(action Action) string {
	if keys := m.bindings[action].Keys; len(keys) > 0 {
		return strings.NewReplacer("escape", "esc", "pageup", "pgup", "pagedown", "pgdn").Replace(keys[0])
	}
	return ""
}

// Bindings returns every action, in the order of declaration.
func (m *Map) Bindings() []Binding {
	bindings := make([]Binding, len(m.order))
	for i, action := range m.order {
		bindings[i] = m.bindings[action]
	}
	return bindings
}

func parseEntry(entry jsonx.Value) ([]string, error) {
	names := make([]string, 1)
	if jsonx.Unmarshal(entry, &names[0]) != nil && jsonx.Unmarshal(entry, &names) != nil {
		return nil, fmt.Errorf("must be a key or a list of keys, such as %q", "ctrl+k")
	}
	for i, name := range names {
		var ok bool
		names[i], ok = Canonical(name)
		if !ok {
			return nil, fmt.Errorf("has the unknown key %q", name)
		}
	}
	return names, nil
}

// Canonical spells a key as Key.Name does, and reports whether there is such a key.
func Canonical(name string) (string, bool) {
	name = strings.ToLower(strings.Join(strings.Fields(name), ""))
	at := strings.LastIndexByte(name[:max(len(name)-1, 0)], '+') + 1 // the key itself may be +
	held, base := strings.Split(name[:at], "+"), name[at:]
	aliases := map[string]string{"esc": "escape", "return": "enter", "pgup": "pageup", "pgdown": "pagedown"}
	if alias, ok := aliases[base]; ok {
		base = alias
	}
	const named = "escape enter tab space backspace delete insert clear home end pageup pagedown up down left right " +
		"f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"
	var parts []string
	for _, modifier := range []string{"ctrl", "alt", "shift", "super"} {
		if slices.Contains(held, modifier) {
			parts = append(parts, modifier)
		}
	}
	known := utf8.RuneCountInString(base) == 1 || slices.Contains(strings.Fields(named), base)
	return strings.Join(append(parts, base), "+"), known && len(parts) == len(held)-1
}
