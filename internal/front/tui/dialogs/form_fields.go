package dialogs

import (
	"slices"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/protocol"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

// searchableOptions is the number of options from which a question has a search field.
const searchableOptions = 10

// field is where one question is answered.
type field interface {
	key(*keys.Map, keys.Key)
	Paste(text string)
	view(term.Screen) term.Frame
	hints(*keys.Map) []string
	// answer reports false while there is none.
	answer() (protocol.Answer, bool)
}

func newField(question protocol.Question) field {
	switch question.Kind {
	case protocol.Select, protocol.MultiSelect:
		return newOptionField(question.Kind, question.Options)
	case protocol.Confirm:
		f := newOptionField(question.Kind, []string{"Yes", "No"})
		f.MoveTo(1) // an Enter that was meant for something else agrees to nothing
		return f
	}
	f := textField{editor.New()}
	if f.SingleLine, f.Masked = question.Kind != protocol.Editor, question.Kind == protocol.Secret; f.SingleLine {
		f.Placeholder = term.OneLine(question.Initial)
	} else {
		f.SetText(question.Initial)
	}
	return f
}

type textField struct{ *editor.Editor }

func (f textField) key(bindings *keys.Map, key keys.Key) { f.Key(bindings, key) }

func (f textField) view(s term.Screen) term.Frame {
	if f.SingleLine {
		s.Height = 1
	}
	return panel.Field(f.Editor, s, s.Height)
}

func (f textField) hints(bindings *keys.Map) []string {
	if f.SingleLine {
		return nil
	}
	return []string{bindings.Label(keys.NewLine), "new line"}
}

func (f textField) answer() (protocol.Answer, bool) { return protocol.Answer{Text: f.Text()}, true }

type option struct {
	text   string
	ticked bool
}

type optionField struct {
	list.List[*option]
	kind protocol.QuestionKind
}

func newOptionField(kind protocol.QuestionKind, texts []string) *optionField {
	f := &optionField{kind: kind}
	f.Empty = "There is nothing to choose."
	f.Describe = func(o *option, t *theme.Theme) list.Row {
		if kind == protocol.MultiSelect {
			return list.Row{Lead: panel.Tick(t, o.ticked), Label: o.text}
		}
		return list.Row{Label: o.text}
	}
	if len(texts) >= searchableOptions {
		f.Text = func(o *option) string { return o.text }
	}
	options := make([]*option, len(texts))
	for i, text := range texts {
		options[i] = &option{text: text}
	}
	f.SetItems(options)
	return f
}

func (f *optionField) key(bindings *keys.Map, key keys.Key) {
	if selected, ok := f.Selected(); ok && f.kind == protocol.MultiSelect && key.Name == "space" {
		selected.ticked = !selected.ticked
	} else {
		f.Key(bindings, key)
	}
}

// view repeats the selected option below the list if its row cuts it short: nobody should choose what they cannot read.
func (f *optionField) view(s term.Screen) term.Frame {
	const rowMargin, maxRows = 4, 12
	var whole []string
	if selected, ok := f.Selected(); ok && term.Width(term.OneLine(selected.text)) > s.Width-rowMargin {
		whole = slices.Insert(term.Paragraph(s, theme.Muted, selected.text), 0, "")
		whole = whole[:min(len(whole), s.Height/2)]
	}
	s.Height = min(s.Height-len(whole), maxRows)
	frame := f.View(s)
	frame.Lines = append(frame.Lines, whole...)
	return frame
}

func (f *optionField) hints(*keys.Map) []string {
	if f.kind == protocol.MultiSelect {
		return []string{"space", "tick"}
	}
	return nil
}

func (f *optionField) answer() (answer protocol.Answer, ok bool) {
	selected, ok := f.Selected()
	switch {
	case f.kind == protocol.MultiSelect:
		for _, o := range f.Items() {
			if o.ticked {
				answer.Chosen = append(answer.Chosen, o.text)
			}
		}
		return answer, true
	case f.kind == protocol.Confirm:
		answer.Confirmed = f.Cursor() == 0
	case ok:
		answer.Chosen = []string{selected.text}
	}
	return answer, ok
}
