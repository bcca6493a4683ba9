package tui

import (
	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// finder is the search bar, which stands in for the editor.
type finder struct {
	viewport *transcript.Viewport
	query    *editor.Editor
	found    bool
}

func newFinder(viewport *transcript.Viewport) *finder {
	f := &finder{viewport: viewport, query: editor.New()}
	f.query.SingleLine = true
	return f
}

// key reports whether the search goes on.
func (f *finder) key(bound *keys.Map, key keys.Key) (open bool) {
	switch {
	case bound.Is(key, keys.SearchClose) || bound.Is(key, keys.SelectCancel):
		f.viewport.Find("")
		return false
	case bound.Is(key, keys.SearchNext) || bound.Is(key, keys.SelectDown):
		f.viewport.FindNext(1)
	case bound.Is(key, keys.SearchPrevious) || bound.Is(key, keys.SelectUp):
		f.viewport.FindNext(-1)
	default:
		before := f.query.Text()
		f.query.Key(bound, key)
		if f.query.Text() != before {
			f.found = f.viewport.Find(f.query.Text())
		}
	}
	return true
}

func (f *finder) paste(text string) {
	f.query.Paste(text)
	f.found = f.viewport.Find(f.query.Text())
}

func (f *finder) view(bound *keys.Map, screen term.Screen) term.Frame {
	box := term.Box{Border: term.Rounded(), Color: theme.Border, Title: theme.Bold("Search")}
	if !f.found && !f.query.Empty() {
		box.Note = screen.Theme.Fg(theme.Warning, "no match")
	}
	box.Foot = term.Hints(screen.Narrower(6), bound.Label(keys.SelectUp), "earlier",
		bound.Label(keys.SearchNext), "later", bound.Label(keys.SearchClose), "close")
	return box.Around(screen, f.query.View(screen.Narrower(term.BoxMargin)))
}
