package prefs

import (
	"reflect"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
)

// pluginScreen keeps changes until they are saved.
type pluginScreen struct {
	*panel.Picker[*setting]
	owners map[*setting]manifest.Configured
}

// PluginSettings opens the declared settings of the plugins that are on.
func PluginSettings(app ui.App) {
	screen := &pluginScreen{owners: map[*setting]manifest.Configured{}}
	screen.Picker = newPicker(app, "Plugin settings", screen.set)
	var rows []*setting
	enabled, _ := app.Home().Plugins.Enabled(app.Settings())
	for _, owner := range enabled {
		for _, field := range plugin.InForms(owner.Settings) {
			row := &setting{Field: field, label: field.Key, group: owner.ID, value: owner.Values[field.Key]}
			rows = append(rows, row)
			screen.owners[row] = owner
		}
	}
	screen.List.Empty = "No plugin that is on has settings."
	if len(rows) > 0 {
		rows = append(rows, &setting{
			label: "Save", value: "", Field: plugin.Field{Help: "Write the changes, and restart the plugins."},
		})
	}
	change := screen.Choose
	screen.Choose = func(s *setting) {
		if _, owned := screen.owners[s]; owned {
			change(s)
		} else {
			screen.save()
		}
	}
	screen.List.Describe = func(s *setting, t *theme.Theme) list.Row {
		if _, owned := screen.owners[s]; !owned {
			return list.Row{Label: s.label, Color: theme.Accent}
		}
		return s.describe(t)
	}
	screen.Leaving = "cancel"
	screen.Shortcuts = append(screen.Shortcuts, panel.Shortcut{Action: keys.ModelsSave, Hint: "save", Do: screen.save})
	screen.List.SetItems(rows)
	screen.Open()
}

func (screen *pluginScreen) set(s *setting, value any) {
	s.value = value
	s.unsaved = !reflect.DeepEqual(value, screen.owners[s].Values[s.Key])
	screen.Note = ""
	if len(screen.changes()) > 0 {
		screen.Note = panel.Plural(len(screen.changes()), "unsaved change")
	}
}

func (screen *pluginScreen) changes() (changes []change) {
	for _, s := range screen.List.Items() {
		if s.unsaved {
			changes = append(changes, change{screen.owners[s].Plugin, s.Key, s.value})
		}
	}
	return changes
}

// save leaves the screen open if it fails, so that the changes are not lost.
func (screen *pluginScreen) save() {
	changes := screen.changes()
	if len(changes) == 0 {
		screen.Close()
		return
	}
	edit := func(doc *config.Document) error { return store(doc, changes) }
	new(panel.Saver).Save(screen.App, edit, func(err error, _ bool) {
		if err != nil {
			screen.Fail(err)
			return
		}
		screen.Close()
		screen.App.Reload()
		screen.App.Tell("Saved " + panel.Plural(len(changes), "setting") + ".")
	})
}
