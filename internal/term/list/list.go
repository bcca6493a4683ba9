// Package list is a scrolling list to pick from, with a search field. Moving and drawing cost what the screen shows;
// only a change of the items or of the search goes through all of them.
package list

import (
	"slices"

	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
)

// List needs Describe before it is drawn; the rest is optional. It belongs to one goroutine.
type List[T any] struct {
	// Describe is asked only for the items on screen, unless Aligned is set.
	Describe Describer[T]
	// Text, if set, gives the list a search field, and says what that looks at.
	Text func(T) string
	// Literal makes the search keep, in their order, the items that hold each typed word. It suits prose, in which a
	// fuzzy search would find anything.
	Literal bool
	// Aligned starts what follows the labels in one column.
	Aligned bool
	// Empty is shown while there are no items.
	Empty string

	items []T
	// texts are the items' in lower case, from the first search on.
	texts []string
	// shown indexes items, and at and top index shown.
	shown   []int
	at, top int
	// page is the rows that were last drawn, and column the width of the widest label, or 0 until it is measured.
	page, column int
	field        *editor.Editor
}

// SetItems replaces the items. The cursor keeps its row.
func (l *List[T]) SetItems(items []T) {
	l.items, l.texts, l.column = items, nil, 0
	l.search()
	l.MoveTo(l.at)
}

// Items returns all items, whatever the search.
func (l *List[T]) Items() []T { return l.items }

// Len counts the items that the search leaves.
func (l *List[T]) Len() int { return len(l.shown) }

// At returns the item in a row.
func (l *List[T]) At(row int) T { return l.items[l.shown[row]] }

// Cursor returns the selected row, from 0.
func (l *List[T]) Cursor() int { return l.at }

// Selected returns the item under the cursor, if there is one.
func (l *List[T]) Selected() (item T, ok bool) {
	if len(l.shown) == 0 {
		return item, false
	}
	return l.At(l.at), true
}

// MoveTo puts the cursor on the row, or on the nearest one.
func (l *List[T]) MoveTo(row int) { l.at = max(min(row, len(l.shown)-1), 0) }

// Select puts the cursor on the first wanted item, and reports whether the search has left one.
func (l *List[T]) Select(wanted func(T) bool) bool {
	row := slices.IndexFunc(l.shown, func(i int) bool { return wanted(l.items[i]) })
	if row >= 0 {
		l.at = row
	}
	return row >= 0
}

// Key moves the cursor or edits the search, and reports whether the key did either. Choosing and closing are the
// owner's.
func (l *List[T]) Key(bindings *keys.Map, key keys.Key) bool {
	rows := max(len(l.shown), 1)
	switch {
	case bindings.Is(key, keys.SelectUp):
		l.at = (l.at + rows - 1) % rows
	case bindings.Is(key, keys.SelectDown):
		l.at = (l.at + 1) % rows
	case bindings.Is(key, keys.SelectPageUp):
		l.MoveTo(l.at - max(l.page, 1))
	case bindings.Is(key, keys.SelectPageDown):
		l.MoveTo(l.at + max(l.page, 1))
	case bindings.Is(key, keys.CursorLineStart) && l.Query() == "":
		l.MoveTo(0)
	case bindings.Is(key, keys.CursorLineEnd) && l.Query() == "":
		l.MoveTo(rows)
	default:
		used := false
		l.edit(func(field *editor.Editor) { used = field.Key(bindings, key) })
		return used
	}
	return true
}

// Paste adds text to the search.
func (l *List[T]) Paste(text string) { l.edit(func(field *editor.Editor) { field.Paste(text) }) }

// SetQuery replaces the search.
func (l *List[T]) SetQuery(query string) { l.edit(func(field *editor.Editor) { field.SetText(query) }) }

// Query returns what is typed in the search field.
func (l *List[T]) Query() string { return l.searchField().Text() }

func (l *List[T]) edit(change func(*editor.Editor)) {
	if l.Text == nil {
		return
	}
	before := l.Query()
	change(l.searchField())
	if l.Query() != before {
		l.search()
		l.at, l.top = 0, 0
	}
}

func (l *List[T]) searchField() *editor.Editor {
	if l.field == nil {
		l.field = editor.New()
		l.field.SingleLine, l.field.Placeholder = true, "Type to search"
	}
	return l.field
}
