package diff

import (
	"fmt"

	"archimedes/internal/sys/filediff"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// outside is the rows that the footer and the end of the transcript take from a dialog.
const outside = 6

// pager is the dialog of /diff: the files, above the diff of the selected one.
type pager struct {
	*renderer
	terminal view.Terminal
	screen   term.Screen
	// overlay is nil while the dialog is closed.
	overlay  view.Overlay
	files    list.List[filediff.File]
	unlisted int
	// rows are the selected file's, or nil until they are drawn. The dialog shows page of them from top.
	rows      []string
	top, page int
}

func offerPager(terminal view.Terminal, r *renderer) {
	p := &pager{renderer: r, terminal: terminal}
	p.files.Describe = func(file filediff.File, _ *theme.Theme) list.Row {
		return list.Row{Lead: fileHeading(file, p.screen.Narrower(term.BoxMargin+2))}
	}
	terminal.OnScreen(func(screen term.Screen) {
		p.screen, p.rows = screen, nil
		p.draw()
	})
	shown.Watch(terminal, p.open)
	terminal.AddCommand("diff", diffHelp, func(string) { showAction.Send(terminal, plugin.None{}) })
}

func (p *pager) open(set filediff.Set) {
	if len(set.Files) == 0 {
		p.terminal.Notify(protocol.SeverityInfo, allClean)
		return
	}
	p.files.SetItems(set.Files)
	p.unlisted = set.Unlisted
	p.overlay = p.terminal.OpenOverlay(p.key)
	p.choose(0)
	p.draw()
}

func (p *pager) choose(row int) {
	p.files.MoveTo((row + p.files.Len()) % p.files.Len())
	p.rows, p.top = nil, 0
}

func (p *pager) key(key keys.Key) {
	if p.overlay == nil {
		return
	}
	switch key.Name {
	case "escape", "ctrl+c", "q":
		p.overlay.Close()
		p.overlay, p.rows = nil, nil
		p.files.SetItems(nil)
	case "up", "k":
		p.choose(p.files.Cursor() - 1)
	case "down", "j":
		p.choose(p.files.Cursor() + 1)
	case "pageup", "b":
		p.top -= p.page
	case "pagedown", "space":
		p.top += p.page
	}
	p.draw()
}

// draw keeps its height from file to file, so that the list does not jump.
func (p *pager) draw() {
	if p.overlay == nil {
		return
	}
	t, inner := p.screen.Theme, p.screen.Narrower(term.BoxMargin)
	room := max(p.screen.Height-outside-2, 3)
	inner.Height = max(room/4, 1)
	content := p.files.View(inner)
	p.page = max(room-len(content.Lines)-1, 1)
	if selected, _ := p.files.Selected(); p.rows == nil {
		p.rows = p.fileRows(selected, inner, limitsFor(true, 0))
	}
	p.top = max(min(p.top, len(p.rows)-p.page), 0)
	page := make([]string, p.page)
	visible := copy(page, p.rows[p.top:])
	if visible == 0 {
		page[0] = t.Fg(theme.Dim, "No lines to show.")
	}
	hints := []string{"↑↓", "file"}
	if visible < len(p.rows) {
		hints = append(hints, "pgdn", fmt.Sprintf("%d-%d of %d", p.top+1, p.top+visible, len(p.rows)))
	}
	content.Lines = append(append(content.Lines, ""), page...)
	p.overlay.Draw(term.Box{
		Border: term.Rounded(), Color: theme.Border, Title: theme.Bold(t.Fg(theme.Accent, "Uncommitted changes")),
		Note: p.totals(t), Foot: term.Hints(inner.Narrower(2), append(hints, "esc", "close")...),
	}.Around(p.screen, content))
}

func (p *pager) totals(t *theme.Theme) string {
	var added, removed int
	for _, file := range p.files.Items() {
		added, removed = added+file.Added, removed+file.Removed
	}
	place := fmt.Sprintf("%d/%d ", p.files.Cursor()+1, p.files.Len())
	if p.unlisted > 0 {
		return t.Fg(theme.Dim, place+moreFiles(p.unlisted))
	}
	return t.Fg(theme.Dim, place) + counts(t, added, removed)
}
