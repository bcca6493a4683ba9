package btw

import (
	"fmt"
	"slices"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
)

// pager shows the question and its answer in place of the editor.
type pager struct {
	terminal view.Terminal
	screen   term.Screen
	state    State
	// overlay is nil while there is no question.
	overlay view.Overlay
	lines   []string
	top     int
}

func startView(terminal view.Terminal) {
	p := &pager{terminal: terminal}
	terminal.AddCommand(id, description, func(question string) { askAction.Send(terminal, State{Question: question}) })
	terminal.OnScreen(func(screen term.Screen) { p.screen = screen; p.layOut() })
	published.Watch(terminal, func(s State) {
		p.state = s
		p.top = 0
		p.layOut()
	})
}

func (p *pager) layOut() {
	if p.state.Question == "" {
		if p.overlay != nil {
			p.overlay.Close()
			p.overlay = nil
		}
		return
	}
	if p.overlay == nil {
		p.overlay = p.terminal.OpenOverlay(p.key)
	}
	inner := p.screen.Narrower(term.BoxMargin)
	body := markdown.Render(p.state.Answer, inner, markdown.Style{})
	if p.state.Error != "" {
		body = term.Paragraph(inner, theme.Error, p.state.Error)
	} else if p.waiting() {
		body = term.Paragraph(inner, theme.Dim, "Asking…")
	}
	p.lines = slices.Concat(term.Paragraph(inner, theme.Muted, p.state.Question), []string{""}, body)
	p.draw()
}

func (p *pager) waiting() bool { return p.state.Answer == "" && p.state.Error == "" }

// page leaves a third of the screen to the transcript, where the agent may be at work.
func (p *pager) page() int { return max(p.screen.Height*2/3-4, 1) }

func (p *pager) draw() {
	p.top = max(min(p.top, len(p.lines)-p.page()), 0)
	t := p.screen.Theme
	end := min(p.top+p.page(), len(p.lines))
	hints := []string{"esc", "close"}
	note := "not part of the conversation"
	if p.waiting() {
		hints[1] = "cancel"
	}
	if len(p.lines) > p.page() {
		hints = append([]string{"↑↓", "scroll"}, hints...)
		note = fmt.Sprintf("lines %d-%d of %d", p.top+1, end, len(p.lines))
	}
	p.overlay.Draw(term.Box{
		Border: term.Rounded(), Color: theme.Border,
		Title: theme.Bold(t.Fg(theme.Accent, "By the way")), Note: t.Fg(theme.Dim, note),
		Foot: term.Hints(p.screen, hints...),
	}.Around(p.screen, term.Frame{Lines: p.lines[p.top:end]}))
}

func (p *pager) key(key keys.Key) {
	switch key.Name {
	case "escape", "q", "ctrl+c":
		closeAction.Send(p.terminal, plugin.None{})
	case "enter":
		if !p.waiting() { // a second Enter after the command must not cancel it
			closeAction.Send(p.terminal, plugin.None{})
		}
	default:
		p.top += map[string]int{
			"up": -1, "k": -1, "down": 1, "j": 1, "pageup": -p.page(), "pagedown": p.page(), "space": p.page(),
			"home": -len(p.lines), "end": len(p.lines),
		}[key.Name]
		if p.overlay != nil {
			p.draw()
		}
	}
}
