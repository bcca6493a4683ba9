package form

import (
	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// field is where one question is answered.
type field interface {
	// key reports false for a key that is the form's.
	key(*keys.Map, keys.Key) bool
	Paste(text string)
	view(term.Screen) term.Frame
	hints(*keys.Map) []string
	// answer reports false while there is none.
	answer() (protocol.Answer, bool)
}

func newField(question protocol.Question) field {
	switch question.Kind {
	case protocol.Select, protocol.MultiSelect:
		return newOptionField(question)
	case protocol.Confirm:
		question.Options = protocol.Options("Yes", "No")
		f := newOptionField(question)
		f.MoveTo(1) // an Enter that was meant for something else agrees to nothing
		return f
	}
	f := textField{editor.New()}
	f.SingleLine = question.Kind != protocol.Editor
	f.Masked = question.Kind == protocol.Secret
	if f.SingleLine {
		f.Placeholder = term.OneLine(question.Initial)
	} else {
		f.SetText(question.Initial)
	}
	return f
}

// leavesField reports whether a key is the form's even while text is being written.
func leavesField(bindings *keys.Map, key keys.Key) bool {
	return bindings.Is(key, keys.SelectCancel) || bindings.Is(key, keys.SelectConfirm) || key.Name == "shift+tab"
}

type textField struct{ *editor.Editor }

func (f textField) key(bindings *keys.Map, key keys.Key) bool {
	if leavesField(bindings, key) {
		return false
	}
	f.Key(bindings, key)
	return true
}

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
