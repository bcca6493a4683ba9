package cli

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/packages"
	"archimedes/internal/app"
	"archimedes/internal/mcp/servers"
	"archimedes/plugin"
)

// manifest is every plugin, for one tree of agents.
func (l launcher) manifest(given ...*servers.Server) manifest.List {
	return l.Manifest(app.Suite{
		Added: l.added, Servers: given, Editor: l.editor.bridge, Extensions: cmp.Or(l.extensions, l.newExtensions("")),
		Permission: l.flags.permission, GateSettings: l.editor.gateSettings(),
	})
}

// plugins applies --no-extensions and --extension, which are to our plugins what they are to Pi's built-in ones.
func (l launcher) plugins() manifest.List {
	all := l.manifest()
	for _, extension := range l.flags.extensions {
		id, builtin := strings.CutPrefix(extension, "builtin:")
		if builtin && !slices.ContainsFunc(all, func(known plugin.Plugin) bool { return known.ID == id }) {
			l.warn("the extension " + extension + " is not loaded; it works inside Pi")
		}
	}
	return l.flags.narrow(all)
}

// extensionSources returns what --extension names besides plugins. A path starts where the command was typed.
func (l launcher) extensionSources() (sources []string) {
	for _, text := range l.flags.extensions {
		if strings.HasPrefix(text, "builtin:") {
			continue
		}
		if source, err := packages.Parse(text); err == nil && source.Kind == packages.Local {
			text = l.Abs(source.Name)
		}
		sources = append(sources, text)
	}
	return sources
}

func (f *flags) narrow(all manifest.List) manifest.List {
	return slices.DeleteFunc(all, func(known plugin.Plugin) bool {
		return f.noMCP && known.ID == "mcp" ||
			f.noExtensions && !known.Required && !slices.Contains(f.extensions, "builtin:"+known.ID)
	})
}
