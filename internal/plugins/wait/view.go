package wait

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

// panel is the list of waits and jobs, above the output of the selected job.
type panel struct {
	terminal view.Terminal
	screen   term.Screen
	list     list.List[Entry]
	// overlay is nil while the panel is closed.
	overlay view.Overlay
	untick  func()
	tail    *tail
}

func startView(terminal view.Terminal) {
	startShortcut(terminal)
	p := &panel{terminal: terminal, untick: func() {}}
	p.tail = newTail(terminal, p.draw)
	p.list.Describe, p.list.Empty = describe, nothing
	terminal.OnScreen(func(screen term.Screen) { p.screen = screen; p.draw() })
	published.Watch(terminal, func(s State) {
		selected, _ := p.list.Selected()
		p.list.SetItems(s.Entries)
		p.list.Select(selected.is)
		p.draw()
	})
	terminal.AddCommand("waits", description, func(string) { p.open(kindWait) })
	terminal.AddCommand("jobs", jobsHelp, func(string) { p.open(kindJob) })
	binding := keys.Binding{Action: "archimedes.wait.list", Keys: []string{"ctrl+alt+w"}, Help: description}
	terminal.AddShortcut(binding, func() { p.open(kindWait) })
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

// open selects the first entry of a kind, if there is one.
func (p *panel) open(first Kind) {
	p.overlay = p.terminal.OpenOverlay(p.key)
	p.list.Select(func(e Entry) bool { return e.Kind == first })
	p.draw()
}

func (p *panel) close() {
	p.untick()
	p.tail.follow(0)
	p.overlay.Close()
	p.overlay = nil
}

func (p *panel) draw() {
	p.untick()
	if p.overlay == nil {
		return
	}
	hints := []string{"esc", "close"}
	selected, ok := p.list.Selected()
	if ok {
		p.untick = p.terminal.After(time.Second, p.draw)
		byKind := map[Kind][]string{kindWait: {"enter", "interrupt"}, kindJob: {"x", "stop", "pgup", "scroll"}}
		hints = slices.Concat(byKind[selected.Kind], hints)
	}
	t := p.screen.Theme
	inner := p.screen.Narrower(term.BoxMargin)
	inner.Height = max(p.screen.Height/4, 1)
	rows := p.list.View(inner)
	if selected.Kind == kindJob {
		p.tail.follow(selected.ID)
		inner.Height = max(p.screen.Height/2-2, 1)
		rule := t.Fg(theme.BorderMuted, strings.Repeat("─", inner.Width))
		rows.Lines = slices.Concat(rows.Lines, []string{rule}, p.tail.view(inner))
	} else {
		p.tail.follow(0)
	}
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
	case name == "pageup" || name == "pagedown":
		p.tail.scroll(map[string]int{"pageup": 1, "pagedown": -1}[name])
		p.draw()
	default:
		p.list.MoveTo(p.list.Cursor() + map[string]int{"up": -1, "k": -1, "down": 1, "j": 1}[name])
		p.draw()
	}
}
