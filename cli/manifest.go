package cli

import (
	"slices"
	"strings"

	"archimedes/internal/app"
	"archimedes/internal/mcp/servers"
	"archimedes/plugin"
)

// manifest is every plugin, for one tree of agents.
func (p *process) manifest(f *flags, given ...*servers.Server) plugin.Manifest {
	return p.Manifest(app.Suite{
		Added: p.added, Permission: f.permission, GateSettings: p.editor.gateSettings(), Editor: p.editor.bridge, Servers: given,
	})
}

// plugins applies --no-extensions and --extension, which are to our plugins what they are to Pi's built-in ones.
func (p *process) plugins(f *flags) plugin.Manifest {
	all := p.manifest(f)
	for _, extension := range f.extensions {
		id, builtin := strings.CutPrefix(extension, "builtin:")
		if !builtin || !slices.ContainsFunc(all, func(known plugin.Plugin) bool { return known.ID == id }) {
			p.warn("the extension " + extension + " is not loaded; it works inside Pi")
		}
	}
	return f.narrow(all)
}

func (f *flags) narrow(all plugin.Manifest) plugin.Manifest {
	return slices.DeleteFunc(all, func(known plugin.Plugin) bool {
		return f.noMCP && known.ID == "mcp" ||
			f.noExtensions && !known.Required && !slices.Contains(f.extensions, "builtin:"+known.ID)
	})
}
