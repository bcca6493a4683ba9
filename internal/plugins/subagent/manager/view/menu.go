package view

import (
	"slices"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/llm"
)

// parents is the label of an empty model or thinking level.
const parents = "parent's"

// menu is a picker or a question.
type menu struct {
	title, question string
	options         list.List[option]
	// staysOpen is for ticking several.
	staysOpen bool
}

// option cannot be picked without a pick, and has no mark without ticked.
type option struct {
	label, note string
	ticked      func() bool
	pick        func()
}

func (d *dialog) offer(title string, searchable bool, options []option) *menu {
	m := &menu{title: title}
	m.options.Describe, m.options.Aligned = m.describe, true
	if searchable {
		m.options.Text = func(o option) string { return o.label }
	}
	m.options.SetItems(options)
	m.options.Select(func(o option) bool { return o.ticked != nil && o.ticked() })
	d.menu = m
	return m
}

// ask starts on the answer that does nothing.
func (d *dialog) ask(question, no, yes string, do func()) {
	d.offer("Agents", false, []option{{label: no, pick: func() {}}, {label: yes, pick: do}}).question = question
}

func (d *dialog) menuKey(key keys.Key) {
	m := d.menu
	switch {
	case d.keys.Is(key, keys.SelectCancel):
		d.menu = nil
	case d.keys.Is(key, keys.SelectConfirm) || m.staysOpen && key.Name == "space":
		if chosen, ok := m.options.Selected(); ok && chosen.pick != nil {
			chosen.pick()
			if !m.staysOpen {
				d.menu = nil
			}
		}
	default:
		m.options.Key(d.keys, key)
	}
}

func (m *menu) describe(o option, t *theme.Theme) list.Row {
	row := list.Row{Label: o.label, Note: o.note}
	switch {
	case o.ticked == nil:
	case o.ticked():
		row.Lead = t.Fg(theme.Success, "✓ ")
	case m.staysOpen:
		row.Lead = t.Fg(theme.Dim, "· ")
	default:
		row.Lead = "  "
	}
	if o.pick == nil {
		row.Color = theme.Dim
	}
	return row
}

func (m *menu) panel(s term.Screen) panel {
	shown := panel{title: m.title, hints: []string{"enter", "choose", "esc", "back"}}
	if m.staysOpen {
		shown.hints = []string{"space", "tick", "esc", "done"}
	}
	if m.question != "" {
		shown.content.Lines = append(term.Paragraph(s, theme.Warning, m.question), "")
	}
	s.Height = min(s.Height, 13)
	shown.content.Add(m.options.View(s))
	shown.note = s.Theme.Fg(theme.Dim, m.options.Position())
	return shown
}

func choice[T comparable](label string, value T, field *T) option {
	return option{label: label, ticked: func() bool { return *field == value }, pick: func() { *field = value }}
}

func (d *dialog) pickScope() {
	var options []option
	for _, place := range d.roster.Places {
		o := choice(place.Scope, place.Scope, &d.form.agent.Scope)
		o.note = d.short(place.Dir)
		if _, err := d.roster.Place(place.Scope); err != nil {
			o.note, o.pick = "Would not load until you /trust it", nil
		}
		options = append(options, o)
	}
	d.offer("Scope", false, options)
}

func (d *dialog) pickModel() {
	model, names := &d.form.agent.Model, d.roster.Models
	if own := d.form.opened.Model; own != "" && !slices.Contains(names, own) {
		names = append([]string{own}, names...) // a pattern, or a model that is not set up here
	}
	options := []option{choice(parents, "", model)}
	for _, name := range names {
		options = append(options, choice(name, name, model))
	}
	d.offer("Model", true, options)
}

func (d *dialog) pickThinking() {
	options := []option{choice(parents, "", &d.form.agent.Thinking)}
	for _, level := range llm.Levels() {
		options = append(options, choice(string(level), level, &d.form.agent.Thinking))
	}
	d.offer("Thinking", false, options)
}

func (d *dialog) pickTools() {
	tools := &d.form.agent.Tools
	// Ticking "all" and taking that back loses no ticks.
	ticks := append([]string{}, *tools...)
	hasAll := func() bool { return *tools == nil }
	options := []option{{label: "all", note: "Whatever its parent has", ticked: hasAll, pick: func() {
		if *tools == nil {
			*tools = ticks
		} else {
			*tools = nil
		}
	}}}
	// The file's own come first, in its spelling, so that those which do not exist here stay too.
	for _, name := range slices.Concat(d.form.opened.Tools, d.roster.Tools) {
		same := func(other string) bool { return strings.EqualFold(other, name) }
		if slices.ContainsFunc(options[1:], func(o option) bool { return same(o.label) }) {
			continue
		}
		ticked := func() bool { return slices.ContainsFunc(*tools, same) }
		options = append(options, option{label: name, ticked: ticked, pick: func() {
			if ticked() {
				ticks = slices.DeleteFunc(slices.Clone(*tools), same)
			} else {
				ticks = append(slices.Clone(*tools), name)
			}
			*tools = ticks
		}})
	}
	d.offer("Tools", true, options).staysOpen = true
}

func toolsLabel(tools []string) string {
	switch {
	case tools == nil:
		return "all"
	case len(tools) == 0:
		return "none"
	}
	return strings.Join(tools, ", ")
}
