// Package choose has the commands that pick a model, a thinking level, and the models to cycle through.
package choose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
)

const noModels = "No provider has credentials: use /login."

// Model takes the model that a name leaves no doubt about, or else opens the list with the name as its search.
func Model(app ui.App, name string) {
	p := modelPicker(app)
	p.List.SetQuery(name)
	if name == "" {
		p.Open() // at once, so that what is typed next is a search
	}
	listModels(app, p, func(available []*llm.Model) {
		if model := named(app, available, name); model != nil {
			use(app, model, nil)
			return
		}
		if name != "" {
			p.Open()
		}
		p.List.SetItems(scopeFirst(available, scopeOf(app)))
		if p.Unsearched() {
			p.List.Select(func(model *llm.Model) bool { return inUse(app, model) })
		}
	})
}

// listModels reads models.json again first. What is wrong with the file is shown in the picker.
func listModels(app ui.App, p *panel.Picker[*llm.Model], then func([]*llm.Model)) {
	registry := app.Home().Models
	app.Go(func(context.Context) func() {
		registry.Reload()
		available := registry.Available()
		faults := slices.DeleteFunc(registry.Problems(), func(err error) bool {
			return errors.As(err, new(models.OnlyInPiError))
		})
		return func() {
			p.List.Empty = noModels
			if len(faults) > 0 {
				p.Fail(faults[0])
			}
			then(available)
		}
	})
}

func modelPicker(app ui.App) *panel.Picker[*llm.Model] {
	p := &panel.Picker[*llm.Model]{App: app, Title: "Model", About: aboutModel}
	p.List.Aligned, p.List.Text = true, searchText
	p.List.Describe = func(model *llm.Model, t *theme.Theme) list.Row {
		row := list.Row{Lead: panel.Mark(t, inUse(app, model)), Label: model.ID, Note: model.Provider}
		if s := app.Settings(); s.DefaultProvider == model.Provider && s.DefaultModel == model.ID {
			row.Tail = t.Fg(theme.Dim, "default")
		}
		return row
	}
	p.Choose = func(model *llm.Model) {
		p.Close()
		use(app, model, nil)
	}
	p.Shortcuts = []panel.Shortcut{{
		Action: keys.ModelsSave, Hint: "make default",
		Do: p.OnSelected(func(model *llm.Model) {
			p.Close()
			use(app, model, func() {
				panel.Save(app, AsDefault(model.Provider, model.ID), "New sessions start with it too.")
			})
		}),
	}}
	return p
}

// AsDefault is the edit of settings.json that makes new sessions start with a model.
func AsDefault(provider, id string) func(*config.Document) error {
	return func(doc *config.Document) error {
		return errors.Join(doc.Set(provider, "defaultProvider"), doc.Set(id, "defaultModel"))
	}
}

func use(app ui.App, model *llm.Model, then func()) {
	ui.Send(app, &protocol.SetModel{Provider: model.Provider, ModelID: model.ID}, func() {
		app.Tell("Model: " + model.String())
		if then != nil {
			then()
		}
	})
}

func named(app ui.App, available []*llm.Model, name string) *llm.Model {
	provider, id, _ := strings.Cut(name, "/")
	model, namesProvider := app.Home().Models.Find(provider, id)
	spellings := []func(*llm.Model) string{(*llm.Model).String}
	if !namesProvider { // or a gateway's id would outrank the provider that is named
		spellings = append(spellings, func(m *llm.Model) string { return m.ID })
	}
	for _, spell := range spellings {
		matches := slices.DeleteFunc(slices.Clone(available), func(m *llm.Model) bool {
			return !strings.EqualFold(spell(m), name)
		})
		if len(matches) == 1 {
			return matches[0]
		}
	}
	// A provider may be ahead of the catalogue. Half a name is a search, though.
	hasName := func(m *llm.Model) bool { return strings.Contains(strings.ToLower(m.String()), strings.ToLower(name)) }
	if slices.ContainsFunc(available, hasName) {
		return nil
	}
	return model
}

func inUse(app ui.App, model *llm.Model) bool {
	current := app.State().Model
	return current != nil && current.Provider == model.Provider && current.ID == model.ID
}

func searchText(model *llm.Model) string { return model.String() + " " + model.Name }

func aboutModel(model *llm.Model, s term.Screen) []string {
	facts := []string{term.Count(model.ContextWindow) + " context"}
	if cost := model.Cost; cost.Input+cost.Output > 0 {
		facts = append(facts, fmt.Sprintf("$%.4g in, $%.4g out per 1M", cost.Input, cost.Output))
	}
	if model.Reasoning {
		facts = append(facts, "thinks")
	}
	if model.SeesImages() {
		facts = append(facts, "images")
	}
	return term.Paragraph(s, theme.Muted, panel.Join(facts...))
}
