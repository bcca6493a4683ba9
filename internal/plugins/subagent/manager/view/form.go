package view

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/resources/agentstore"
	"archimedes/internal/plugins/subagent/manager"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

const labelWidth = 16

// form is one definition being edited.
type form struct {
	// was is nil for a new one. opened is what the form started with, and agent what it has now, but for the texts.
	was           *resources.Agent
	opened, agent resources.Agent
	fields        []field
	at            int
	// tried says that a save was refused. Until then, what is merely not filled in is no error.
	tried bool
}

// field is a text to type, or else a value that choose changes.
type field struct {
	label  string
	text   *text
	value  func(resources.Agent) string
	choose func(*dialog)
}

// text remembers how the editor first showed it, so that what that cannot hold survives unless it is edited.
type text struct {
	*editor.Editor
	of    func(*resources.Agent) *string
	shown string
}

func newForm(was *resources.Agent) *form {
	f := &form{was: was, opened: *cmp.Or(was, &resources.Agent{})}
	if f.opened.Path == "" {
		f.opened.Scope = agentstore.User
	}
	f.agent = f.opened
	typed := func(label, placeholder string, singleLine bool, of func(*resources.Agent) *string) field {
		e := editor.New()
		e.SingleLine, e.Placeholder = singleLine, placeholder
		e.SetText(*of(&f.opened))
		// It opens at the start, where a person reads. A name is short, and mostly changed at its end.
		for bindings := keys.Default(false); label != "Name" && e.BeforeCaret() != ""; {
			e.Key(bindings, keys.Key{Name: "home"})
			e.Key(bindings, keys.Key{Name: "left"})
		}
		value := func(a resources.Agent) string { return *of(&a) }
		return field{label: label, text: &text{e, of, e.Text()}, value: value}
	}
	description := func(a *resources.Agent) *string { return &a.Description }
	model := func(a resources.Agent) string { return cmp.Or(a.Model, parents) }
	thinking := func(a resources.Agent) string { return cmp.Or(string(a.Thinking), parents) }
	tools := func(a resources.Agent) string { return toolsLabel(a.Tools) }
	f.fields = []field{
		typed("Name", "What the model calls it", true, func(a *resources.Agent) *string { return &a.Name }),
		typed("Description", "When the model should pick it", true, description),
		{label: "Scope", choose: (*dialog).pickScope, value: func(a resources.Agent) string { return a.Scope }},
		{label: "Model", choose: (*dialog).pickModel, value: model},
		{label: "Thinking", choose: (*dialog).pickThinking, value: thinking},
		{label: "Tools", choose: (*dialog).pickTools, value: tools},
		{label: "Hidden", choose: func(*dialog) { f.agent.Hidden = !f.agent.Hidden }, value: hiddenLabel},
		{label: "Prompt", choose: func(*dialog) { f.agent.Replaces = !f.agent.Replaces }, value: promptLabel},
		typed("Body", "Its instructions", false, func(a *resources.Agent) *string { return &a.Body }),
	}
	return f
}

func hiddenLabel(a resources.Agent) string {
	if a.Hidden {
		return "yes: the model is not told of it"
	}
	return "no"
}

func promptLabel(a resources.Agent) string {
	if a.Replaces {
		return "replace the system prompt by the body"
	}
	return "append the body to the system prompt"
}

func (f *form) change() agentstore.Change {
	agent := f.agent
	for _, field := range f.fields {
		if t := field.text; t != nil && t.Text() != t.shown {
			*t.of(&agent) = strings.TrimSpace(t.Text())
		}
	}
	return agentstore.Change{Agent: agent, Was: f.was}
}

func (f *form) dirty() bool {
	agent := f.change().Agent
	return slices.ContainsFunc(f.fields, func(field field) bool { return field.value(agent) != field.value(f.opened) })
}

func (f *form) move(by int) { f.at = (f.at + by + len(f.fields)) % len(f.fields) }

