package tui

import (
	"cmp"
	"fmt"
	"image/color"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// looks is the terminal's size and colours, and the user's choices about drawing.
type looks struct {
	screen   term.Screen
	profile  colorprofile.Profile
	terminal theme.Terminal
	themes   *theme.Library
	preview  string

	expanded, hideThinking bool
}

func newLooks(opts Options) looks {
	width, height, _ := xterm.GetSize(int(opts.Out.Fd()))
	return looks{
		screen:   term.Screen{Width: cmp.Or(width, 80), Height: cmp.Or(height, 24)},
		terminal: theme.Terminal{Palette: map[int]theme.RGB{}},
	}
}

// configure reads the settings, keys and themes of the workspace, and restarts the plugins' views.
func (a *App) configure() {
	home, projectDir := a.opts.Home, ""
	if a.agent.workspace.Trusted {
		projectDir = config.ProjectDir(a.agent.workspace.WorkDir)
	}
	old, first := a.settings, a.settings == nil
	a.settings, _ = config.Load(home.AgentDir, projectDir) // the engine reports its problems
	if first || a.settings.HideThinkingBlock != old.HideThinkingBlock {
		a.looks.hideThinking = a.settings.HideThinkingBlock
	}
	// A choice made in the settings now outranks the flag that the application started with.
	if !first && a.settings.Theme != old.Theme {
		a.opts.Theme = ""
	}
	if !first && a.settings.TUIMode != old.TUIMode {
		a.opts.Mode = ""
	}

	var badKeys, badThemes []error
	windows := runtime.GOOS == "windows" || home.Env.Get("WSL_DISTRO_NAME") != ""
	a.keys, badKeys = keys.Load(filepath.Join(home.AgentDir, "keybindings.json"), windows)
	a.looks.themes, badThemes = theme.Open(a.agent.workspace.Themes)
	a.report(append(badKeys, badThemes...)...)
	a.PreviewTheme("")
	if first {
		a.looks.profile = colorProfile(home.Env, a.settings.Terminal.TrueColor)
	} else {
		a.startViews()
	}
}

func (a *App) fullscreen() bool {
	return cmp.Or(config.Mode(a.opts.Mode), a.settings.TUIMode) == config.Fullscreen
}

// Themes implements ui.App.
func (a *App) Themes() []string { return a.looks.themes.Names() }

// PreviewTheme implements ui.App.
func (a *App) PreviewTheme(name string) {
	a.looks.preview = name
	a.chooseTheme()
}

func (a *App) chooseTheme() {
	if a.isGuest {
		return
	}
	env := a.opts.Home.Env
	resolved, err := a.looks.themes.Resolve(cmp.Or(a.looks.preview, a.opts.Theme, a.settings.Theme), env, a.looks.terminal)
	a.report(err)
	chosen := *resolved
	chosen.Links = knowsLinks(env, a.settings.Terminal.Hyperlinks)
	a.looks.screen.Theme = &chosen
}

// colorProfile goes by the environment alone: asking tmux would delay the first frame.
func colorProfile(env environ.Env, trueColor config.Switch) colorprofile.Profile {
	profile := colorprofile.Env(env)
	switch forced := forcedBy(trueColor, env.Get("PI_TRUE_COLOR")); {
	case env.Get("NO_COLOR") != "" || profile < colorprofile.ASCII:
		return colorprofile.ASCII
	case forced == "true" || forced == "" && slices.Contains([]string{"truecolor", "24bit"}, env.Get("COLORTERM")):
		return colorprofile.TrueColor
	case forced == "false":
		return min(profile, colorprofile.ANSI256)
	}
	return profile
}

// knowsLinks is sure only of terminals that say who they are: elsewhere a link's address would be lost.
func knowsLinks(env environ.Env, setting config.Switch) bool {
	if forced := forcedBy(setting, env.Get("PI_HYPERLINKS")); forced != "" {
		return forced == "true"
	}
	name := strings.ToLower(env.Get("TERM") + " " + env.Get("TERM_PROGRAM"))
	known := slices.ContainsFunc([]string{"kitty", "ghostty", "wezterm", "iterm", "vscode", "alacritty", "foot"}, func(terminal string) bool {
		return strings.Contains(name, terminal)
	})
	return env.Get("TMUX") == "" && (known || env.Get("WT_SESSION") != "" || env.Get("VTE_VERSION") != "")
}

// forcedBy returns "true", "false", or "" if neither the setting nor its variable decides.
func forcedBy(setting config.Switch, variable string) string {
	if setting == "true" || setting == "false" {
		return string(setting)
	}
	return map[string]string{"1": "true", "0": "false"}[variable]
}

func (a *App) askColors() tea.Cmd {
	if a.looks.profile <= colorprofile.ASCII {
		return nil
	}
	var palette strings.Builder
	for index := 1; index <= 6; index++ {
		fmt.Fprintf(&palette, "\x1b]4;%d;?\a", index)
	}
	return tea.Batch(tea.RequestBackgroundColor, tea.RequestForegroundColor, tea.Raw(palette.String()))
}

func (a *App) onTerminalReport(report tea.Msg) {
	terminal := &a.looks.terminal
	switch report := report.(type) {
	case tea.WindowSizeMsg:
		a.looks.screen.Width, a.looks.screen.Height = report.Width, report.Height
		a.viewport.Deselect()
		return
	case tea.BackgroundColorMsg:
		terminal.Background = rgbOf(report.Color)
	case tea.ForegroundColorMsg:
		terminal.Foreground = rgbOf(report.Color)
	case uv.DarkColorSchemeEvent, uv.LightColorSchemeEvent:
		_, dark := report.(uv.DarkColorSchemeEvent)
		terminal.Dark, terminal.Background, terminal.Foreground = &dark, nil, nil
		a.effect(a.askColors())
	case uv.UnknownOscEvent:
		var index int
		var spec string
		if _, err := fmt.Sscanf(strings.TrimRight(string(report), "\a\x1b\\"), "\x1b]4;%d;%s", &index, &spec); err != nil {
			return
		}
		if rgb := rgbOf(ansi.XParseColor(spec)); rgb != nil {
			terminal.Palette[index] = *rgb
		}
	default:
		return
	}
	a.chooseTheme()
}

func rgbOf(c color.Color) *theme.RGB {
	if c == nil {
		return nil
	}
	r, g, b, _ := c.RGBA()
	return &theme.RGB{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8)}
}
