package doctor

import (
	"context"
	"slices"
	"strings"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/resources"
	"archimedes/internal/plugins/lsp"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/shell/sandbox"
)

// languageServers starts none, since that would run the project's code.
func (h Home) languageServers(context.Context) []Finding {
	settings, trusted, _ := h.settings()
	if own, _ := manifest.Configure(h.Plugins.Find(lsp.ID), settings); !own.On {
		return []Finding{{Text: "language servers are switched off"}}
	}
	specs, problems := lsp.Specs(settings.Layers)
	findings := Faults(FixTheFile, problems...)
	var found []string
	for _, spec := range specs {
		if spec.Program(h.Env, h.WorkDir) != "" {
			found = append(found, spec.Name)
		} else if spec.IsOwn() {
			findings = append(findings, Finding{
				Lacking, spec.Command[0] + " is not installed", "install it, or correct languageServers." + spec.Name,
			})
		}
	}
	if found == nil {
		return orSound(findings, "no language server is on PATH")
	}
	gate, _ := manifest.Configure(h.Plugins.Find(permission.New("").ID), settings)
	sandboxed := gate.On && permission.Sandbox(configured(gate.Values)) != sandbox.None
	trust, _ := config.ProjectTrust(h.AgentDir, h.WorkDir, settings.DefaultProjectTrust) // Files has its problem
	summary := Finding{Text: "found " + strings.Join(found, ", ")}
	if !lsp.MayStart(trusted, trust == config.Distrusted || resources.NeedsTrust(h.Env, h.WorkDir), sandboxed) {
		summary = Finding{Lacking, summary.Text + ", but this project is not trusted to start any", "use /trust in it"}
	}
	return slices.Insert(findings, 0, summary)
}
