package prefs

import (
	"errors"
	"slices"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// settingsScreen saves each change at once.
type settingsScreen struct {
	*panel.Picker[*setting]
	saver panel.Saver
}

// Settings opens the settings that Archimedes shares with Pi.
func Settings(app ui.App) {
	screen := &settingsScreen{}
	screen.Picker = newPicker(app, "Settings", screen.set)
	change := screen.Choose
	screen.Choose = func(s *setting) {
		if s.Key == "theme" {
			pickTheme(app, func(name string) { screen.set(s, name) })
		} else {
			change(s)
		}
	}
	screen.List.SetItems(settingsOf(app.Settings()))
	screen.Open()
}

// settingsOf lists what /settings offers, with the values in force.
func settingsOf(s *config.Settings) (rows []*setting) {
	menus := map[config.Menu][]*setting{}
	for _, section := range s.Sections() {
		for _, declared := range section.Settings {
			if declared.Menu != "" {
				menus[declared.Menu] = append(menus[declared.Menu], rowOf(declared))
			}
		}
	}
	return slices.Concat(
		menus[config.LookMenu], menus[config.AgentMenu], menus[config.InputMenu], menus[config.TerminalMenu])
}

func rowOf(d config.Setting) *setting {
	row := &setting{label: d.Label, group: string(d.Menu), value: d.Value(), Field: plugin.Field{
		Key: d.Key, Help: d.Help + " (" + d.Key + ")", Default: d.Default, Min: d.Min, Max: d.Max, Choices: d.Words(),
	}}
	if _, isWord := row.value.(string); isWord {
		row.Default = "" // which removes the key
	}
	return row
}

func (screen *settingsScreen) set(s *setting, value any) {
	s.value = value
	key, stored := s.Key, storedForm(s)
	screen.saver.Save(screen.App, func(doc *config.Document) error {
		return doc.SetSetting(key, stored)
	}, func(err error, latest bool) {
		if latest {
			screen.App.Reload()
			screen.List.SetItems(settingsOf(screen.App.Settings()))
			for _, now := range screen.List.Items() {
				if err == nil && now.Key == key && now.value != value {
					err = errors.New("saved, but this project's .pi/settings.json outranks it")
				}
			}
		}
		if err != nil {
			screen.Fail(err)
		}
	})
}

// storedForm is the value as Pi writes it, or nil for none. A choice among words may also be a boolean or a number.
func storedForm(s *setting) any {
	word, isWord := s.value.(string)
	switch {
	case isWord && word == "":
		return nil
	case isWord && len(s.Choices) > 0 && jsonx.Value(word).IsValid():
		return jsonx.Value(word)
	}
	return s.value
}
