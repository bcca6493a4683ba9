package tui

import (
	"cmp"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	// guestMargin is the lines that a dialog leaves to the other program.
	guestMargin = 4
	// plainLines is how much of a result that no view draws is shown, unless it is expanded.
	plainLines = 10
)

// Scene is all that a Guest has on display.
type Scene struct {
	Header []string `json:"header"`
	Above  []string `json:"above"`
	Below  []string `json:"below"`
	Footer []string `json:"footer"`
	// Dialog takes the editor's place, and the keys. Asking says that an agent waits for it.
	Dialog *term.Frame `json:"dialog,omitzero"`
	Asking bool        `json:"asking"`

	Border   term.Border        `json:"border"`
	Thinking view.ThinkingStyle `json:"thinking"`

	Commands  []protocol.SlashCommand `json:"commands"`
	Shortcuts []string                `json:"shortcuts"`
	// Tools are those whose calls Draw draws, and Edition changes when it would draw them differently.
	Tools   []string `json:"tools"`
	Edition int      `json:"edition"`
	// Extended are those of the Tools for which Draw has only the lines that go below the other program's own.
	Extended []string `json:"extended"`
}

func sceneOf(c *core) Scene {
	views, screen := c.views, c.screen()
	s := Scene{
		Header: views.Style.Header, Footer: views.Footer(),
		Above: views.Widgets(protocol.AboveEditor), Below: views.Widgets(protocol.BelowEditor),
		Asking: len(c.status.Forms) > 0, Border: views.Style.Border, Thinking: views.Style.Thinking,
		Shortcuts: views.ShortcutKeys(), Tools: views.Tools(), Edition: views.Style.Edition,
		Extended: views.Extended(),
	}
	s.Thinking.LabelColor = s.Thinking.ColorIn(screen.Theme)
	s.Thinking.Label = term.OneLine(s.Thinking.Label)
	for _, command := range c.ownCommands() {
		s.Commands = append(s.Commands, protocol.SlashCommand{Name: command.Name, Description: command.Description})
	}

	if views.Replay() != nil { // it takes the whole screen
		s.Above, s.Below, s.Footer = nil, nil, nil
	}
	// What has the keyboard gets its room first.
	screen.Height = max(screen.Height-len(s.Footer)-guestMargin, 1)
	spare := screen.Height - guestMargin
	if c.Top() != nil {
		s.Dialog = new(guestDialog(c, screen))
		spare = screen.Height - len(s.Dialog.Lines)
	}
	s.Above = s.Above[:min(len(s.Above), max(spare, 0))]
	s.Below = s.Below[:min(len(s.Below), max(spare-len(s.Above), 0))]
	return s
}

// guestDialog has a replay above it, since the other program's transcript cannot give way.
func guestDialog(c *core, screen term.Screen) (frame term.Frame) {
	dialog := c.Top().View(screen)
	if replay := c.views.Replay(); replay != nil {
		replay.Transcript().SetLook(c.views.Look())
		room := max(screen.Height-len(dialog.Lines), 0)
		frame.Lines = replay.View(room)
		frame.Lines = append(frame.Lines, make([]string, room-len(frame.Lines))...)
	}
	frame.Add(dialog)
	return frame
}

// Draw calls done with a call's lines, heading and all, for a box of the other program's.
func (g *Guest) Draw(call view.ToolView, width int, done func([]string)) {
	c := g.core
	c.Post(func() {
		boxed := *c.screen().Theme
		boxed.Background = boxed.Colors[theme.ToolSuccessBg].RGB
		screen := term.Screen{Width: width, Height: c.screen().Height, Theme: &boxed}
		if c.views.Extends(call.Name) {
			c.views.RenderTool(call, screen, done)
			return
		}
		headed := func(body []string) {
			if body == nil {
				body = plainResult(call, screen)
			}
			done(append([]string{callHeading(call, c.views.ToolTitle(call.Name), screen)}, body...))
		}
		whole := func(lines []string) {
			if lines != nil {
				done(lines)
				return
			}
			drawable := !call.Running && !call.Failed || len(call.Result.Details) > len("{}")
			if asked := drawable && c.views.RenderTool(call, screen, headed); !asked {
				headed(nil)
			}
		}
		if claimed := c.views.RenderClaimed(call, screen, whole); !claimed {
			whole(nil)
		}
	})
}

func callHeading(call view.ToolView, title string, s term.Screen) string {
	line := theme.Bold(s.Theme.Fg(theme.ToolTitle, term.OneLine(cmp.Or(title, call.Name))))
	if subject, _ := tool.Describe(call.Name, call.Args); title == "" {
		line += " " + s.Theme.Fg(theme.Accent, term.OneLine(subject))
	}
	return term.Truncate(line, s.Width)
}

func plainResult(call view.ToolView, s term.Screen) []string {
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
