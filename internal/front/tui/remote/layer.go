package remote

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/complete"
	"archimedes/internal/term/keys"
)

// keyLimit is how long a key may go unanswered before the program loses the keyboard.
const keyLimit = 2 * time.Second

// Layer is the program's part of one terminal. It belongs to the UI's goroutine, and does nothing until there is a
// scene.
type Layer struct {
	// Queue is that of the UI's goroutine.
	Queue interface {
		Post(job func())
		After(delay time.Duration, job func()) (cancel func())
	}
	// OnOrder and Warn are called on the UI's goroutine.
	OnOrder func(Order)
	Warn    func(...error)

	program Program
	scene   *Scene
	edition int
	// stalled hides the scene of a program that does not answer.
	stalled bool
	// unanswered has what to do about each key that is on its way.
	unanswered []*func(Verdict)
	// look and draft are what the program has been told, or nil.
	look  *lookKey
	draft *string
}

type lookKey struct {
	screen          term.Screen
	expanded, ready bool
}

// Connect may be called from any goroutine.
func (l *Layer) Connect(program Program) Sink {
	l.Queue.Post(func() { l.program, l.look = program, nil })
	return sink{l}
}

type sink struct{ *Layer }

func (s sink) Obey(order Order) { s.Queue.Post(func() { s.OnOrder(order) }) }

func (s sink) Show(scene Scene) {
	scene.clean()
	s.Queue.Post(func() {
		if !reflect.DeepEqual(scene.Draws, s.Scene().Draws) {
			s.edition++
		}
		if scene.Loading && !s.Scene().Loading {
			s.draft, s.stalled = nil, false
		}
		s.scene = &scene
	})
}

var blank = new(Scene)

// Scene must not be changed.
func (l *Layer) Scene() *Scene {
	if l.scene == nil || l.stalled {
		return blank
	}
	return l.scene
}

// Edition changes when the items that the program draws must be drawn again.
func (l *Layer) Edition() int { return l.edition }

// Follow tells the program what has changed. describe completes a look, and ready says that it can do so for good.
func (l *Layer) Follow(screen term.Screen, expanded, ready bool, describe func(*Look), draft func() string) {
	if l.scene == nil {
		return
	}
	if key := (lookKey{screen, expanded, ready}); l.look == nil || key != *l.look {
		l.look = &key
		look := Look{Width: screen.Width, Height: screen.Height, Theme: screen.Theme, Expanded: expanded}
		describe(&look)
		l.program.Set("look", look)
	}
	if text := draft(); l.draft == nil || text != *l.draft {
		l.Knows(text)
		l.program.Set("draft", text)
	}
}

// Knows says that the program has the draft already.
func (l *Layer) Knows(draft string) { l.draft = &draft }

// WantsKeys reports whether keys go to the program first. While some are on their way, the rest must follow them.
func (l *Layer) WantsKeys() bool {
	scene := l.Scene()
	return scene.Focused || scene.Listens || scene.Editor != nil || len(l.unanswered) > 0
}

// Send hands the program a key or a paste, and later calls then with what is left to do about it.
func (l *Layer) Send(input Input, then func(Verdict)) {
	if l.stalled {
		l.InTurn(func() { then(Verdict{Pass: true}) })
		return
	}
	// Nothing that was typed into an editor is lost if the program fails, but a dialog's keys mean nothing elsewhere.
	fallback := Verdict{Pass: !l.Scene().Focused}
	finish := &then
	l.unanswered = append(l.unanswered, finish)
	settle := func(verdict Verdict) bool {
		at := slices.Index(l.unanswered, finish)
		if at >= 0 {
			l.unanswered = slices.Delete(l.unanswered, at, at+1)
			then(verdict)
		}
		return at >= 0
	}
	var who func() string
	cancel := l.Queue.After(keyLimit, func() {
		if !l.stalled {
			l.Warn(errors.New(who() + " does not answer, so its screen is hidden; /reload starts the extensions again"))
		}
		l.stalled = true
		settle(fallback)
	})
	who = l.program.Ask("input", input, func(result jsonx.Value, err error) {
		verdict := fallback
		if err == nil {
			verdict = Verdict{}
			_ = jsonx.Unmarshal(result, &verdict) // the program's own code wrote it
		}
		l.Queue.Post(func() {
			cancel()
			l.stalled = l.stalled && err != nil
			settle(verdict)
		})
	})
}

// InTurn does something about a key that the program is not to see, once those before it have been dealt with.
func (l *Layer) InTurn(do func()) {
	if len(l.unanswered) == 0 {
		do()
		return
	}
	last := l.unanswered[len(l.unanswered)-1]
	earlier := *last
	*last = func(verdict Verdict) {
		earlier(verdict)
		do()
	}
}

// Shortcut reports whether the program has taken the key.
func (l *Layer) Shortcut(key keys.Key) bool {
	for _, shortcut := range l.Scene().Shortcuts {
		if name, _ := keys.Canonical(shortcut); name == key.Name {
			l.program.Ask("shortcut", shortcut, func(jsonx.Value, error) {})
			return true
		}
	}
	return false
}

// Render reports false if the program does not draw the item. Otherwise it calls done later, with nil if that failed.
func (l *Layer) Render(subject Subject, done func(lines []string)) bool {
	if !l.Scene().Draws.cover(subject) {
		return false
	}
	l.program.Ask("render", subject, func(result jsonx.Value, err error) {
		var lines []string
		if err == nil && jsonx.Unmarshal(result, &lines) == nil && subject.Markdown == nil {
			lines = styled(lines, subject.Width)
		}
		l.Queue.Post(func() { done(lines) })
	})
	return true
}

func (c Claims) cover(s Subject) bool {
	return s.Call != nil && slices.Contains(c.Tools, s.Call.Name) ||
		s.Message != nil && slices.Contains(c.Messages, s.Message.CustomType) ||
		s.Entry != nil && slices.Contains(c.Entries, s.Entry.CustomType) ||
		s.Markdown != nil && slices.Contains(c.Markdown, s.Markdown.Kind)
}

// Complete reports false if the program has no completions at all. Otherwise it calls done later.
func (l *Layer) Complete(before string, asked bool, done func(complete.Offer)) bool {
	if !l.Scene().Completes || l.Scene().Editor != nil {
		return false
	}
	l.program.Ask("complete", Query{before, asked}, func(result jsonx.Value, _ error) {
		var found []Completion
		_ = jsonx.Unmarshal(result, &found) // after a failure there are none
		l.Queue.Post(func() { done(offerOf(before, found)) })
	})
	return true
}

// offerOf replaces no more of the text than some completion changes.
func offerOf(before string, found []Completion) (offer complete.Offer) {
	if len(found) == 1 && found[0].Before == before {
		return offer // it would take the Enter that is meant to send the draft
	}
	kept := before
	for _, one := range found {
		for !strings.HasPrefix(one.Before, kept) {
			_, size := utf8.DecodeLastRuneInString(kept)
			kept = kept[:len(kept)-size]
		}
	}
	offer.Replace = len(before) - len(kept)
	for _, one := range found {
		item := complete.Item{Label: one.Label, Detail: one.Detail, Insert: one.Before[len(kept):]}
		offer.Items = append(offer.Items, item)
	}
	return offer
}
