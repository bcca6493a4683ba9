package view

import (
	"slices"
	"strconv"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
)

// console is the panel that lists the runs, or the inspector of one. Both have the keys that direct a run.
type console struct {
	*display
	overlay view.Overlay
	keys    *keys.Map
	list    list.List[row]
	// replay is the overlay while the run with the number watched is inspected. fromPanel says where Esc leads then.
	replay    view.Replay
	watched   int
	fromPanel bool
	// message is nil unless the person is writing one, to be sent to a run by an action.
	message *editor.Editor
	action  status.RunAction
	to      row
	// receipt says that the last message has arrived, until the next key.
	receipt string
}

// open shows the inspector of a run, or for 0 the panel.
func (d *display) open(number int) {
	d.console = &console{display: d, keys: keys.Default(false)}
	c := d.console
	c.list.Empty = "No subagent has been started."
	c.list.Describe = func(r row, t *theme.Theme) list.Row {
		figures := t.Fg(theme.Dim, r.figures(c.screen.Width))
		return list.Row{Lead: r.lead(t) + "  ", Label: r.Task, Color: theme.Muted, Tail: figures}
	}
	c.list.SetItems(d.rows)
	c.list.MoveTo(len(d.rows))
	c.list.Select(func(r row) bool { return r.Number == number || number == 0 && r.Phase.Live() })
	c.watch(number)
	d.draw()
}

func (c *console) watch(number int) {
	if c.watched != 0 {
		status.Unwatch.Send(c.terminal, status.OrderFor(c.watched))
	}
	c.watched = number
	c.replay = nil
	if number == 0 {
		c.overlay = c.terminal.OpenOverlay(c.key)
		return
	}
	c.replay = c.terminal.OpenReplay(c.key)
	c.overlay = c.replay
	status.Watch.Send(c.terminal, status.OrderFor(number))
}

func (c *console) feed(feed plugin.Feed) {
	if feed.Number != c.watched {
		return
	}
	if feed.Anew {
		c.replay.Clear()
	}
	c.replay.Show(feed.Events())
}

func (c *console) key(key keys.Key) {
	if c.console != c {
		return
	}
	c.receipt = ""
	selected, chosen := c.list.Selected()
	switch name := key.Name; {
	case c.message != nil:
		c.write(key)
	case (name == "escape" || name == "q" || name == "ctrl+c") && c.replay != nil && c.fromPanel:
		c.watch(0)
	case name == "escape" || name == "q" || name == "ctrl+c":
		c.overlay.Close()
		if c.watched != 0 {
			status.Unwatch.Send(c.terminal, status.OrderFor(c.watched))
		}
		c.console = nil
	case !chosen:
	case name == "s":
		c.compose(status.Steer, selected)
	case name == "f":
		c.compose(status.FollowUp, selected)
	case name == "x":
		status.Stop.Send(c.terminal, status.OrderFor(selected.Number))
	case c.replay != nil:
	case (name == "enter" || name == "i") && c.inspects():
		c.fromPanel = true
		c.watch(selected.Number)
	default:
		c.list.Key(c.keys, key)
	}
	c.display.draw()
}

func (c *console) compose(action status.RunAction, to row) {
	c.action, c.to = action, to
	c.message = editor.New()
	c.message.SingleLine = true
}

func (c *console) write(key keys.Key) {
	switch key.Name {
	case "enter":
		if c.message.Empty() {
			return
		}
		c.action.Send(c.terminal, status.Order{Target: strconv.Itoa(c.to.Number), Message: c.message.Text()})
		c.message = nil
	case "escape", "ctrl+c":
		c.message = nil
	default:
		c.message.Key(c.keys, key)
	}
}

func (c *console) draw() {
	before, _ := c.list.Selected()
	c.list.SetItems(c.rows)
	c.list.Select(func(r row) bool { return r.Number == before.Number })
	selected, chosen := c.list.Selected()

	t := c.screen.Theme
	inner := c.screen.Narrower(term.BoxMargin)
	box := term.Box{Border: term.Rounded(), Color: theme.Border, Title: theme.Bold(t.Fg(theme.Accent, "Fleet"))}
	var content term.Frame
	if c.replay != nil {
		box.Note = t.Fg(theme.Dim, term.OneLine(selected.Model+" · run "+selected.ID))
		content.Lines = []string{row{Run: selected.Run}.line(t.Fg(theme.Muted, term.OneLine(selected.Task)), inner)}
	} else {
		inner.Height = max(inner.Height/2-6, 1)
		content = c.list.View(inner)
		if chosen {
			box.Note = t.Fg(theme.Dim, totals(c.rows))
			content.Lines = slices.Concat(content.Lines, []string{""}, lately(selected.Run, inner))
		}
	}
	if c.message != nil {
		content.Add(c.drawMessage(inner))
	} else if c.receipt != "" {
		content.Lines = append(content.Lines, term.Paragraph(inner, theme.Success, "✓ "+c.receipt)...)
	}
	box.Foot = term.Hints(inner.Narrower(2), c.hints(selected, chosen)...)
	c.overlay.Draw(box.Around(c.screen, content))
}

// lately is always three lines, so that the panel keeps its height.
func lately(r status.Run, s term.Screen) []string {
	lines := []string{s.Theme.Fg(theme.Dim, term.OneLine(r.Model+" · run "+r.ID))}
	for _, call := range r.Calls {
		lines = append(lines, callLine(call, s.Theme))
	}
	if _, role := look(r.Phase); r.Error != "" {
		lines = append(lines, s.Theme.Fg(role, term.OneLine(r.Error)))
	}
	lines = slices.Delete(lines, 1, max(len(lines)-2, 1))
	return append(lines, make([]string, 3-len(lines))...)
}

func (c *console) drawMessage(s term.Screen) term.Frame {
	verb := map[status.RunAction]string{status.Steer: "Steer", status.FollowUp: "Follow up"}[c.action]
	label := verb + " #" + strconv.Itoa(c.to.Number) + " › "
	field := c.message.View(term.Screen{Width: max(s.Width-term.Width(label), 1), Height: 1, Theme: s.Theme})
	field.Lines[0] = s.Theme.Fg(theme.Accent, label) + field.Lines[0]
	if field.Caret != nil {
		field.Caret.X += term.Width(label)
	}
	return field
}

func (c *console) hints(selected row, chosen bool) (hints []string) {
	if c.message != nil {
		return []string{"enter", "send", "esc", "cancel"}
	}
	if chosen && selected.Phase.Live() {
		hints = []string{"s", "steer", "f", "follow up", "x", "stop"}
	} else if chosen {
		hints = []string{"f", "follow up"}
	}
	if chosen && c.replay == nil && c.inspects() {
		hints = append(hints, "i", "inspect")
	}
	return append(hints, "esc", "close")
}
