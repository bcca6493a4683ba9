package tui

import (
	"path/filepath"
	"runtime"
	"slices"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// preferences are the user's settings, keys and themes, as they apply in one workspace.
type preferences struct {
	// loadedFor is that workspace. settings is nil until the first is known.
	loadedFor protocol.Workspace
	settings  *config.Settings
	keys      *keys.Map
	themes    *theme.Library
	folding   transcript.Folding
}

// load returns the problems of the keys and the themes. The engine reports those of the settings.
func (p *preferences) load(home ui.Home, workspace protocol.Workspace) []error {
	projectDir := ""
	if workspace.Trusted {
		projectDir = config.ProjectDir(workspace.WorkDir)
	}
	old := p.settings
	p.loadedFor = workspace
	p.settings, _ = config.Load(home.AgentDir, projectDir)
	if old == nil || p.settings.HideThinkingBlock != old.HideThinkingBlock {
		p.folding.HideThinking = p.settings.HideThinkingBlock
	}

	var badKeys, badThemes []error
	windows := runtime.GOOS == "windows" || home.Env.Get("WSL_DISTRO_NAME") != ""
	p.keys, badKeys = keys.Load(filepath.Join(home.AgentDir, "keybindings.json"), windows)
	p.themes, badThemes = theme.Open(workspace.Themes)
	return append(badKeys, badThemes...)
}

// fit reports whether loading for a workspace would read the same files as last time.
func (p *preferences) fit(workspace protocol.Workspace) bool {
	old := p.loadedFor
	return p.settings != nil && workspace.WorkDir == old.WorkDir && workspace.Trusted == old.Trusted &&
		slices.Equal(workspace.Themes, old.Themes)
}

// Settings implements ui.App, as the next two do.
func (p *preferences) Settings() *config.Settings { return p.settings }

func (p *preferences) Keys() *keys.Map { return p.keys }

func (p *preferences) Themes() []string { return p.themes.Names() }
