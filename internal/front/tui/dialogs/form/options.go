package form

import (
	"slices"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// searchableOptions is the number of options from which a question has a search field, unless typing fills a blank.
const searchableOptions = 10

type option struct {
	protocol.Option
	ticked bool
	// line is the blank or the note.
	line *editor.Editor
}

func (o *option) written() string { return strings.TrimSpace(o.line.Text()) }

// isTicked takes a blank that is filled in for a tick, since a space there is text.
func (o *option) isTicked() bool { return o.ticked || o.Blank != nil && o.written() != "" }

type optionField struct {
	list.List[*option]
	kind protocol.QuestionKind
	// notes says that options take notes, and noting that the selected one's is being written.
	notes, noting bool
	// widest is the columns of the longest label, after which descriptions start.
	widest int
}

func newOptionField(question protocol.Question) *optionField {
	f := &optionField{kind: question.Kind, notes: question.Notes}
	f.Empty, f.Describe, f.Aligned = "There is nothing to choose.", f.describe, true
	options := make([]*option, len(question.Options))
	for i, offered := range question.Options {
		o := &option{Option: offered, line: editor.New()}
		o.line.SingleLine, o.line.Placeholder = true, "A note on this choice"
		if o.Blank != nil {
			o.line.Placeholder = term.OneLine(o.Blank.Placeholder)
			o.line.SetText(o.Blank.Text)
		}
		options[i], f.widest = o, max(f.widest, term.Width(term.OneLine(o.Label)))
	}
	if len(options) >= searchableOptions &&
		!slices.ContainsFunc(options, func(o *option) bool { return o.Blank != nil }) {
		f.Text = func(o *option) string { return o.Label }
	}
	f.SetItems(options)
	f.Select(func(o *option) bool { return o.Recommended })
	return f
}

func (f *optionField) describe(o *option, t *theme.Theme) list.Row {
	row := list.Row{Label: o.Label, Note: o.Description}
	if f.kind == protocol.MultiSelect {
		row.Lead = panel.Tick(t, o.isTicked())
	}
	if o.Recommended {
		row.Tail = t.Fg(theme.Success, "recommended")
	}
	if o != f.writing() && o.written() != "" {
		row.Note = "✎ " + o.written()
	}
	return row
}

// writing returns the option whose line has the keys, if any does.
func (f *optionField) writing() *option {
	if selected, ok := f.Selected(); ok && (f.noting || selected.Blank != nil) {
		return selected
	}
	return nil
}

func (f *optionField) key(bindings *keys.Map, key keys.Key) bool {
	selected, ok := f.Selected()
	switch {
	case bindings.Is(key, keys.SelectUp) || bindings.Is(key, keys.SelectDown):
		f.endNote()
		f.Key(bindings, key)
	case f.noting && (key.Name == "tab" || bindings.Is(key, keys.SelectCancel)),
		f.noting && f.kind == protocol.MultiSelect && bindings.Is(key, keys.SelectConfirm):
		f.endNote()
	case leavesField(bindings, key):
		return false
	case f.writing() != nil:
		selected.line.Key(bindings, key)
		return key.Name != "left" && key.Name != "right" || !selected.line.Empty()
	case ok && f.notes && key.Name == "tab":
		f.noting = true
	case ok && f.kind == protocol.MultiSelect && key.Name == "space":
		selected.ticked = !selected.ticked
	default:
		return f.Key(bindings, key)
	}
	return true
}

// endNote ticks the option, or its note would go unsent.
func (f *optionField) endNote() {
	if o := f.writing(); f.noting && o.written() != "" {
		o.ticked = true
	}
	f.noting = false
}

func (f *optionField) Paste(text string) {
	if o := f.writing(); o != nil {
		o.line.Paste(text)
	} else {
		f.List.Paste(text)
	}
}

func (f *optionField) view(s term.Screen) term.Frame {
	const maxRows = 12
	below := f.drawWhole(s)
	o := f.writing()
	s.Height -= len(below)
	if o != nil {
		s.Height--
	}
	s.Height = min(s.Height, maxRows)
	frame := f.View(s)
	if o != nil {
		const indent = "    "
		line := o.line.View(term.Screen{Width: max(s.Width-len(indent), 1), Height: 1, Theme: s.Theme})
		y := f.CursorLine() + 1
		frame.Lines = slices.Insert(frame.Lines, y, s.Theme.Fg(theme.Accent, "  ✎ ")+line.Lines[0])
		if line.Caret != nil {
			frame.Caret = &term.Point{X: line.Caret.X + len(indent), Y: y}
		}
	}
	frame.Lines = append(frame.Lines, below...)
	return frame
}

// drawWhole repeats the selected option if its row cuts it short: nobody should choose what they cannot read.
func (f *optionField) drawWhole(s term.Screen) []string {
	const margin = 8
	o, ok := f.Selected()
	if !ok {
		return nil
	}
	text := strings.TrimSuffix(o.Label+": "+o.Description, ": ")
	width := term.Width(term.OneLine(o.Label))
	if o.Description != "" {
		width = f.widest + term.Width(term.OneLine(o.Description))
	}
	if width+term.Width(f.describe(o, s.Theme).Tail) <= s.Width-margin {
		return nil
	}
	whole := slices.Insert(term.Paragraph(s, theme.Muted, text), 0, "")
	return whole[:min(len(whole), s.Height/2)]
}

func (f *optionField) hints(*keys.Map) (hints []string) {
	if f.noting {
		return []string{"tab", "end the note"}
	}
	if f.writing() != nil {
		return nil
	}
	if f.kind == protocol.MultiSelect {
		hints = append(hints, "space", "tick")
	}
	if f.notes {
		hints = append(hints, "tab", "note")
	}
	return hints
}

func (f *optionField) answer() (answer protocol.Answer, ok bool) {
	if f.kind == protocol.Confirm {
		return protocol.Answer{Confirmed: f.Cursor() == 0}, true
	}
	f.endNote()
	selected, _ := f.Selected()
	for _, o := range f.Items() {
		chosen := f.kind == protocol.Select && o == selected || f.kind == protocol.MultiSelect && o.isTicked()
		if !chosen || !o.Takes(o.written()) {
			continue
		}
		answer.Chosen = append(answer.Chosen, o.Label)
		if o.written() != "" {
			if answer.Written == nil {
				answer.Written = map[string]string{}
			}
			answer.Written[o.Label] = o.written()
		}
	}
	return answer, f.kind == protocol.MultiSelect || answer.Chosen != nil
}
