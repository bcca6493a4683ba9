package panel

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

// Picker is a dialog round a list. App, Title, List.Describe and Choose are required.
type Picker[T any] struct {
	App  ui.App
	List list.List[T]
	// Title and Note stand in the top edge, and Intro above the list.
	Title, Note, Intro string
	// Rows is the most that are shown at once; 0 is 10.
	Rows int
	// About describes the selected item below the list, in AboutLines lines or else in one.
	About      func(T, term.Screen) []string
	AboutLines int
	Guard      *Guard

	// Choose is for Enter, whose hint is Verb. It leaves the picker open.
	Choose func(T)
	Verb   string
	// Leaving is the hint for Esc, which closes the picker and then calls Left, if that is set.
	Leaving   string
	Left      func()
	Shortcuts []Shortcut
	// Moved, if set, is called after the list has taken a key or a paste.
	Moved func()

	// notice takes the place of About until the next key.
	notice      string
	noticeColor theme.Role
	closed      bool
}

// Shortcut is a key of one picker: that of an action, or else a fixed one.
type Shortcut struct {
	Action keys.Action
	Key    string
	// Hint is "" for a shortcut that is not shown.
	Hint string
	// When, if set, says whether the shortcut applies now.
	When func() bool
	Do   func()
}

// Open shows the picker.
func (p *Picker[T]) Open() { p.App.Open(p) }

// Close removes the picker.
func (p *Picker[T]) Close() {
	p.closed = true
	p.App.Close(p)
}

// Tell puts a word below the list until the next key.
func (p *Picker[T]) Tell(message string) { p.notice, p.noticeColor = "✓ "+message, theme.Success }

// Fail is Tell for an error. One that comes after the picker has closed goes to the transcript.
func (p *Picker[T]) Fail(err error) {
	p.notice, p.noticeColor = "✗ "+err.Error(), theme.Error
	if p.closed {
		p.App.Fail(err)
	}
}

// OnSelected makes a shortcut's Do from something that needs an item.
func (p *Picker[T]) OnSelected(do func(T)) func() {
	return func() {
		if item, ok := p.List.Selected(); ok {
			do(item)
		}
	}
}

// Unsearched is the When of a shortcut whose key would otherwise edit the search.
func (p *Picker[T]) Unsearched() bool { return p.List.Query() == "" }

// Key implements ui.Dialog.
func (p *Picker[T]) Key(key keys.Key) {
	p.notice = ""
	bindings := p.App.Keys()
	at := slices.IndexFunc(p.Shortcuts, func(s Shortcut) bool {
		return (bindings.Is(key, s.Action) || s.Key != "" && s.Key == key.Name) && (s.When == nil || s.When())
	})
	switch {
	case bindings.Is(key, keys.SelectCancel):
		p.Close()
		if p.Left != nil {
			p.Left()
		}
	case p.Guard.Takes(key):
	case bindings.Is(key, keys.SelectConfirm):
		p.OnSelected(p.Choose)()
	case at >= 0:
		p.Shortcuts[at].Do()
	case p.List.Key(bindings, key) && p.Moved != nil:
		p.Moved()
	}
}

// Paste implements ui.Dialog.
func (p *Picker[T]) Paste(text string) {
	if p.Guard.Takes(keys.Key{Text: text}) {
		return
	}
	p.List.Paste(text)
	if p.Moved != nil {
		p.Moved()
	}
}

// View implements ui.Dialog.
func (p *Picker[T]) View(s term.Screen) term.Frame {
	const minRows = 4
	chrome := Chrome{
		Title: p.Title, Guard: p.Guard, Hints: Hints(p.App, cmp.Or(p.Verb, "choose"), cmp.Or(p.Leaving, "close")),
	}
	for _, shortcut := range p.Shortcuts {
		if label := cmp.Or(shortcut.Key, p.App.Keys().Label(shortcut.Action)); label != "" && shortcut.Hint != "" {
			chrome.More = append(chrome.More, label, shortcut.Hint)
		}
	}
	inner := chrome.Inside(s)
	spare := inner.Height - min(minRows, len(p.List.Items())+1)
	ifRoom := func(lines []string) []string {
		lines = lines[:max(min(len(lines), spare), 0)]
		spare -= len(lines)
		return lines
	}
	var content term.Frame
	if p.Intro != "" {
		content.Lines = ifRoom(append(term.Paragraph(inner, theme.Muted, p.Intro), ""))
	}
	below := ifRoom(p.below(inner))
	rows := cmp.Or(p.Rows, 10)
	if p.List.Text != nil {
		rows++
	}
	inner.Height = min(inner.Height-len(content.Lines)-len(below), rows)
	content.Add(p.List.View(inner))
	content.Add(term.Frame{Lines: below})
	chrome.Note = Join(p.Note, p.List.Position())
	return chrome.Around(s, content)
}

// below keeps its height as the cursor moves, so that the list above it stays where it is.
func (p *Picker[T]) below(s term.Screen) []string {
	var lines []string
	height := max(p.AboutLines, 1)
	switch item, ok := p.List.Selected(); {
	case p.notice != "":
		lines = term.Paragraph(s, p.noticeColor, p.notice)
		height = max(height, len(lines))
	case p.About == nil:
		return nil
	case ok:
		lines = p.About(item, s)
	}
	if len(lines) > height {
		lines[height-1] = term.Truncate(lines[height-1]+" "+lines[height], s.Width)
	}
	return slices.Concat([]string{""}, lines, make([]string, height))[:1+height]
}

// Join puts a dot between those facts that are not empty.
func Join(facts ...string) string {
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}

// Option is a row of a Menu.
type Option struct {
	Label, Note string
	// Do, if set, runs once the menu has closed.
	Do func()
}

// Menu opens a short list of things to do.
func Menu(app ui.App, title, intro string, options ...Option) *Picker[Option] {
	p := &Picker[Option]{App: app, Title: title, Intro: intro, Leaving: "cancel"}
	p.List.Aligned = true
	p.List.Describe = func(option Option, _ *theme.Theme) list.Row {
		return list.Row{Label: option.Label, Note: option.Note}
	}
	p.List.SetItems(options)
	p.Choose = func(option Option) {
		p.Close()
		if option.Do != nil {
			option.Do()
		}
	}
	p.Open()
	return p
}
