package config

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// Setting declares one key of settings.json, for loading, for both settings screens and for the docs.
type Setting struct {
	// Key is its path, with dots.
	Key   string  `json:"key"`
	Label i18n.ID `json:"label"`
	Help  i18n.ID `json:"help,omitzero"`
	Kind  Kind    `json:"kind"`
	// Default is as the file would have it. Where there is none, Unset may say what holds instead.
	Default any     `json:"default,omitzero"`
	Unset   i18n.ID `json:"unset,omitzero"`
	Example string  `json:"example,omitzero"`
	// Choices are the values of a Choice or a Table, or those of a Number that the terminal steps through.
	Choices []any `json:"choices,omitzero"`
	// Min and Max bound a Number on the screens, and Word may stand in its place. A Max of 0 is no bound.
	Min  int    `json:"min,omitzero"`
	Max  int    `json:"max,omitzero"`
	Word string `json:"word,omitzero"`
	// PiOnly says that Archimedes does not act on it, and UserOnly that a project cannot set it.
	PiOnly   bool `json:"piOnly,omitzero"`
	UserOnly bool `json:"-"`
	// Implied says that Pi does not know the Default, which is therefore saved as no value.
	Implied bool `json:"-"`
	// Menu is its group in the terminal's /settings, which leaves out a setting without one.
	Menu Menu `json:"-"`

	// field points to its place in Settings. One with a Menu, or a Default that Archimedes acts on, needs that.
	field any
}

// Section is a titled group of settings.
type Section struct {
	Title    i18n.ID   `json:"title"`
	Settings []Setting `json:"settings"`
}

// Kind is a setting's type.
type Kind string

// The kinds.
const (
	Toggle Kind = "toggle"
	Choice Kind = "choice"
	Number Kind = "number"
	Text   Kind = "text"
	// Code is text whose spaces count.
	Code Kind = "code"
	// List holds strings, and Table one of the Choices for each model.
	List  Kind = "list"
	Table Kind = "table"
	JSON  Kind = "json"
)

// Menu is a group of the terminal's /settings.
type Menu string

// The menus.
const (
	LookMenu     Menu = "look"
	AgentMenu    Menu = "agent"
	InputMenu    Menu = "input"
	TerminalMenu Menu = "terminal"
)

// Sections declares all the core settings, in the order in which they are shown.
func Sections() []Section { return new(Settings).Sections() }

// Sections is the function of that name, with settings whose Value is the one in s.
func (s *Settings) Sections() []Section {
	return []Section{
		s.modelSection(), s.compactionSection(), s.retrySection(), s.networkSection(), s.deliverySection(),
		s.toolsSection(), shellSection(), s.sessionsSection(), resourcesSection(),
		s.displaySection(), s.inputSection(), s.terminalSection(), piSection(),
	}
}

func (d *Setting) reset() {
	if d.Default == nil {
		return
	}
	switch field := d.field.(type) {
	case nil:
	case *Level: // it stays empty, since a level that the user chose is told from the default
	case *bool:
		*field = d.Default.(bool)
	case *Count:
		*field = Count(d.Default.(int))
	case *Millis:
		*field = Millis(time.Duration(d.Default.(int)) * time.Millisecond)
	default:
		reflect.ValueOf(field).Elem().SetString(fmt.Sprint(d.Default))
	}
}

// Value returns the value in force of a setting that has a Menu: a bool, an int or a string.
func (d *Setting) Value() any {
	switch field := d.field.(type) {
	case *bool:
		return *field
	case *Count:
		return int(*field)
	case *Millis:
		return int(time.Duration(*field).Milliseconds())
	case *Level:
		return cmp.Or(string(*field), d.Default.(string))
	}
	return reflect.ValueOf(d.field).Elem().String()
}

// Words returns the Choices as a field of Settings holds them.
func (d *Setting) Words() (words []string) {
	for _, choice := range d.Choices {
		words = append(words, fmt.Sprint(choice))
	}
	return words
}

// takesOneWord reports whether it is a Choice among words alone. A Switch checks its own values.
func (d *Setting) takesOneWord() bool {
	_, isSwitch := d.field.(*Switch)
	return d.Kind == Choice && d.field != nil && !isSwitch
}

// choose stores one of the Choices, which may be written in any letter case.
func (d *Setting) choose(value jsonx.Value) error {
	var typed, chosen string
	_ = jsonx.Unmarshal(value, &typed) // its type has been checked
	if err := oneOf(&chosen, []byte(typed), d.Words()...); err != nil {
		return fmt.Errorf("%s %w", d.Key, err)
	}
	reflect.ValueOf(d.field).Elem().SetString(chosen)
	return nil
}

func choicesOf[T ~string](words []T) (choices []any) {
	for _, word := range words {
		choices = append(choices, string(word))
	}
	return choices
}
