package cli

import (
	"archimedes/internal/plugins/editor"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// fromEditor is what the VS Code extension hands over in the environment.
type fromEditor struct {
	bridge        *editor.Bridge
	disabledTools []string
	permission    struct {
		Mode     jsonx.Value `json:"mode"`
		Patterns jsonx.Value `json:"patterns"`
	}
}

func (p *process) meetEditor() {
	p.editor.bridge, p.env = editor.Find(p.env)
	for name, into := range map[string]any{"PI_VSCODE_DISABLED_TOOLS": &p.editor.disabledTools, "PI_VSCODE_PERMISSION": &p.editor.permission} {
		if text := p.env.Get(name); text != "" && jsonx.Unmarshal([]byte(text), into) != nil {
			p.warn(name + " has the wrong shape; it is ignored")
		}
	}
}

// imposeOn lets the editor's settings for the permission gate outrank settings.json.
func (e fromEditor) imposeOn(gate plugin.Plugin) plugin.Plugin {
	gate.Imposed = map[string]jsonx.Value{"mode": e.permission.Mode, "dangerousPatterns": e.permission.Patterns}
	return gate
}
