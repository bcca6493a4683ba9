package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/resources"
	"archimedes/internal/front/studio/preferences"
	"archimedes/internal/provider/catalog"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/store/session/artifacts"
	"archimedes/internal/sys/environ"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// FixTheFile is the cure for a problem that names its place.
const FixTheFile = "correct the file, or move it away to start afresh"

// Home is the user's files, and the project that they are in.
type Home struct {
	Env               environ.Env
	AgentDir, WorkDir string
	Models            *models.Registry
	Plugins           manifest.List
	Sessions          session.Store
}

// Checks returns all but that of the MCP servers.
func (h Home) Checks() []Check {
	return []Check{
		{"Files", h.files},
		{"Sessions", h.unclaimedTranscripts},
		{"Credentials", h.credentials},
		{"Models", h.models},
		{"Shell", h.shell},
		{"Sandbox", h.sandbox},
		{"Git", h.git},
		{"Languages", h.languageServers},
		{"Keyring", keyring},
		{"Clipboard", h.clipboard},
		{"Terminal", h.terminal},
	}
}

// settings are the project's too, if it is trusted.
func (h Home) settings() (settings *config.Settings, trusted bool, problems []error) {
	settings, problems = config.Load(h.AgentDir, "")
	trust, err := config.ProjectTrust(h.AgentDir, h.WorkDir, settings.DefaultProjectTrust)
	trusted = trust == config.Trusted
	if trusted {
		settings, problems = config.Load(h.AgentDir, config.ProjectDir(h.WorkDir))
	}
	return settings, trusted, append(problems, err)
}

func (h Home) files(context.Context) []Finding {
	settings, trusted, badSettings := h.settings()
	_, badPlugins := h.Plugins.Enabled(settings)
	found, badResources := resources.Load(h.Env, h.WorkDir, settings.Layers, resources.Options{})
	_, badAgents := resources.LoadAgents(resources.AgentPlaces(h.Env, h.AgentDir, h.WorkDir), h.AgentDir, trusted)
	_, badKeys := keys.Load(filepath.Join(h.AgentDir, "keybindings.json"), runtime.GOOS == "windows")
	_, badThemes := theme.Open(found.Themes)
	_, badPreferences := preferences.Load(h.AgentDir)
	bad := slices.Concat(badSettings, badPlugins, badResources, badAgents, badKeys, badThemes, badPreferences)
	findings := Faults(FixTheFile, bad...)

	for _, p := range found.Missing {
		findings = append(findings, Finding{Lacking, p.Identity() + " is not installed", "run archimedes update"})
	}
	const fixTheDir = "make it writable, or name another directory in PI_CODING_AGENT_DIR"
	findings = append(findings, Faults(fixTheDir, writable(h.AgentDir))...)
	if !trusted && resources.NeedsTrust(h.Env, h.WorkDir) {
		findings = append(findings, Finding{
			Lacking, "this project is not trusted, so its own files are not read",
			"if you trust it, start archimedes here and run /trust",
		})
	}
	return orSound(findings, h.AgentDir)
}

// writable tries the directory, or the nearest one above it if it has yet to be made.
func writable(dir string) error {
	file, err := os.CreateTemp(dir, ".doctor-")
	if errors.Is(err, os.ErrNotExist) && filepath.Dir(dir) != dir {
		return writable(filepath.Dir(dir))
	} else if err != nil {
		return fmt.Errorf("nothing can be saved in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// credentials runs key commands and renews sign-ins, as a request would. It asks no model.
func (h Home) credentials(ctx context.Context) (findings []Finding) {
	for _, problem := range h.Models.Problems() {
		if _, onlyInPi := errors.AsType[models.OnlyInPiError](problem); onlyInPi {
			const fix = "use these in Pi, with the Archimedes package"
			findings = append(findings, Finding{Lacking, problem.Error(), fix})
		} else if !errors.As(problem, new(*catalog.DamageError)) { // which has a check of its own
			findings = append(findings, Faults(FixTheFile, problem)...)
		}
	}
	path := h.Models.CredentialsPath()
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		findings = append(findings, Finding{Faulty, "other users may read " + path, "chmod 600 " + path})
	}

	settings, _, _ := h.settings()
	var usable []string
	for _, provider := range h.Models.Providers() {
		if provider.Source == "" {
			continue
		}
		if provider.Ambient && provider.ID != settings.DefaultProvider {
			// A cloud's variables may be there for other work, so the cloud is not asked.
			usable = append(usable, provider.ID+" ("+provider.Source+", not tried)")
		} else if _, err := h.Models.Check(ctx, provider.ID); err != nil {
			fix := "correct its key, or run archimedes auth login " + provider.ID
			findings = append(findings, Faults(fix, fmt.Errorf("%s: %w", provider.ID, err))...)
		} else {
			usable = append(usable, provider.ID+" ("+provider.Source+")")
		}
	}
	if usable == nil {
		const fix = "start archimedes, which offers to sign in, take a key or use a local model"
		return append(findings, Finding{Faulty, "no provider has credentials", fix})
	}
	if provider, id := settings.DefaultProvider, settings.DefaultModel; provider != "" && id != "" {
		if _, known := h.Models.Find(provider, id); !known || !h.Models.HasCredentials(provider) {
			text := fmt.Sprintf("the default model, %s/%s, cannot be used", provider, id)
			fix := "sign in to " + provider + ", or choose another with /model"
			findings = append(findings, Finding{Faulty, text, fix})
		}
	}
	return slices.Insert(findings, 0, Finding{Text: strings.Join(usable, ", ")})
}

func (h Home) named(variable string) string {
	return variable + "=" + cmp.Or(h.Env.Get(variable), "(not set)")
}

func (h Home) unclaimedTranscripts(context.Context) []Finding {
	paths := artifacts.Unclaimed(h.Sessions)
	if len(paths) == 0 {
		return nil
	}
	return []Finding{{
		Lacking, "no session is known to use these transcripts of subagents:\n" + strings.Join(paths, "\n"),
		"delete them, unless you keep sessions of version 0.1.0 elsewhere, as with --session-dir",
	}}
}
