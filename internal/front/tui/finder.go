package tui

import (
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// finder is the search bar, which stands in for the editor.
type finder struct {
	query *editor.Editor
	found bool
}

func (a *App) openFinder() {
	if a.finder == nil {
		a.finder = &finder{query: editor.New()}
		a.finder.query.SingleLine = true
	}
}

func (a *App) find() { a.finder.found = a.viewport.Find(a.finder.query.Text()) }

func (a *App) finderKey(key keys.Key) {
	switch before := a.finder.query.Text(); {
	case a.keys.Is(key, keys.SearchClose) || a.keys.Is(key, keys.SelectCancel):
		a.viewport.Find("")
		a.finder = nil
	case a.keys.Is(key, keys.SearchNext) || a.keys.Is(key, keys.SelectDown):
		a.viewport.FindNext(1)
	case a.keys.Is(key, keys.SearchPrevious) || a.keys.Is(key, keys.SelectUp):
		a.viewport.FindNext(-1)
	case a.finder.query.Key(a.keys, key) && a.finder.query.Text() != before:
		a.find()
	}
}

func (a *App) finderView(screen term.Screen) term.Frame {
	box := term.Box{Border: term.Rounded(), Color: theme.Border, Title: theme.Bold("Search")}
	if !a.finder.found && !a.finder.query.Empty() {
		box.Note = screen.Theme.Fg(theme.Warning, "no match")
	}
	box.Foot = term.Hints(screen.Narrower(6),
		a.keys.Label(keys.SelectUp), "earlier", a.keys.Label(keys.SearchNext), "later", a.keys.Label(keys.SearchClose), "close")
	return box.Around(screen, a.finder.query.View(screen.Narrower(term.BoxMargin)))
}
