package cli

import (
	"slices"
	"strings"

	"archimedes/internal/plugins/ask"
	"archimedes/internal/plugins/btw"
	"archimedes/internal/plugins/core"
	"archimedes/internal/plugins/diff"
	"archimedes/internal/plugins/editor"
	"archimedes/internal/plugins/footer"
	"archimedes/internal/plugins/imagepaste"
	"archimedes/internal/plugins/mcp"
	"archimedes/internal/plugins/notify"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/plugins/rewind"
	"archimedes/internal/plugins/sessionname"
	"archimedes/internal/plugins/subagent"
	"archimedes/internal/plugins/sudo"
	"archimedes/internal/plugins/todo"
	"archimedes/internal/plugins/wait"
	"archimedes/plugin"
)

// manifest is every plugin, in the order in which they are set up and asked.
func (p *process) manifest(f *flags) plugin.Manifest {
	all := plugin.Manifest{
		core.New(),
		footer.New(),
		diff.New(),
		imagepaste.New(),
		notify.New(),
		sessionname.New(),
		sudo.New(), // it and wait refuse before the gate asks
		wait.New(),
		p.editor.imposeOn(permission.New(f.permission)),
		todo.New(),
		ask.New(),
		btw.New(),
		subagent.New(),
	}
	if p.editor.bridge != nil {
		all = append(all, editor.New(p.editor.bridge)) // what it saves for the person is not the agent's change
	}
	return append(all,
		mcp.New(p.openMCP()), // after all that have tools, so that it knows which names are taken
		rewind.New(),         // last, so that it looks at the files after every guard has let a call through
	)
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
