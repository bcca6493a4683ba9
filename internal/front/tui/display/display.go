// Package display is the terminal that the application has to itself: its size, colours and modes, the images laid
// over it, and its scrollback. All of it belongs to the UI's goroutine.
package display

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// Display is the terminal. Its exported fields are for others to read.
type Display struct {
	Screen  term.Screen
	Profile colorprofile.Profile

	out      *os.File
	env      environ.Env
	queue    *jobs.Queue
	settings *config.Settings
	// mode and theme are the flags, which outrank the settings until those are changed.
	mode, theme string
	colors      theme.Terminal
	pictures    pictures
	effects     []tea.Cmd
}

// New takes the flags for the mode and the theme, which may be "". It is ready after Configure and ChooseTheme.
func New(out *os.File, env environ.Env, queue *jobs.Queue, modeFlag, themeFlag string) *Display {
	width, height, _ := xterm.GetSize(int(out.Fd()))
	return &Display{
		Screen: term.Screen{Width: cmp.Or(width, 80), Height: cmp.Or(height, 24)},
		out:    out, env: env, queue: queue, mode: modeFlag, theme: themeFlag,
		colors: theme.Terminal{Palette: map[int]theme.RGB{}},
	}
}

// Configure takes up settings that have been read anew.
func (d *Display) Configure(settings *config.Settings) {
	old := d.settings
	d.settings = settings
	if old == nil {
		d.Profile = colorProfile(d.env, settings.Terminal.TrueColor)
		return
	}
	if settings.Theme != old.Theme {
		d.theme = ""
	}
	if settings.TUIMode != old.TUIMode {
		d.mode = ""
	}
}

// Fullscreen reports whether the application has the alternate screen.
func (d *Display) Fullscreen() bool {
	return cmp.Or(config.Mode(d.mode), d.settings.TUIMode) == config.Fullscreen
}

// ChooseTheme sets the screen's theme: the one to preview or, for "", the user's. After an error it has a fallback.
func (d *Display) ChooseTheme(themes *theme.Library, preview string) error {
	resolved, err := themes.Resolve(cmp.Or(preview, d.theme, d.settings.Theme), d.env, d.colors)
	chosen := *resolved
	chosen.Links = knowsLinks(d.env, d.settings.Terminal.Hyperlinks)
	d.Screen.Theme = &chosen
	return err
}

// Write sends the terminal a sequence that draws nothing, and so need not wait for a frame.
func (d *Display) Write(sequence string) { _, _ = io.WriteString(d.out, sequence) }

// Effect has Bubble Tea do something after this update.
func (d *Display) Effect(effect tea.Cmd) { d.effects = append(d.effects, effect) }

// TakeEffects returns the effects since it was last called, to be run in order.
func (d *Display) TakeEffects() tea.Cmd {
	effects := d.effects
	d.effects = nil
	return tea.Sequence(effects...)
}

// Acquire sets the modes that Bubble Tea does not know of, each time that it gets the terminal.
func (d *Display) Acquire() tea.Cmd {
	d.Write(ansi.SetModeLightDark)
	return d.askColors()
}

// Release undoes Acquire.
func (d *Display) Release() {
	d.hidePictures()
	d.Write(ansi.ResetModeLightDark)
}

// Fit does for printed lines what the renderer does for a frame: it clips them and reduces their colours.
func (d *Display) Fit(lines ...string) string {
	var out strings.Builder
	reduced := colorprofile.Writer{Forward: &out, Profile: d.Profile}
	for _, line := range lines {
		_, _ = reduced.WriteString(term.Truncate(line, d.Screen.Width) + "\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (d *Display) askColors() tea.Cmd {
	if d.Profile <= colorprofile.ASCII {
		return nil
	}
	var palette strings.Builder
	for index := 1; index <= 6; index++ {
		fmt.Fprintf(&palette, "\x1b]4;%d;?\a", index)
	}
	return tea.Batch(tea.RequestBackgroundColor, tea.RequestForegroundColor, tea.Raw(palette.String()))
}

// Resize takes the terminal's new size.
func (d *Display) Resize(width, height int) { d.Screen.Width, d.Screen.Height = width, height }

// LearnColors reports whether a message tells of the terminal's colours, on which the theme may depend.
func (d *Display) LearnColors(report tea.Msg) bool {
	switch report := report.(type) {
	case tea.BackgroundColorMsg:
		d.colors.Background = rgbOf(report.Color)
	case tea.ForegroundColorMsg:
		d.colors.Foreground = rgbOf(report.Color)
	case uv.DarkColorSchemeEvent, uv.LightColorSchemeEvent:
		_, dark := report.(uv.DarkColorSchemeEvent)
		d.colors = theme.Terminal{Dark: &dark, Palette: d.colors.Palette}
		d.Effect(d.askColors())
	case uv.UnknownOscEvent:
		var index int
		var spec string
		sequence := strings.TrimRight(string(report), "\a\x1b\\")
		if _, err := fmt.Sscanf(sequence, "\x1b]4;%d;%s", &index, &spec); err != nil {
			return false
		}
		if rgb := rgbOf(ansi.XParseColor(spec)); rgb != nil {
			d.colors.Palette[index] = *rgb
		}
	default:
		return false
	}
	return true
}

func rgbOf(c color.Color) *theme.RGB {
	if c == nil {
		return nil
	}
	r, g, b, _ := c.RGBA()
	return &theme.RGB{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8)}
}