func (d *dialog) formKey(key keys.Key) {
	f := d.form
	field, confirms := f.fields[f.at], d.keys.Is(key, keys.SelectConfirm)
	inBody := field.text != nil && !field.text.SingleLine
	switch {
	case d.keys.Is(key, keys.SelectCancel) && f.dirty():
		d.ask("Your changes are not saved.", "Keep editing", "Drop them", func() { d.form = nil })
	case d.keys.Is(key, keys.SelectCancel):
		d.form = nil
	case key.Name == "ctrl+s":
		d.save(false)
	case key.Name == "shift+tab" || key.Name == "up" && (!inBody || field.text.BeforeCaret() == ""):
		f.move(-1)
	case key.Name == "tab" || !inBody && (key.Name == "down" || confirms && field.text != nil):
		f.move(1)
	case inBody && confirms:
		field.text.Insert("\n")
	case field.text != nil:
		field.text.Key(d.keys, key)
	case confirms || key.Name == "space":
		field.choose(d)
	}
}

func (d *dialog) save(overwrite bool) {
	change := d.form.change()
	if _, err := d.roster.Check(change); err != nil {
		d.form.tried = true
		return
	}
	change.Overwrite = overwrite
	d.send(manager.Save, change)
}

func (d *dialog) formPanel(s term.Screen) panel {
	f, t := d.form, s.Theme
	change := f.change()
	shown := panel{title: "New agent", hints: []string{"ctrl+s", "save", "esc", "back", "tab", "next"}}
	if f.was != nil {
		shown.title = "Edit " + f.was.Name
	}
	if f.dirty() {
		shown.note = t.Fg(theme.Warning, "● unsaved")
	}
	if f.fields[f.at].choose != nil {
		shown.hints = append(shown.hints, "enter", "change")
	}

	remark, room := d.remark(change, s), s.Narrower(labelWidth)
	room.Height = max(s.Height-len(f.fields)+1-len(remark), 1)
	var rows term.Frame
	focus := 0
	for i, field := range f.fields {
		if i == f.at {
			focus = len(rows.Lines)
		}
		rows.Add(field.draw(change.Agent, field.value(change.Agent) != field.value(f.opened), i == f.at, room))
	}
	// On a low screen, the rows scroll with the cursor.
	height := max(s.Height-len(remark), 1)
	top := max(focus+1-height, 0)
	if rows.Caret != nil {
		rows.Caret.Y -= top
	}
	visible := rows.Lines[top:min(top+height, len(rows.Lines))]
	shown.content = term.Frame{Lines: slices.Concat(visible, remark), Caret: rows.Caret}
	return shown
}

// remark says why the form cannot be saved, or else whom its name collides with.
func (d *dialog) remark(change agentstore.Change, s term.Screen) []string {
	agent := &change.Agent
	if !d.form.tried {
		if agent.Name == "" {
			return nil
		}
		agent.Description = cmp.Or(agent.Description, "to come")
	}
	warning, err := d.roster.Check(change)
	if err != nil {
		text := err.Error()
		return append([]string{""}, term.Paragraph(s, theme.Error, strings.ToUpper(text[:1])+text[1:]+".")...)
	} else if warning != "" {
		return append([]string{""}, term.Paragraph(s, theme.Warning, warning)...)
	}
	return nil
}

func (f field) draw(agent resources.Agent, changed, focused bool, room term.Screen) term.Frame {
	t := room.Theme
	label := "  " + t.Fg(theme.Muted, f.label)
	if focused {
		label = t.Fg(theme.Accent, "› ") + theme.Bold(f.label)
	}
	if changed {
		label += t.Fg(theme.Warning, "*")
	}
	value := term.OneLine(f.value(agent))
	frame := term.Frame{Lines: []string{term.Truncate(value, room.Width)}}
	if f.text != nil && (focused || !f.text.SingleLine || value == "") {
		frame = f.text.View(room)
	}
	lines := term.Indent(term.Spaces(labelWidth), frame.Lines)
	lines[0] = term.Fit(label, labelWidth) + frame.Lines[0]
	if f.text != nil && len(lines) > 1 {
		if above, below := f.text.Hidden(); above+below > 0 {
			more := map[bool]string{true: "↑"}[above > 0] + map[bool]string{true: "↓"}[below > 0] + " more"
			lines[1] = term.Fit("  "+t.Fg(theme.Dim, more), labelWidth) + frame.Lines[1]
		}
	}
	if !focused || frame.Caret == nil {
		return term.Frame{Lines: lines}
	}
	return term.Frame{Lines: lines, Caret: &term.Point{X: frame.Caret.X + labelWidth, Y: frame.Caret.Y}}
}
