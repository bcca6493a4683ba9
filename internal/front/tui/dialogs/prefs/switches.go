package prefs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/resources"
	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/sys/tasks"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

// toggle is a plugin, or one of Pi's extensions.
type toggle struct {
	name, about  string
	on, required bool
	// failed says that about is the reason why it does not run.
	failed bool
	// save stores the switch, and calls done on the UI's goroutine.
	save func(on bool, done func(err error, latest bool))
}

// Plugins opens the switches. Each is saved, and takes effect, as it is flipped.
func Plugins(app ui.App) {
	p := &panel.Picker[*toggle]{App: app, Title: "Plugins", Verb: "switch", Rows: 16, AboutLines: 2}
	p.List.Aligned = true
	p.List.Empty = "No plugin is loaded."
	p.List.Describe = (*toggle).describe
	p.About = func(t *toggle, s term.Screen) []string { return term.Paragraph(s, theme.Muted, t.about) }
	extensions, saver := extensionToggles(app), new(panel.Saver)
	read := func() { p.List.SetItems(append(slices.Clip(extensions), pluginToggles(app, saver)...)) }
	p.Choose = func(t *toggle) {
		if t.required {
			p.Fail(errors.New(t.name + " cannot be switched off"))
			return
		}
		t.on = !t.on
		t.save(t.on, func(err error, latest bool) {
			if err != nil {
				t.on = !t.on
				p.Fail(err)
			}
			if latest {
				app.Reload()
				read()
			}
		})
	}
	for _, key := range []string{"left", "right", "space"} {
		p.Shortcuts = append(p.Shortcuts, panel.Shortcut{Key: key, Do: p.OnSelected(p.Choose)})
	}
	read()
	p.Open()
}

func pluginToggles(app ui.App, saver *panel.Saver) (all []*toggle) {
	plugins := app.Home().Plugins
	for _, one := range plugins {
		configured, _ := manifest.Configure(one, app.Settings()) // the engine reports its problems
		all = append(all, &toggle{
			name: one.ID, about: one.Description, on: configured.On, required: one.Required,
			save: func(on bool, done func(error, bool)) { saver.Save(app, plugins.Switching(one, on), done) },
		})
	}
	return all
}

func extensionToggles(app ui.App) (all []*toggle) {
	home, workspace := app.Home(), app.Workspace()
	var saves tasks.Queue
	for _, e := range workspace.Extensions {
		save := func(on bool, done func(error, bool)) {
			saves.Add(func() {
				err := resources.SwitchExtension(
					context.Background(), home.Env, home.AgentDir, workspace.WorkDir, e.SourceInfo, on)
				app.Post(func() { done(err, true) })
			})
		}
		all = append(all, &toggle{
			name: e.Name, about: cmp.Or(e.Error, "Extension: "+e.SourceInfo.Path), on: e.Enabled, failed: e.Error != "",
			save: save,
		})
	}
	return all
}

func (t *toggle) describe(colors *theme.Theme) list.Row {
	row := list.Row{Lead: panel.Tick(colors, t.on), Label: t.name, Note: t.about}
	switch {
	case t.required:
		row.Value = colors.Fg(theme.Dim, "always")
	case !t.on:
		row.Color, row.Value = theme.Muted, colors.Fg(theme.Dim, "off")+"   "
	case t.failed:
		row.Value = colors.Fg(theme.Error, "failed")
	default:
		row.Value = colors.Fg(theme.Text, "on") + "    "
	}
	return row
}
