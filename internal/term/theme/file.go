package theme

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/lucasb-eyer/go-colorful"

	"archimedes/internal/store/config"
)

// ink is a colour as a file gives it: fixed, one of the terminal's palette, or, if it is neither, the terminal's own.
type ink struct {
	fixed *RGB
	index *int
}

// design is a theme file, checked.
type design struct {
	name, path string
	// dark is nil if the file suits either kind of terminal.
	dark *bool
	inks map[Role]ink
}

// standIn returns the role whose colour an optional role takes, or "" for a required one.
func standIn(role Role) Role {
	return map[Role]Role{
		ScrollbarTrack: Muted, ScrollbarThumb: Text, SearchMatchBg: SelectedBg, SearchMatchText: Text,
		ThinkingMax: ThinkingXHigh,
	}[role]
}

func (r Role) isBackground() bool { return strings.HasSuffix(string(r), "Bg") }

type file struct {
	Name       string         `json:"name"`
	Appearance string         `json:"appearance"`
	Vars       map[string]any `json:"vars"`
	Colors     map[Role]any   `json:"colors"`
}

func readDesign(path string) (*design, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	var f file
	if err := config.ReadJSON(path, &f); err != nil {
		return nil, err
	}
	d, err := f.design()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	d.path = path
	return d, nil
}

func (f file) design() (*design, error) {
	d := &design{name: strings.TrimSpace(f.Name), inks: map[Role]ink{}}
	if d.name == "" || d.name == system || strings.Contains(d.name, "/") {
		return nil, errors.New(`name must be set, hold no "/" and not be "system"`)
	}
	var missing []string
	for _, s := range palette() {
		value, ok := f.Colors[s.role]
		if other := standIn(s.role); !ok && other != "" {
			d.inks[s.role] = d.inks[other] // which comes earlier in the palette
			continue
		} else if !ok {
			missing = append(missing, string(s.role))
			continue
		}
		var err error
		d.inks[s.role], err = f.ink(value)
		if err != nil {
			return nil, fmt.Errorf("colors.%s: %w", s.role, err)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("colors lacks %s", strings.Join(missing, ", "))
	}
	switch appearance := strings.ToLower(f.Appearance); appearance {
	case "dark", "light":
		d.dark = new(appearance == "dark")
	case "":
		d.dark = d.looksDark()
	default:
		return nil, errors.New("appearance must be dark or light")
	}
	return d, nil
}

// ink follows variables until it comes to a colour.
func (f file) ink(value any) (ink, error) {
	for range len(f.Vars) + 1 {
		if n, ok := value.(float64); ok && n == math.Trunc(n) && n >= 0 && n <= 255 {
			return ink{index: new(int(n))}, nil
		}
		text, ok := value.(string)
		if !ok {
			return ink{}, errors.New("a colour is a string, or a whole number from 0 to 255")
		}
		if text == "" {
			return ink{}, nil
		}
		if rgb, ok := parseColor(text); ok {
			return ink{fixed: &rgb}, nil
		}
		value, ok = f.Vars[text]
		if !ok {
			return ink{}, fmt.Errorf("%q is neither a colour nor one of vars", text)
		}
	}
	return ink{}, errors.New("its vars refer to each other in a circle")
}

// parseColor reads #rgb, #rrggbb, oklch(L C H) and okhsl(H S L).
func parseColor(text string) (RGB, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if hex, err := colorful.Hex(text); err == nil && (len(text) == 4 || len(text) == 7) {
		r, g, b := hex.RGB255()
		return RGB{r, g, b}, true
	}
	space, inside, _ := strings.Cut(text, "(")
	inside, closed := strings.CutSuffix(inside, ")")
	fields := strings.Fields(inside)
	if !closed || len(fields) != 3 {
		return RGB{}, false
	}
	valid := true
	number := func(field, unit string, lowest, highest float64) float64 {
		digits, hasUnit := strings.CutSuffix(field, unit)
		n, err := strconv.ParseFloat(digits, 64)
		if hasUnit && unit == "%" {
			n /= 100
		}
		valid = valid && err == nil && lowest <= n && n <= highest
		return n
	}
	share := func(field string) float64 { return number(field, "%", 0, 1) }
	angle := func(field string) float64 {
		return math.Mod(number(field, "deg", -math.MaxFloat64, math.MaxFloat64), 360)
	}
	switch space {
	case "oklch":
		return lch{share(fields[0]), number(fields[1], "", 0, math.MaxFloat64), angle(fields[2])}.rgb(), valid
	case "okhsl":
		return okhsl(angle(fields[0]), share(fields[1]), share(fields[2])).rgb(), valid
	}
	return RGB{}, false
}

// looksDark compares the mean lightness of the panels with that of the text. Middle grey stands in for either.
func (d *design) looksDark() *bool {
	var panels, texts []float64
	for role, ink := range d.inks {
		// The first 16 of the palette are the user's to choose, and say nothing of the theme.
		if ink.fixed == nil && (ink.index == nil || *ink.index < 16) {
			continue
		}
		if lightness := ink.color(Terminal{}, RGB{}).RGB.lch().l; role.isBackground() {
			panels = append(panels, lightness)
		} else {
			texts = append(texts, lightness)
		}
	}
	if panels == nil && texts == nil {
		return nil
	}
	mean := func(values []float64) (mean float64) {
		if values == nil {
			return 0.5
		}
		for _, value := range values {
			mean += value / float64(len(values))
		}
		return mean
	}
	return new(mean(panels) < mean(texts))
}

// color takes own as the guess at the terminal's own colour.
func (i ink) color(terminal Terminal, own RGB) Color {
	switch {
	case i.fixed != nil:
		return i.fixed.Color()
	case i.index == nil:
		return Color{RGB: own}
	}
	rgb, reported := terminal.Palette[*i.index]
	if !reported {
		r, g, b, _ := ansi.IndexedColor(*i.index).RGBA()
		rgb = RGB{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8)}
	}
	return Color{Fg: fmt.Sprintf("\x1b[38;5;%dm", *i.index), Bg: fmt.Sprintf("\x1b[48;5;%dm", *i.index), RGB: rgb}
}

func (d *design) theme(terminal Terminal, dark bool) *Theme {
	if d.dark != nil {
		dark = *d.dark
	}
	t := terminal.under(Builtin(dark))
	t.Name = d.name
	text := t.Colors[Text].RGB
	for role, ink := range d.inks {
		own := text
		if role.isBackground() {
			own = t.Background
		}
		t.Colors[role] = ink.color(terminal, own)
	}
	return t
}
