package dialogs

import (
	"fmt"
	"strings"
	"time"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/protocol"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
)

const previousQuestionKey = "shift+tab"

// form puts a plugin's questions one after another.
type form struct {
	app ui.App
	protocol.Form
	done   func(protocol.Answers)
	guard  *panel.Guard
	fields []field
	at     int

	// text is the question as drawn for a screen. If it is too long, page lines of it show, from the line top.
	text      []string
	drawnFor  term.Screen
	top, page int
}

// Form returns the dialog for a plugin's questions. The caller opens it, and closes it when done is called.
func Form(app ui.App, asked protocol.Form, done func(protocol.Answers)) ui.Dialog {
	if len(asked.Questions) == 0 {
		asked.Questions = []protocol.Question{{Kind: protocol.Select, Title: "This form has no question."}}
	}
	f := &form{app: app, Form: asked, done: done, guard: panel.NewGuard(app)}
	for _, question := range asked.Questions {
		f.fields = append(f.fields, newField(question))
		f.guard.Discard = f.guard.Discard || question.Kind == protocol.Secret
	}
	return f
}

func (f *form) Key(key keys.Key) {
	switch bindings := f.app.Keys(); {
	case f.guard.Takes(key.Text):
	case bindings.Is(key, keys.SelectCancel):
		f.done(protocol.Answers{Cancelled: true})
	case bindings.Is(key, keys.SelectConfirm):
		f.advance()
	case key.Name == previousQuestionKey:
		f.turnTo(max(f.at-1, 0))
	case f.scrolls() && bindings.Is(key, keys.SelectPageUp):
		f.top -= f.page
	case f.scrolls() && bindings.Is(key, keys.SelectPageDown):
		f.top += f.page
	default:
		f.fields[f.at].key(bindings, key)
	}
}

func (f *form) Paste(text string) {
	if !f.guard.Takes(text) {
		f.fields[f.at].Paste(text)
	}
}

func (f *form) advance() {
	if _, ok := f.fields[f.at].answer(); !ok {
		return
	}
	if f.at+1 < len(f.fields) {
		f.turnTo(f.at + 1)
		return
	}
	answers := make([]protocol.Answer, len(f.fields))
	for i, field := range f.fields {
		answers[i], _ = field.answer()
	}
	f.done(protocol.Answers{Answers: answers})
}

func (f *form) turnTo(question int) { f.at, f.text, f.top = question, nil, 0 }

func (f *form) scrolls() bool { return f.page < len(f.text) }

func (f *form) View(s term.Screen) term.Frame {
	chrome := f.chrome()
	inner := chrome.Inside(s)
	if key := (term.Screen{Width: inner.Width, Theme: s.Theme}); f.text == nil || f.drawnFor != key {
		f.text, f.drawnFor = drawQuestion(f.Questions[f.at], inner), key
	}
	room := inner.Height - 1
	inner.Height = max(room-len(f.text), (room+1)/2, 1)
	answer := f.fields[f.at].view(inner)

	f.page = max(room-len(answer.Lines), 1)
	f.top = max(min(f.top, len(f.text)-f.page), 0)
	end, gap := min(f.top+f.page, len(f.text)), ""
	if f.scrolls() {
		gap = s.Theme.Fg(theme.Warning, fmt.Sprintf("↕ lines %d-%d of %d", f.top+1, end, len(f.text))) + " " +
			term.Hints(inner, f.app.Keys().Label(keys.SelectPageDown), "shows more")
	}
	content := term.Frame{Lines: append(f.text[f.top:end:end], gap)}
	content.Add(answer)
	return chrome.Around(s, content)
}

func (f *form) chrome() panel.Chrome {
	verb, step, limit := "answer", "", ""
	if f.at+1 < len(f.fields) {
		verb = "next"
	}
	if len(f.fields) > 1 {
		step = fmt.Sprintf("%d of %d", f.at+1, len(f.fields))
	}
	if f.TimeoutMs > 0 {
		limit = "open for " + strings.Replace((time.Duration(f.TimeoutMs)*time.Millisecond).Round(time.Second).String(), "m0s", "m", 1)
	}
	chrome := panel.Chrome{
		Title: f.Asker.Plugin + " asks", Note: panel.Join(step, limit), Guard: f.guard,
		Hints: panel.Hints(f.app, verb, "dismiss"), More: f.fields[f.at].hints(f.app.Keys()),
	}
	if f.Asker.Agent != "" {
		chrome.Title += ", for the agent " + f.Asker.Agent
	}
	if f.at > 0 {
		chrome.More = append(chrome.More, previousQuestionKey, "back")
	}
	return chrome
}

func drawQuestion(question protocol.Question, s term.Screen) []string {
	lines := term.Paragraph(s, theme.Text, question.Title)
	for i, line := range lines {
		lines[i] = theme.Bold(line)
	}
	if question.Detail != "" {
		lines = append(lines, markdown.Render(question.Detail, s, markdown.Style{})...)
	}
	return lines
}
