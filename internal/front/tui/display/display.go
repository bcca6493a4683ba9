// Package display is the terminal that the application has to itself: its size, colours and modes, the images laid
// over it, and its scrollback. All of it belongs to the UI's goroutine.
package display

import (
	"bytes"
	"cmp"
	"fmt"
	"image/color"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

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
	// Listener must be set before the queue is served.
	Listener Listener

	in, out  *os.File
	env      environ.Env
	queue    *jobs.Queue
	settings *config.Settings
	// mode and theme are the flags, which outrank the settings until those are changed.
	mode, theme string
	colors      theme.Terminal
	pictures    pictures
	// hold is nil while the application does not have the terminal.
	hold *hold
}

// New takes the flags for the mode and the theme, which may be "". It is ready after Configure and ChooseTheme.
func New(in, out *os.File, env environ.Env, queue *jobs.Queue, modeFlag, themeFlag string) *Display {
	d := &Display{
		Screen: term.Screen{Width: 80, Height: 24},
		in:     in, out: out, env: env, queue: queue, mode: modeFlag, theme: themeFlag,
		colors: theme.Terminal{Palette: map[int]theme.RGB{}},
	}
	d.measure()
	return d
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

// Fit does for printed lines what Paint does for a frame: it clips them and reduces their colours.
func (d *Display) Fit(lines ...string) string {
	var out []byte
	for _, line := range lines {
		out = append(appendLine(out, term.Truncate(line, d.Screen.Width), d.Screen.Width), '\n')
	}
	return strings.TrimSuffix(string(d.reduced(out)), "\n")
}

func (d *Display) colorQueries() string {
	if d.Profile <= colorprofile.ASCII {
		return ""
	}
	queries := bytes.NewBufferString(ansi.RequestBackgroundColor + ansi.RequestForegroundColor)
	for index := 1; index <= 6; index++ {
		fmt.Fprintf(queries, "\x1b]4;%d;?\a", index)
	}
	return queries.String()
}

// LearnColors reports whether a message tells of the terminal's colours, on which the theme may depend.
func (d *Display) LearnColors(report uv.Event) bool {
	switch report := report.(type) {
	case uv.BackgroundColorEvent:
		d.colors.Background = rgbOf(report.Color)
	case uv.ForegroundColorEvent:
		d.colors.Foreground = rgbOf(report.Color)
	case uv.DarkColorSchemeEvent, uv.LightColorSchemeEvent:
		_, dark := report.(uv.DarkColorSchemeEvent)
		d.colors = theme.Terminal{Dark: &dark, Palette: d.colors.Palette}
		if d.hold != nil {
			d.Write(d.hold.reader.ask(d.colorQueries()))
		}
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
