package cli

import (
	"context"

	"archimedes/internal/plugins/editor"
	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/jsonx"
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
	p.editor.bridge, p.Env = editor.Find(p.Env)
	variables := map[string]any{
		"PI_VSCODE_DISABLED_TOOLS": &p.editor.disabledTools, "PI_VSCODE_PERMISSION": &p.editor.permission,
	}
	for name, into := range variables {
		if text := p.Env.Get(name); text != "" && jsonx.Unmarshal([]byte(text), into) != nil {
			p.warn(name + " has the wrong shape; it is ignored")
		}
	}
}

func (e fromEditor) unsaved(ctx context.Context) buffers.Unsaved {
	if e.bridge == nil {
		return nil
	}
	return e.bridge.Unsaved(ctx)
}

// gateSettings are the editor's for the permission gate, which outrank settings.json.
func (e fromEditor) gateSettings() map[string]jsonx.Value {
	return map[string]jsonx.Value{"mode": e.permission.Mode, "dangerousPatterns": e.permission.Patterns}
}
