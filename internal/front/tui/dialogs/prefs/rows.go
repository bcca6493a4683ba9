// Package prefs has the commands that change settings and switch plugins.
package prefs

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
)

// setting is a row of a settings screen. Its value has the type of the field's default.
type setting struct {
	plugin.Field
	label, group string
	value        any
	// unsaved marks a value that the file does not have yet.
	unsaved bool
}

// newPicker returns a screen on which Enter, Left and Right change the selected setting through set.
func newPicker(app ui.App, title string, set func(*setting, any)) *panel.Picker[*setting] {
	p := &panel.Picker[*setting]{App: app, Title: title, Verb: "change", Rows: 14, AboutLines: 2}
	p.List.Aligned = true
	p.List.Literal = true
	p.List.Describe = (*setting).describe
	p.List.Text = func(s *setting) string { return s.label + " " + s.group + " " + s.Key }
	p.About = func(s *setting, screen term.Screen) []string { return term.Paragraph(screen, theme.Muted, s.Help) }
	step := func(s *setting, by int) bool {
		choices := s.choices()
		if len(choices) > 0 {
			set(s, choices[(slices.Index(choices, s.value)+len(choices)+by)%len(choices)])
		}
		return len(choices) > 0
	}
	p.Choose = func(s *setting) {
		if !step(s, 1) {
			s.ask(app, set)
		}
	}
	p.Shortcuts = []panel.Shortcut{
		{Key: "left", Do: p.OnSelected(func(s *setting) { step(s, -1) })},
		{Key: "right", Do: p.OnSelected(func(s *setting) { step(s, 1) })},
	}
	return p
}

func (s *setting) describe(t *theme.Theme) list.Row {
	const valueWidth = 16
	color, text := theme.Text, cmp.Or(term.Truncate(term.OneLine(s.text()), 3*valueWidth), "–")
	switch {
	case s.unsaved:
		color, text = theme.Accent, "* "+text
	case s.value == false || s.text() == "":
		color = theme.Dim
	}
	return list.Row{Label: s.label, Value: t.Fg(color, text) + term.Spaces(valueWidth-term.Width(text)), Note: s.group}
}

// choices returns the values to step through, or nil for a setting that is typed.
func (s *setting) choices() (choices []any) {
	if _, isSwitch := s.Default.(bool); isSwitch {
		return []any{true, false}
	}
	for _, choice := range s.Choices {
		choices = append(choices, choice)
	}
	return choices
}

func (s *setting) text() string {
	switch value := s.value.(type) {
	case bool:
		return map[bool]string{true: "on", false: "off"}[value]
	case []string:
		items := slices.Clone(value)
		for i, item := range items {
			if strings.ContainsAny(item, `,"`) {
				items[i] = `"` + strings.ReplaceAll(item, `"`, `""`) + `"`
			}
		}
		return strings.Join(items, ", ")
	}
	return fmt.Sprint(s.value)
}

func (s *setting) ask(app ui.App, set func(*setting, any)) {
	intro := s.Help
	if _, isList := s.Default.([]string); isList {
		intro += "\nPut commas between items, and quotes round one that has a comma."
	}
	panel.Ask(app, s.label, intro, s.text(), func(text string) error {
		value, err := s.parse(text)
		if err == nil {
			set(s, value)
		}
		return err
	})
}

// parse checks typed text as the file's value would be checked. No text means the default.
func (s *setting) parse(text string) (any, error) {
	var typed any = text
	if strings.TrimSpace(text) == "" {
		return s.Default, nil
	}
	switch s.Default.(type) {
	case int:
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
			typed = n
		}
	case []string:
		reader := csv.NewReader(strings.NewReader(strings.Trim(text, " ,")))
		reader.TrimLeadingSpace = true
		items, err := reader.Read()
		if err != nil {
			return nil, errors.New("it must be items with commas between them, and quotes in pairs")
		}
		typed = items
	}
	value, err := s.Read(jsonx.MustMarshal(typed))
	if err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	return value, nil
}
