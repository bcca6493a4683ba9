package wait

import (
	"fmt"
	"slices"
	"time"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

// panel is the list of waits and jobs.
type panel struct {
	terminal view.Terminal
	screen   term.Screen
	list     list.List[Entry]
	// overlay is nil while the panel is closed.
	overlay view.Overlay
	untick  func()
}

func startView(terminal view.Terminal) {
	startShortcut(terminal)
	p := &panel{terminal: terminal, untick: func() {}}
	p.list.Describe, p.list.Empty = describe, nothing
	terminal.OnScreen(func(screen term.Screen) { p.screen = screen; p.draw() })
	published.Watch(terminal, func(s State) {
		selected, _ := p.list.Selected()
		p.list.SetItems(s.Entries)
		p.list.Select(selected.is)
		p.draw()
	})
	terminal.AddCommand("waits", description, func(string) { p.open() })
	binding := keys.Binding{Action: "archimedes.wait.list", Keys: []string{"ctrl+alt+w"}, Help: description}
	terminal.AddShortcut(binding, p.open)
}

func describe(e Entry, t *theme.Theme) list.Row {
	row := list.Row{Lead: t.Fg(theme.Accent, "wait   "), Label: e.Text, Note: e.Agent}
	row.Tail = t.Fg(theme.Dim, max(time.Until(time.UnixMilli(e.Until)), 0).Round(time.Second).String()+" left")
	if e.Kind == kindJob {
		row.Lead = t.Fg(theme.Muted, fmt.Sprintf("job %-2d ", e.ID))
		row.Tail = t.Fg(theme.Dim, "for "+time.Since(time.UnixMilli(e.Since)).Round(time.Second).String())
	}
	return row
}

func (p *panel) open() {
	p.overlay = p.terminal.OpenOverlay(p.key)
	p.list.Select(func(e Entry) bool { return e.Kind == kindWait })
	p.draw()
}

func (p *panel) close() {
	p.untick()
	p.overlay.Close()
	p.overlay = nil
}

func (p *panel) draw() {
	p.untick()
	if p.overlay == nil {
		return
	}
	hints := []string{"esc", "close"}
	if selected, ok := p.list.Selected(); ok {
		p.untick = p.terminal.After(time.Second, p.draw)
		byKind := map[Kind][]string{kindWait: {"enter", "interrupt"}, kindJob: {"x", "stop"}}
		hints = slices.Concat(byKind[selected.Kind], hints)
	}
	t := p.screen.Theme
	inner := p.screen.Narrower(term.BoxMargin)
	inner.Height = max(inner.Height/2-2, 1)
	rows := p.list.View(inner)
	p.overlay.Draw(term.Box{
		Border: term.Rounded(), Color: theme.Border,
		Title: theme.Bold(t.Fg(theme.Accent, "Waits and jobs")), Note: t.Fg(theme.Dim, p.list.Position()),
		Foot: term.Hints(inner, hints...),
	}.Around(p.screen, rows))
}

// key gives jobs a key of their own: a wait may end, and a job take its row, just before Enter.
func (p *panel) key(key keys.Key) {
	if p.overlay == nil {
		return
	}
	selected, _ := p.list.Selected()
	end := func() { endAction.Send(p.terminal, Entry{Kind: selected.Kind, ID: selected.ID}) }
	switch name := key.Name; {
	case name == "escape" || name == "q" || name == "ctrl+c":
		p.close()
	case selected.Kind == kindWait && (name == "enter" || name == "i"):
		end()
		p.close()
	case selected.Kind == kindJob && name == "x":
		end()
	default:
		p.list.MoveTo(p.list.Cursor() + map[string]int{"up": -1, "k": -1, "down": 1, "j": 1}[name])
		p.draw()
	}
}
