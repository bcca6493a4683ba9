package tour

import (
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// Guide returns the plugin that says what the tour is, and types each next prompt.
func Guide() plugin.Plugin {
	g := new(guide) // it outlives a reload
	return plugin.Plugin{ID: "tour", Key: "tour", Description: "Guides the tour", Required: true, View: g.view}
}

type guide struct {
	// sent counts the scenes whose prompt was sent, and offered those whose prompt was typed.
	sent, offered int
}

func (g *guide) view(terminal view.Terminal) {
	var screen term.Screen
	script := scenes()
	draw := func() {
		advice := lastAdvice
		if g.sent < len(script) {
			advice = script[g.sent].advice
		}
		inner := screen.Narrower(2)
		lines := term.Paragraph(inner, theme.Accent,
			"This is a tour: the model is scripted. The tools are real, in a temporary project.")
		lines = append(lines, term.Paragraph(inner, theme.Muted, advice)...)
		terminal.SetWidget(protocol.AboveEditor, term.Indent(" ", lines))
	}
	offer := func() {
		if g.offered == g.sent && g.sent < len(script) {
			terminal.Insert(script[g.sent].prompt)
			g.offered++
		}
	}
	terminal.OnScreen(func(s term.Screen) { screen = s; draw() })
	terminal.OnEvent(func(event protocol.Record) {
		switch event := event.(type) {
		case *protocol.MessageEnd:
			if g.sent < len(script) && event.Message.Role == llm.RoleUser {
				g.sent++
			}
		case *protocol.AgentSettled:
			offer()
			draw()
		}
	})
	offer()
}
