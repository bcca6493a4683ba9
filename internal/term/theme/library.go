package theme

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"archimedes/internal/sys/environ"
)

const system = "system"

// Library is the built-in themes and those of the user's files.
type Library struct{ designs map[string]*design }

// Open reads theme files. Of those with one name the first counts, and any outranks a built-in theme. A bad file is
// reported and left out.
func Open(files []string) (*Library, []error) {
	l := &Library{designs: map[string]*design{}}
	var problems []error
	for _, path := range files {
		d, err := readDesign(path)
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("%w; the theme is not loaded", err))
		case l.designs[d.name] != nil:
			clash := fmt.Errorf("%s: %s also has the name %q; the theme is not loaded",
				path, l.designs[d.name].path, d.name)
			problems = append(problems, clash)
		default:
			l.designs[d.name] = d
		}
	}
	return l, problems
}

// Names lists the built-in themes, and then the others by name.
func (l *Library) Names() []string {
	names := []string{system, "dark", "light"}
	for _, name := range slices.Sorted(maps.Keys(l.designs)) {
		if name != "dark" && name != "light" {
			names = append(names, name)
		}
	}
	return names
}

// Resolve makes the theme that a setting names: "system", a name, or "LIGHT/DARK". With an error it returns the
// system theme.
func (l *Library) Resolve(setting string, env environ.Env, terminal Terminal) (t *Theme, err error) {
	dark, known := terminal.isDark(env)
	name := setting
	if ifLight, ifDark, isPair := strings.Cut(setting, "/"); isPair && dark {
		name = ifDark
	} else if isPair {
		name = ifLight
	}
	name = l.spelling(strings.TrimSpace(name))
	switch {
	case l.designs[name] != nil:
		t = l.designs[name].theme(terminal, dark)
	case name == "dark" || name == "light":
		t = terminal.under(Builtin(name == "dark"))
	default:
		t = terminal.system(dark, known)
		if name != system && setting != "" {
			err = fmt.Errorf("theme: there is none named %q, only %s; system is used", name,
				strings.Join(l.Names(), ", "))
		}
	}
	if env.Get("NO_COLOR") != "" {
		t.Colors, t.Colorless = nil, true
	}
	return t, err
}

// spelling forgives a name's letter case.
func (l *Library) spelling(typed string) string {
	names := l.Names()
	alike := func(name string) bool { return strings.EqualFold(name, typed) }
	if i := slices.IndexFunc(names, alike); i >= 0 && l.designs[typed] == nil {
		return names[i]
	}
	return typed
}
