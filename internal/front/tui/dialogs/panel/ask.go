package panel

import (
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// question asks for one line of text.
type question struct {
	app          ui.App
	title, intro string
	field        *editor.Editor
	accept       func(string) error
	refusal      error
}

// Ask opens a question. It stays open, and shows the error, for as long as accept refuses the answer.
func Ask(app ui.App, title, intro, initial string, accept func(answer string) error) {
	q := &question{app: app, title: title, intro: intro, field: editor.New(), accept: accept}
	q.field.SingleLine = true
	q.field.SetText(initial)
	app.Open(q)
}

func (q *question) Key(key keys.Key) {
	switch bindings := q.app.Keys(); {
	case bindings.Is(key, keys.SelectCancel):
		q.app.Close(q)
	case bindings.Is(key, keys.SelectConfirm):
		q.refusal = q.accept(q.field.Text())
		if q.refusal == nil {
			q.app.Close(q)
		}
	case q.field.Key(bindings, key):
		q.refusal = nil
	}
}

func (q *question) Paste(text string) { q.field.Paste(text) }

func (q *question) View(s term.Screen) term.Frame {
	chrome := Chrome{Title: q.title, Hints: Hints(q.app, "accept", "cancel")}
	inner := chrome.Inside(s)
	content := term.Frame{Lines: term.Paragraph(inner, theme.Muted, q.intro)}
	content.Add(Field(q.field, inner, 1))
	if q.refusal != nil {
		content.Lines = append(content.Lines, term.Paragraph(inner, theme.Error, "✗ "+q.refusal.Error())...)
	}
	return chrome.Around(s, content)
}

// Field draws a text field of at most so many lines, behind the sign of the place to type.
func Field(field *editor.Editor, s term.Screen, height int) term.Frame {
	const sign = "› "
	inner := s.Narrower(term.Width(sign))
	inner.Height = max(height, 1)
	frame := field.View(inner)
	lines := term.Indent(term.Spaces(term.Width(sign)), frame.Lines)
	lines[0] = s.Theme.Fg(theme.Accent, sign) + frame.Lines[0]
	frame.Lines = lines
	if frame.Caret != nil {
		frame.Caret = &term.Point{X: frame.Caret.X + term.Width(sign), Y: frame.Caret.Y}
	}
	return frame
}
