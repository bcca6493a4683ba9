package theme

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

type object = map[string]any

// themeFile has white text on black panels, but for the given colours. One that is nil is left out.
func themeFile(t *testing.T, members, colors object) string {
	all := object{}
	for _, s := range palette() {
		if standIn(s.role) == "" {
			all[string(s.role)] = map[bool]string{true: "#000", false: "#fff"}[s.role.isBackground()]
		}
	}
	maps.Copy(all, colors)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	file := object{"name": "mine", "colors": all}
	maps.Copy(file, members)
	path := filepath.Join(t.TempDir(), "theme.json")
	require.NoError(t, os.WriteFile(path, append([]byte("\ufeff// saved by hand\r\n"), jsonx.MustMarshal(file)...), 0o644))
	return path
}

func resolve(t *testing.T, setting string, env environ.Env, terminal Terminal, files ...string) *Theme {
	library, problems := Open(files)
	require.Empty(t, problems)
	resolved, err := library.Resolve(setting, env, terminal)
	require.NoError(t, err)
	return resolved
}

func TestEveryFormOfColourIsRead(t *testing.T) {
	path := themeFile(t, object{"vars": object{"a": "b", "b": "#123456"}}, object{
		"accent": "#0Af", "border": "a", "success": "okhsl(250 60% 55%)", "warning": "OKHSL(83deg 0.88 0.67)",
		"error": "oklch(62% 0.1 200)", "dim": "oklch(0.7 0.4 150deg)", "muted": 39, "mdCode": 1, "text": "", "userMessageBg": "",
	})
	terminal := Terminal{Foreground: &RGB{200, 200, 200}, Background: &RGB{9, 9, 9}, Palette: map[int]RGB{1: {250, 1, 1}}}
	colors := resolve(t, "mine", nil, terminal, path).Colors
	// The converted colours are those that Pi gives.
	for role, want := range map[Role]RGB{
		Accent: {0, 0xaa, 0xff}, Border: {0x12, 0x34, 0x56}, Success: {0x4e, 0x88, 0xc2}, Warning: {0xcd, 0x9a, 0x22},
		Error: {0x1c, 0x98, 0x9e}, Dim: {0, 0xbe, 0x58},
	} {
		assert.Equal(t, want.Color(), colors[role], role)
	}
	assert.Equal(t, Color{"\x1b[38;5;39m", "\x1b[48;5;39m", RGB{0, 0xaf, 0xff}}, colors[Muted])
	assert.Equal(t, RGB{250, 1, 1}, colors[MarkdownCode].RGB)
	assert.Equal(t, Color{RGB: *terminal.Foreground}, colors[Text])
	assert.Equal(t, Color{RGB: *terminal.Background}, colors[UserMessageBg])
}

func TestAnOptionalRoleTakesAnothersColour(t *testing.T) {
	path := themeFile(t, nil, object{"muted": 1, "text": 2, "selectedBg": 3, "thinkingXhigh": 4, "searchMatchText": 5})
	colors := resolve(t, "mine", nil, Terminal{}, path).Colors
	for role, other := range map[Role]Role{ScrollbarTrack: Muted, ScrollbarThumb: Text, SearchMatchBg: SelectedBg, ThinkingMax: ThinkingXHigh} {
		assert.Equal(t, colors[other], colors[role], role)
	}
	assert.Equal(t, "\x1b[38;5;5m", colors[SearchMatchText].Fg)
}

func TestABadFileIsNamedWithItsFaultAndLeftOut(t *testing.T) {
	for fault, path := range map[string]string{
		"colors lacks border, dim":                         themeFile(t, nil, object{"border": nil, "dim": nil}),
		`colors.dim: "#12" is neither`:                     themeFile(t, nil, object{"dim": "#12"}),
		`colors.dim: "#12345g" is neither`:                 themeFile(t, nil, object{"dim": "#12345g"}),
		`colors.dim: "oklch(2 0 0)" is neither`:            themeFile(t, nil, object{"dim": "oklch(2 0 0)"}),
		`colors.dim: "okhsl(nan 0 0)" is neither`:          themeFile(t, nil, object{"dim": "okhsl(nan 0 0)"}),
		"colors.dim: a colour is a string":                 themeFile(t, nil, object{"dim": 256}),
		"colors.dim: its vars refer to each other in a ci": themeFile(t, object{"vars": object{"a": "b", "b": "a"}}, object{"dim": "a"}),
		"name must be set":                                 themeFile(t, object{"name": "system"}, nil),
		"appearance must be":                               themeFile(t, object{"appearance": "grey"}, nil),
		"line 2":                                           themeFile(t, object{"colors": 1}, nil),
		"gone.json":                                        filepath.Join(t.TempDir(), "gone.json"),
	} {
		library, problems := Open([]string{path})
		require.Len(t, problems, 1, fault)
		assert.ErrorContains(t, problems[0], path)
		assert.ErrorContains(t, problems[0], fault)
		assert.Equal(t, []string{"system", "dark", "light"}, library.Names())
	}
}

