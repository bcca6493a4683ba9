package choose

import (
	"fmt"
	"slices"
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

// scoped is a model of the cycle, as provider/id, with its thinking level if it has one.
type scoped struct {
	name  string
	level llm.Level
}

func scopeOf(app ui.App) (scope []scoped) {
	for _, pattern := range app.Workspace().Scope {
		in, colon := scoped{name: pattern}, strings.LastIndexByte(pattern, ':')
		if level, err := llm.ParseLevel(pattern[colon+1:]); err == nil {
			in = scoped{pattern[:colon], level}
		}
		scope = append(scope, in)
	}
	return scope
}

func placeIn(scope []scoped, model *llm.Model) int {
	name := model.String()
	return slices.IndexFunc(scope, func(in scoped) bool { return in.name == name })
}

// scopeFirst puts the models of the cycle, in its order, ahead of the others.
func scopeFirst(available []*llm.Model, scope []scoped) []*llm.Model {
	ranks := map[string]int{}
	for i, in := range scope {
		ranks[in.name] = i - len(scope)
	}
	return slices.SortedStableFunc(slices.Values(available), func(a, b *llm.Model) int {
		return ranks[a.String()] - ranks[b.String()]
	})
}

// scopePicker changes the engine's cycle at once, and the setting on request.
type scopePicker struct {
	panel.Picker[*llm.Model]
	scope []scoped
	saver panel.Saver
}

// Scope opens the list in which the models of the cycle are ticked and ordered.
func Scope(app ui.App) {
	p := &scopePicker{scope: scopeOf(app)}
	p.Picker = panel.Picker[*llm.Model]{App: app, Title: "Models to cycle through", Verb: "tick", About: aboutModel}
	p.List.Aligned, p.List.Text, p.List.Describe = true, searchText, p.describe
	p.Choose = func(model *llm.Model) { p.tick(placeIn(p.scope, model) < 0, model) }
	p.Shortcuts = []panel.Shortcut{
		{Action: keys.ModelsSave, Hint: "save", Do: p.save},
		{Action: keys.ModelsEnableAll, Hint: "all", Do: func() { p.tick(true, p.matching()...) }},
		{Action: keys.ModelsClearAll, Hint: "none", Do: func() { p.tick(false, p.matching()...) }},
		{Action: keys.ModelsToggleProvider, Hint: "provider", Do: p.OnSelected(p.tickProvider)},
		{Action: keys.ModelsReorderUp, Hint: "earlier", Do: p.OnSelected(func(model *llm.Model) { p.move(model, -1) })},
		{Action: keys.ModelsReorderDown, Hint: "later", Do: p.OnSelected(func(model *llm.Model) { p.move(model, 1) })},
	}
	p.count()
	p.Open()
	listModels(app, &p.Picker, func(available []*llm.Model) { p.List.SetItems(scopeFirst(available, p.scope)) })
}

func (p *scopePicker) describe(model *llm.Model, t *theme.Theme) list.Row {
	place := placeIn(p.scope, model)
	row := list.Row{Lead: panel.Tick(t, place >= 0), Label: model.ID, Note: model.Provider}
	if place >= 0 {
		row.Tail = t.Fg(theme.Muted, panel.Join(string(p.scope[place].level), fmt.Sprintf("#%d", place+1)))
	}
	return row
}

func (p *scopePicker) matching() (matching []*llm.Model) {
	for row := range p.List.Len() {
		matching = append(matching, p.List.At(row))
	}
	return matching
}

func (p *scopePicker) tick(on bool, models ...*llm.Model) {
	for _, model := range models {
		switch place := placeIn(p.scope, model); {
		case on && place < 0:
			p.scope = append(p.scope, scoped{name: model.String()})
		case !on && place >= 0:
			p.scope = slices.Delete(p.scope, place, place+1)
		}
	}
	p.apply()
}

func (p *scopePicker) tickProvider(of *llm.Model) {
	kin := slices.DeleteFunc(slices.Clone(p.List.Items()), func(model *llm.Model) bool {
		return model.Provider != of.Provider
	})
	p.tick(slices.ContainsFunc(kin, func(model *llm.Model) bool { return placeIn(p.scope, model) < 0 }), kin...)
}

func (p *scopePicker) move(model *llm.Model, by int) {
	from := placeIn(p.scope, model)
	if to := from + by; from >= 0 && 0 <= to && to < len(p.scope) {
		p.scope[from], p.scope[to] = p.scope[to], p.scope[from]
		p.List.SetItems(scopeFirst(p.List.Items(), p.scope))
		p.List.Select(func(other *llm.Model) bool { return other == model })
		p.apply()
	}
}

func (p *scopePicker) apply() {
	p.count()
	ui.Send(p.App, &protocol.SetScope{Patterns: p.patterns()}, nil)
}

func (p *scopePicker) count() {
	p.Note = "none ticked: all"
	if len(p.scope) > 0 {
		p.Note = fmt.Sprint(len(p.scope), " ticked")
	}
}

func (p *scopePicker) patterns() (patterns []string) {
	for _, in := range p.scope {
		patterns = append(patterns, strings.TrimSuffix(in.name+":"+string(in.level), ":"))
	}
	return patterns
}

// save keeps the patterns that the list could not show, such as those for a key that only another shell has.
func (p *scopePicker) save() {
	patterns, registry := p.patterns(), p.App.Home().Models
	p.saver.Save(p.App, func(doc *config.Document) error {
		if len(patterns) == 0 {
			doc.Unset("enabledModels")
			return nil
		}
		var saved struct {
			Patterns []string `json:"enabledModels"`
		}
		_ = doc.Decode(&saved) // what is no list is replaced
		for _, pattern := range saved.Patterns {
			if matches, _ := registry.Scope([]string{pattern}); len(matches) == 0 && pattern != "" {
				patterns = append(patterns, pattern)
			}
		}
		return doc.Set(patterns, "enabledModels")
	}, func(err error, _ bool) {
		if err != nil {
			p.Fail(err)
			return
		}
		p.Tell("Saved for new sessions.")
	})
}
