package view

import (
	"fmt"
	"slices"
	"time"

	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

const (
	// detailRows is the least that the details get, so that the list keeps its place while the cursor moves.
	detailRows = 3
	// minListRows is what the list keeps beside a long error.
	minListRows = 3
	roomyWidth  = 80
)

func look(phase status.Phase) (glyph string, role theme.Role) {
	switch phase {
	case status.Connected:
		return "●", theme.Success
	case status.Connecting, status.SigningIn:
		return "◌", theme.Accent
	case status.NeedsAuth:
		return "⚠", theme.Warning
	case status.Failed:
		return "✗", theme.Error
	case status.Disabled:
		return "⊘", theme.Dim
	}
	return "○", theme.Muted
}

func (p *panel) describe(r row, t *theme.Theme) list.Row {
	if r.tool != nil {
		return list.Row{
			Lead: "  " + unsavedMark(t, r.tool.unsaved()) + checkbox(t, r.tool.wanted), Label: r.tool.Name,
			Note: r.tool.Description,
		}
	}
	server, arrow, tools := p.server(r.server), "  ", len(p.tree.tools[r.server])
	glyph, role := look(server.Phase)
	shown := list.Row{Label: server.Name, Value: t.Fg(role, term.OneLine(server.Summary(time.Now())))}
	if server.Phase == status.Disabled {
		shown.Color = theme.Dim
	}
	if tools > 0 {
		arrow = map[bool]string{false: "▸ ", true: "▾ "}[r.open]
		wanted, unsaved := p.tree.tally(r.server)
		shown.Tail = t.Fg(theme.Dim, fmt.Sprintf("%d/%d", wanted, tools))
		if p.screen.Width >= roomyWidth {
			shown.Tail += t.Fg(theme.Dim, " direct")
		}
		if unsaved > 0 {
			shown.Tail = unsavedMark(t, true) + shown.Tail
		}
	}
	shown.Lead = t.Fg(theme.Dim, arrow) + t.Fg(role, glyph) + " "
	return shown
}

func unsavedMark(t *theme.Theme, unsaved bool) string {
	if unsaved {
		return t.Fg(theme.Warning, "* ")
	}
	return "  "
}

func (p *panel) sheet(s term.Screen) sheet {
	t := s.Theme
	selected, chosen := p.tree.rows.Selected()
	shown, below := sheet{title: "MCP servers"}, p.notice.lines(s)
	if name := p.signIn(); name != "" {
		below = append(below, p.progress(signingIn(name), s))
		shown.spins = true
	} else if len(p.jobs) > 0 {
		below = append(below, p.progress(p.jobs[len(p.jobs)-1].doing, s))
		shown.spins = true
	}
	// Besides these, there are the search, the rule and the server's keys.
	room := s.Height - 3
	below = clip(below, room-2, s)
	room -= len(below)
	shown.content.Lines = p.problems(s, min(room-minListRows-detailRows, s.Height/4))
	room -= len(shown.content.Lines)
	shown.content.Add(p.searchLine(s))

	var details []string
	if chosen {
		details = p.details(selected, s)
	}
	if !p.tree.typing {
		p.tallest = 0
	}
	p.tallest = max(p.tallest, p.tree.rows.Len(), 1)
	listRows := min(p.tallest, max(room-max(len(details), detailRows), min(minListRows, room-1)))
	details = clip(padded(details, min(detailRows, room-listRows)), room-listRows, s)
	rows := padded(p.tree.rows.View(term.Screen{Width: s.Width, Height: listRows, Theme: t}).Lines, listRows)
	shown.content.Lines = slices.Concat(shown.content.Lines, rows, []string{rule(s)}, details, below,
		[]string{p.serverKeys(selected, s)})

	unsaved := 0
	for server := range p.tree.tools {
		_, count := p.tree.tally(server)
		unsaved += count
	}
	shown.note = t.Fg(theme.Dim, p.tree.rows.Position())
	if unsaved > 0 {
		shown.note = joined(t.Fg(theme.Dim, " · "),
			t.Fg(theme.Warning, fmt.Sprintf("* %d unsaved", unsaved)), shown.note)
	}
	shown.hints = p.hints(selected, unsaved > 0)
	return shown
}

func (p *panel) searchLine(s term.Screen) term.Frame {
	t := s.Theme
	if !p.tree.typing {
		if p.tree.query.Empty() {
			return term.Frame{Lines: []string{term.Hints(s, "/", "search")}}
		}
		return term.Frame{Lines: []string{t.Fg(theme.Muted, "/ ") + term.OneLine(p.tree.query.Text())}}
	}
	field := p.tree.query.View(term.Screen{Width: max(s.Width-2, 1), Height: 1, Theme: t})
	line := term.Frame{Lines: []string{t.Fg(theme.Accent, "/ ") + field.Lines[0]}}
	if field.Caret != nil {
		line.Caret = &term.Point{X: min(field.Caret.X+2, s.Width-1)}
	}
	return line
}

// details are long only for an error.
func (p *panel) details(r row, s term.Screen) []string {
	t := s.Theme
	if r.tool != nil {
		route, hint := "through the mcp tool", ""
		if r.tool.wanted {
			route = "a direct tool"
		}
		if r.tool.unsaved() {
			route += ", once saved"
		}
		if r.tool.ReadOnly {
			hint = "read-only"
		}
		facts := term.OneLine(joined(" · ", r.server+"/"+start(r.tool.Name), route, hint))
		return append([]string{t.Fg(theme.Dim, facts)},
			paragraph(s, theme.Muted, term.OneLine(start(r.tool.Description)), detailRows-1)...)
	}
	server := p.server(r.server)
	_, role := look(server.Phase)
	if server.Phase != status.Failed && server.Phase != status.NeedsAuth {
		server.Error = "" // it is from an earlier attempt
	}
	facts := paragraph(s, theme.Dim, term.OneLine(joined(" · ", server.Address, p.short(server.Source))), 2)
	failure := paragraph(s, role, server.Error, s.Height)
	about := paragraph(s, theme.Muted, term.OneLine(start(server.Description)),
		max(detailRows-len(facts)-len(failure), 1))
	return slices.Concat(facts, failure, about)
}

func (p *panel) serverKeys(r row, s term.Screen) string {
	server := p.server(r.server)
	switch {
	case server.Name == "" || p.tree.typing:
		return ""
	case server.Phase == status.Disabled:
		return term.Hints(s, "e", "enable")
	case server.SignsIn:
		return term.Hints(s, "r", "reconnect", "e", "disable", "a", "sign in", "l", "log out")
	}
	return term.Hints(s, "r", "reconnect", "e", "disable")
}

func (p *panel) hints(r row, unsaved bool) (hints []string) {
	switch {
	case p.signIn() != "":
		return []string{"esc", "cancel the sign-in"}
	case p.tree.typing:
		return []string{"enter", "done", "esc", "clear"}
	case r.tool == nil && p.server(r.server).Phase == status.NeedsAuth:
		hints = []string{"enter", "sign in"}
	case r.tool != nil || r.open:
		hints = []string{"enter", "fold", "space", "direct"}
	case len(p.tree.tools[r.server]) > 0:
		hints = []string{"enter", "tools", "space", "direct"}
	}
	leave := "close"
	if unsaved {
		hints = append(hints, "ctrl+s", "save")
		leave = "discard"
	}
	if !p.tree.query.Empty() {
		leave = "clear"
	}
	return append(hints, "esc", leave)
}