func TestTheFirstFileOfANameCountsEvenOverABuiltInTheme(t *testing.T) {
	library, problems := Open([]string{
		themeFile(t, object{"name": "dark"}, object{"accent": 1}), themeFile(t, object{"name": "dark"}, nil), themeFile(t, nil, nil),
	})
	require.Len(t, problems, 1)
	assert.ErrorContains(t, problems[0], `also has the name "dark"`)
	assert.Equal(t, []string{"system", "dark", "light", "mine"}, library.Names())
	dark, _ := library.Resolve("Dark", nil, Terminal{})
	assert.Equal(t, "\x1b[38;5;1m", dark.Colors[Accent].Fg)
}

func TestAnUnknownNameGivesTheSystemThemeAndAnError(t *testing.T) {
	library, _ := Open(nil)
	for _, setting := range []string{"nope", "light/", "a/b/c"} {
		resolved, err := library.Resolve(setting, nil, Terminal{})
		assert.ErrorContains(t, err, "there is none named")
		assert.Equal(t, "system", resolved.Name)
	}
}

func TestAFilesAppearanceIsStatedOrSeen(t *testing.T) {
	light := Terminal{Dark: new(false)}
	assert.True(t, resolve(t, "mine", nil, light, themeFile(t, nil, nil)).Dark)
	assert.False(t, resolve(t, "mine", nil, Terminal{}, themeFile(t, object{"appearance": "light"}, nil)).Dark)
}

func TestAPairGoesByTheBackgroundThenTheNoticeThenTheEnvironment(t *testing.T) {
	for want, cases := range map[string][]struct {
		terminal Terminal
		fgbg     string
	}{
		"dark":  {{}, {fgbg: "15;0"}, {fgbg: "0;default"}, {fgbg: "0;99"}, {Terminal{Dark: new(true)}, "0;15"}},
		"light": {{fgbg: "0;15"}, {fgbg: "0;xpm;7"}, {Terminal{Background: &RGB{253, 246, 227}, Dark: new(true)}, "15;0"}},
	} {
		for _, c := range cases {
			assert.Equal(t, want, resolve(t, "light / dark", environ.Env{"COLORFGBG=" + c.fgbg}, c.terminal).Name, c)
		}
	}
}

func TestNoColorLeavesTextAlone(t *testing.T) {
	resolved := resolve(t, "dark", environ.Env{"NO_COLOR=1"}, Terminal{})
	assert.True(t, resolved.Colorless)
	assert.Equal(t, "a", resolved.Bg(SelectedBg, resolved.Fg(Accent, "a")))
	assert.False(t, resolve(t, "dark", environ.Env{"NO_COLOR="}, Terminal{}).Colorless)
}

func TestTheSystemThemeTakesThePalettesHues(t *testing.T) {
	pink := RGB{255, 85, 170}
	colors := resolve(t, "", nil, Terminal{Background: &RGB{0, 43, 54}, Palette: map[int]RGB{1: pink}}).Colors
	assert.InDelta(t, pink.lch().h, colors[Error].RGB.lch().h, 3)
	assert.Equal(t, colors[Error], colors[ToolDiffRemoved])
	assert.Equal(t, RGB{16, 60, 74}, colors[UserMessageBg].RGB)
	assert.Equal(t, Builtin(true).Colors[Accent], colors[Accent])
}

func TestASilentTerminalGetsNoPanels(t *testing.T) {
	assert.Empty(t, resolve(t, "system", nil, Terminal{}).Colors[UserMessageBg].Bg)
	assert.NotEmpty(t, resolve(t, "system", environ.Env{"COLORFGBG=0;15"}, Terminal{}).Colors[UserMessageBg].Bg)
}

func TestTheSystemThemeIsReadableOnAnyBackground(t *testing.T) {
	library, _ := Open(nil)
	rapid.Check(t, func(t *rapid.T) {
		anyColor := rapid.Make[RGB]()
		background := anyColor.Draw(t, "background")
		terminal := Terminal{Background: &background, Palette: rapid.MapOf(rapid.IntRange(1, 6), anyColor).Draw(t, "palette")}
		resolved, _ := library.Resolve("system", nil, terminal)
		for _, role := range []Role{Accent, Success, Error, Warning, Muted, MarkdownLink, MarkdownCode, SyntaxKeyword, SyntaxString} {
			require.GreaterOrEqual(t, resolved.Colors[role].RGB.contrast(background), readable, role)
		}
	})
}

func FuzzAColourIsReadOrRefused(f *testing.F) {
	for _, text := range []string{"#abc", "#aabbcc", "oklch(50% 1e9 -20deg)", "okhsl(1e300 100% 0.999)", "okhsl(% % %)"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if rgb, ok := parseColor(text); ok {
			again, _ := parseColor(rgb.colorful().Hex())
			assert.Equal(t, rgb, again)
			assert.Regexp(t, `(?is)^\s*(#[0-9a-f]+|ok(lch|hsl)\(.*\))\s*$`, text)
		}
	})
}
