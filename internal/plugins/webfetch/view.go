package webfetch

import (
	"cmp"
	"fmt"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

func startView(terminal view.Terminal) { terminal.RenderTool(toolName, draw) }

// draw sums a page up in one line. Expanded, the call shows its text as any other does.
func draw(call view.ToolView, s term.Screen) []string {
	page, ok := details.Read(call.Result.Details)
	if !ok || page.URL == "" || call.Expanded {
		return nil
	}
	size := term.Count(page.Lines) + " lines"
	switch {
	case page.Pages > 1:
		size = fmt.Sprintf("page %d of %d", page.Page, page.Pages)
	case page.Lines == 1:
		size = "1 line"
	}
	title := term.Truncate(term.OneLine(cmp.Or(page.Title, "Text")), s.Width-len(size)-3)
	return []string{s.Theme.Fg(theme.Muted, title) + s.Theme.Fg(theme.Dim, " · "+size)}
}
