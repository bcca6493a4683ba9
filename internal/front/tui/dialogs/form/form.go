// Package form is the dialog in which a person answers a plugin's questions.
package form

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// form has a tab for each question, and after them one for the review if that is asked for.
type form struct {
	app ui.App
	protocol.Form
	done   func(protocol.Answers)
	guard  *panel.Guard
	fields []field
	// given holds each answer as it was when the person pressed Enter on it.
	given []*protocol.Answer
	at    int
	text  passage
	// copied says that the question's address has been.
	copied bool
}

// New returns the dialog. The caller opens it, and closes it when done is called. sinceAnswer is the time since
// the person answered the form before.
func New(app ui.App, asked protocol.Form, sinceAnswer time.Duration, done func(protocol.Answers)) ui.Dialog {
	if len(asked.Questions) == 0 {
		asked.Questions = []protocol.Question{{Kind: protocol.Select, Title: "This form has no question."}}
	}
	f := &form{
		app: app, Form: asked, done: done, guard: panel.NewGuard(app),
		given: make([]*protocol.Answer, len(asked.Questions)),
	}
	for _, question := range asked.Questions {
		f.fields = append(f.fields, newField(question))
		f.guard.Discard = f.guard.Discard || question.Kind == protocol.Secret
	}
	// Someone who has just agreed expects the prompt for a password, and would lose its first letters to the guard.
	if asked.Questions[0].Kind == protocol.Secret && sinceAnswer < 2*time.Second {
		f.guard = nil
	}
	return f
}

func (f *form) reviewing() bool { return f.at == len(f.fields) }

func (f *form) tabs() int {
	if f.Review {
		return len(f.fields) + 1
	}
	return len(f.fields)
}

func (f *form) Key(key keys.Key) {
	switch bindings := f.app.Keys(); {
	case f.guard.Takes(key):
	case f.text.scrolls() && bindings.Is(key, keys.SelectPageUp):
		f.text.top -= f.text.page
	case f.text.scrolls() && bindings.Is(key, keys.SelectPageDown):
		f.text.top += f.text.page
	case f.address() != "" && bindings.Is(key, keys.MessageCopy):
		f.app.Copy(f.address())
		f.copied = true
	case !f.reviewing() && f.fields[f.at].key(bindings, key):
	case bindings.Is(key, keys.SelectCancel):
		f.done(protocol.Answers{Cancelled: true})
	case bindings.Is(key, keys.SelectConfirm):
		f.advance()
	case key.Name == "left" || key.Name == "shift+tab":
		f.turnTo(max(f.at-1, 0))
	case key.Name == "right":
		f.turnTo(min(f.at+1, f.tabs()-1))
	}
}

func (f *form) Paste(text string) {
	if !f.guard.Takes(keys.Key{Text: text}) && !f.reviewing() {
		f.fields[f.at].Paste(text)
	}
}

// advance takes the answer on screen, and goes to the next tab, or from the last to what is still open.
func (f *form) advance() {
	if !f.reviewing() {
		answer, ok := f.fields[f.at].answer()
		if !ok {
			return
		}
		f.given[f.at] = &answer
	}
	if f.at+1 < f.tabs() {
		f.turnTo(f.at + 1)
	} else if open := slices.Index(f.given, nil); open >= 0 {
		f.turnTo(open)
	} else {
		var answers protocol.Answers
		for _, answer := range f.given {
			answers.Answers = append(answers.Answers, *answer)
		}
		f.done(answers)
	}
}

func (f *form) turnTo(tab int) { f.at, f.text, f.copied = tab, passage{}, false }

func (f *form) address() string {
	if f.reviewing() {
		return ""
	}
	return addressIn(f.Questions[f.at].Code)
}

func (f *form) View(s term.Screen) term.Frame {
	const minHeightForTabs = 8
	chrome := f.chrome()
	inner := chrome.Inside(s)
	var content, answer term.Frame
	if f.tabs() > 1 && inner.Height >= minHeightForTabs {
		content.Lines, inner.Height = []string{f.drawTabs(inner), ""}, inner.Height-2
	}
	room := inner.Height - 1
	if f.reviewing() {
		f.text.fill(inner, f.drawReview)
	} else {
		f.text.fill(inner, func(s term.Screen) ([]string, int) { return drawQuestion(f.Questions[f.at], s) })
		inner.Height = max(room-len(f.text.lines), (room+1)/2, 1)
		answer = f.fields[f.at].view(inner)
	}
	content.Add(f.text.view(inner, room-len(answer.Lines), f.app.Keys().Label(keys.SelectPageDown)))
	content.Add(answer)
	return chrome.Around(s, content)
}

func (f *form) chrome() panel.Chrome {
	verb, step, limit := "answer", "", ""
	chrome := panel.Chrome{Title: cmp.Or(f.Title, f.Asker.Plugin+" asks"), Guard: f.guard}
	switch {
	case f.reviewing() && slices.Contains(f.given, nil):
		verb = "to what is open"
	case f.reviewing():
		verb = "send"
	case f.at+1 < f.tabs():
		verb = "next"
	}
	if !f.reviewing() {
		chrome.More = f.fields[f.at].hints(f.app.Keys())
	}
	if f.address() != "" {
		chrome.More = append(chrome.More, f.app.Keys().Label(keys.MessageCopy), "copy address")
	}
	if len(f.fields) > 1 && !f.reviewing() {
		step = fmt.Sprintf("%d of %d", f.at+1, len(f.fields))
	}
	if f.TimeoutMs > 0 {
		timeout := (time.Duration(f.TimeoutMs) * time.Millisecond).Round(time.Second)
		limit = "open for " + strings.Replace(timeout.String(), "m0s", "m", 1)
	}
	if f.Asker.Agent != "" {
		chrome.Title += ", for the agent " + f.Asker.Agent
	}
	if f.at > 0 {
		chrome.More = append(chrome.More, "shift+tab", "back")
	}
	chrome.Note, chrome.Hints = panel.Join(step, limit), panel.Hints(f.app, verb, "dismiss")
	if f.copied {
		chrome.Note = panel.Join("copied", chrome.Note)
	}
	return chrome
}
