package doctor

import (
	"context"
	"runtime"
	"slices"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/plugin"
)

// configured gives a plugin's settings as its host would.
type configured plugin.Values

func (c configured) Settings() plugin.Values { return c }

func (h Home) sandbox(context.Context) []Finding {
	const unconfined = "commands are not confined, "
	settings, _, _ := h.settings()
	enabled, _ := h.Plugins.Enabled(settings)
	at := slices.IndexFunc(enabled, func(p manifest.Configured) bool { return p.ID == permission.New("").ID })
	if at < 0 {
		return []Finding{{Lacking, unconfined + "since the permission plugin is off", "switch it on in /plugins"}}
	}
	switch level := permission.Sandbox(configured(enabled[at].Values)); {
	case level == sandbox.Namespaces:
		return []Finding{{Text: "Landlock and namespaces confine commands"}}
	case level == sandbox.Seatbelt:
		return []Finding{{Text: "Seatbelt confines commands"}}
	case level == sandbox.Landlock:
		return []Finding{{
			Lacking, "Landlock alone confines commands, so the secrets in a project's .env are less well protected",
			"allow this program user namespaces: in AppArmor on Ubuntu, or in the container's seccomp profile",
		}}
	case sandbox.Available() != sandbox.None:
		return []Finding{{
			Lacking, unconfined + "and the gate asks instead", `set "sandbox" to "on" in archimedes.permission`,
		}}
	case runtime.GOOS == "linux":
		return []Finding{
			{Lacking, unconfined + "and the gate asks instead", "use Linux 5.19 or later, with Landlock on"},
		}
	}
	return []Finding{{Lacking, unconfined + "and the gate asks instead", "for a sandbox, run Archimedes in WSL 2"}}
}
