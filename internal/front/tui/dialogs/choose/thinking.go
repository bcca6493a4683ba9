package choose

import (
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
)

// Thinking sets a level, or lists those that the model offers.
func Thinking(app ui.App, level string) {
	model := app.State().Model
	switch {
	case model == nil:
		app.Tell(noModels)
	case !model.Reasoning:
		app.Tell(model.String() + " does not think.")
	case level != "":
		think(app, llm.Level(strings.ToLower(level)), nil)
	default:
		pickLevel(app, model)
	}
}

func pickLevel(app ui.App, model *llm.Model) {
	notes := map[llm.Level]string{
		llm.LevelOff: "answers at once", llm.LevelMinimal: "a glance", llm.LevelLow: "for routine work",
		llm.LevelMedium: "for most work", llm.LevelHigh: "for hard problems", llm.LevelXHigh: "slower, and costs more",
		llm.LevelMax: "all that the model can do",
	}
	p := &panel.Picker[llm.Level]{App: app, Title: "Thinking", Note: model.ID}
	p.List.Aligned = true
	p.List.Describe = func(level llm.Level, t *theme.Theme) list.Row {
		row := list.Row{
			Lead: panel.Mark(t, level == app.State().ThinkingLevel), Label: string(level), Note: notes[level],
		}
		if level == llm.Level(app.Settings().DefaultThinkingLevel) {
			row.Tail = t.Fg(theme.Dim, "default")
		}
		return row
	}
	p.Choose = func(level llm.Level) {
		p.Close()
		think(app, level, nil)
	}
	p.Shortcuts = []panel.Shortcut{{
		Action: keys.ThinkingSave, Hint: "make default",
		Do: p.OnSelected(func(level llm.Level) {
			p.Close()
			save := func(doc *config.Document) error { return doc.Set(level, "defaultThinkingLevel") }
			think(app, level, func() { panel.Save(app, save, "New sessions start with it too.") })
		}),
	}}
	p.List.SetItems(model.Levels())
	p.List.Select(func(level llm.Level) bool { return level == app.State().ThinkingLevel })
	p.Open()
}

func think(app ui.App, level llm.Level, then func()) {
	ui.Send(app, &protocol.SetThinkingLevel{Level: level}, func() {
		message := "Thinking: " + string(app.State().ThinkingLevel)
		if app.State().ThinkingLevel != level {
			message += ", the nearest to " + string(level) + " that this model has"
		}
		app.Tell(message)
		if then != nil {
			then()
		}
	})
}
