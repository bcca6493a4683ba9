package tui

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// plainLines is how much of a result that no view draws is shown, unless it is expanded.
const plainLines = 10

// Scene is all that a Guest has on display.
type Scene struct {
	Header []string `json:"header"`
	Above  []string `json:"above"`
	Below  []string `json:"below"`
	Footer []string `json:"footer"`
	// Dialog takes the editor's place, and the keys. Asking says that an agent waits for it.
	Dialog *term.Frame `json:"dialog,omitzero"`
	Asking bool        `json:"asking"`

	Border   term.Border          `json:"border"`
	Thinking plugin.ThinkingStyle `json:"thinking"`

	Commands  []protocol.SlashCommand `json:"commands"`
	Shortcuts []string                `json:"shortcuts"`
	// Tools are those whose calls Draw draws, and Edition changes when it would draw them differently.
	Tools   []string `json:"tools"`
	Edition int      `json:"edition"`
}

func (a *App) scene() Scene {
	p := &a.plugins
	s := Scene{
		Header: p.header, Above: p.widgets(protocol.AboveEditor), Below: p.widgets(protocol.BelowEditor), Footer: p.footer(),
		Asking: len(a.agent.forms) > 0, Border: p.border, Thinking: p.thinking, Edition: p.edition,
	}
	s.Thinking.Label, s.Thinking.LabelColor = term.OneLine(p.thinking.Label), p.thinking.ColorIn(a.looks.screen.Theme)
	for _, command := range append(p.commands(), a.commands...) {
		s.Commands = append(s.Commands, protocol.SlashCommand{Name: command.Name, Description: command.Description})
	}
	for _, v := range p.views {
		s.Tools = slices.Concat(s.Tools, slices.Sorted(maps.Keys(v.renderers)), v.claim.Tools)
		for _, binding := range a.keys.Bindings() {
			if v.shortcuts[binding.Action] != nil {
				s.Shortcuts = append(s.Shortcuts, binding.Keys...)
			}
		}
	}

	// What has the keyboard gets its room first.
	screen := a.looks.screen
	screen.Height = max(screen.Height-len(s.Footer)-guestMargin, 1)
	spare := screen.Height - guestMargin
	if !a.editing() {
		s.Dialog = new(a.guestDialog(screen))
		spare = screen.Height - len(s.Dialog.Lines)
	}
	s.Above = s.Above[:min(len(s.Above), max(spare, 0))]
	s.Below = s.Below[:min(len(s.Below), max(spare-len(s.Above), 0))]
	return s
}

// guestDialog has a replay above it, since the other program's transcript cannot give way.
func (a *App) guestDialog(screen term.Screen) (frame term.Frame) {
	dialog := a.dialogs[len(a.dialogs)-1].View(screen)
	if staged, viewport := a.stage(); staged != a.transcript {
		staged.SetLook(a.look())
		room := max(screen.Height-len(dialog.Lines), 0)
		frame.Lines = viewport.View(room)
		frame.Lines = append(frame.Lines, make([]string, room-len(frame.Lines))...)
	}
	frame.Add(dialog)
	return frame
}

// Draw calls done with a call's lines, heading and all, for a box of the other program's.
func (g *Guest) Draw(call plugin.ToolView, width int, done func([]string)) {
	a := g.app
	a.Post(func() {
		boxed := *a.looks.screen.Theme
		boxed.Background = boxed.Colors[theme.ToolSuccessBg].RGB
		screen := term.Screen{Width: width, Height: a.looks.screen.Height, Theme: &boxed}
		headed := func(body []string) {
			if body == nil {
				body = plainResult(call, screen)
			}
			done(append([]string{callHeading(call, a.plugins.toolTitle(call.Name), screen)}, body...))
		}
		whole := func(lines []string) {
			if lines != nil {
				done(lines)
			} else if drawable := !call.Running && !call.Failed || len(call.Result.Details) > len("{}"); !drawable || !a.renderTool(call, screen, headed) {
				headed(nil)
			}
		}
		if !a.renderClaimed(call, screen, whole) {
			whole(nil)
		}
	})
}

func callHeading(call plugin.ToolView, title string, s term.Screen) string {
	line := theme.Bold(s.Theme.Fg(theme.ToolTitle, term.OneLine(cmp.Or(title, call.Name))))
	if subject, _ := tool.Describe(call.Name, call.Args); title == "" {
		line += " " + s.Theme.Fg(theme.Accent, term.OneLine(subject))
	}
	return term.Truncate(line, s.Width)
}

func plainResult(call plugin.ToolView, s term.Screen) []string {
	text, role := strings.TrimSpace(call.Result.Content.Text()), theme.ToolOutput
	if text == "" {
		return nil
	} else if call.Failed {
		role = theme.Error
	}
	lines := term.Paragraph(s, role, text)
	if len(lines) > plainLines && !call.Expanded {
		return append(lines[:plainLines], s.Theme.Fg(theme.Dim, "…"))
	}
	return lines
}
