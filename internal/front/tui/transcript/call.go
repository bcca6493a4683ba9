package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/digest"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
	"archimedes/tool"
)

// outputRows is how much of a result shows until it is expanded.
const outputRows = 5

type callState int

const (
	pending callState = iota
	succeeded
	failed
)

// call is a use of a tool, or a shell command of the user's, whose name is "!" or "!!".
type call struct {
	id, name string
	args     jsonx.Value
	// received counts the bytes of arguments that are still arriving, and path is the file that they name.
	received int
	path     string
	state    callState
	result   tool.Result
	// elapsed is for how many whole seconds it has run.
	elapsed time.Duration

	// body is what a plugin drew, or is drawing, for bodyFor.
	body    []string
	bodyFor Look
	// bodyStale says that the result has changed since.
	bodyStale bool
	whole     claimed
}

func (c *call) view(look Look) view.ToolView {
	return view.ToolView{
		ID: c.id, Name: c.name, Args: c.args, Result: c.result, Expanded: look.Expanded,
		Running: c.state == pending, Failed: c.state == failed,
	}
}

func (c *call) draw(it *item, look Look) []string {
	look.Expanded = look.Expanded != it.toggled
	if lines := c.drawClaimed(it, look); lines != nil {
		return lines
	}
	inner := look.Screen.Narrower(2)
	hasDetails := len(c.result.Details) > len("{}")
	if (c.state == succeeded || hasDetails) && (c.bodyFor != look || c.bodyStale) {
		c.askPlugin(it, look, inner)
	}
	body := c.body
	if body == nil || c.bodyFor != look || c.bodyStale {
		body = c.output(look, inner)
	} else if it.owner.helpers.Extends(c.name) {
		body = append(c.output(look, inner), body...)
	}
	return slices.Concat(c.heading(look, it.owner.helpers.ToolTitle(c.name)), term.Indent("  ", body))
}

func (c *call) askPlugin(it *item, look Look, inner term.Screen) {
	if c.bodyFor.Screen.Width > look.Screen.Width {
		c.body = nil // otherwise the old lines stay until the new ones come
	}
	c.bodyFor, c.bodyStale = look, false
	state := c.state
	asked := it.owner.helpers.RenderTool(c.view(look), inner, func(lines []string) {
		if c.bodyFor == look && c.state == state {
			c.body, it.live = lines, state == pending
			it.changed()
		}
	})
	it.live = asked || state == pending
	if !asked {
		c.body = nil
	}
}

// heading is grey while the call runs, and then green or red. Its sign says the same without colour.
func (c *call) heading(look Look, title string) []string {
	t := look.Screen.Theme
	role, sign := theme.Dim, "○"
	switch c.state {
	case succeeded:
		role, sign = theme.Success, "●"
	case failed:
		role, sign = theme.Error, "✗"
	}
	name := term.OneLine(cmp.Or(title, c.name))
	head := t.Fg(role, sign) + " " + theme.Bold(t.Fg(role, name)) + " "
	subject, detail := tool.Describe(c.name, c.args)
	switch {
	case title != "":
		subject, detail = "", ""
	case c.args == nil && c.received > 0:
		subject, detail = c.path, term.Count(c.received)+" bytes…"
	case c.state == succeeded && c.isQuiet():
		if count, ok := digest.Lines(c.result.Content); ok {
			detail = strings.TrimSpace(detail + "  " + plural(count, "line"))
		}
	}
	if c.name == "!!" {
		detail = "not shown to the model"
	}
	if c.state == pending && c.elapsed > 0 {
		head += t.Fg(theme.Accent, c.elapsed.String()) + " "
	}

	room, rows := look.Screen.Narrower(term.Width(head)), 2
	if look.Expanded {
		rows = 1000
	}
	lines, hidden := headLines(subject, room, theme.ToolTitle, rows)
	if len(lines) == 0 {
		lines = []string{""}
	}
	last := &lines[len(lines)-1]
	if hidden > 0 {
		*last += " …"
	} else if detail != "" {
		*last = strings.TrimLeft(*last+"  ", " ") + t.Fg(theme.Dim, term.OneLine(detail))
	}
	for i, line := range lines {
		lines[i] = term.Truncate(head+line, look.Screen.Width)
		head = term.Spaces(term.Width(head))
	}
	return lines
}

// isQuiet reports whether a tool only looks at things, so that what it saw is of little interest.
func (c *call) isQuiet() bool { return slices.Contains([]string{"read", "grep", "find", "ls"}, c.name) }

func (c *call) output(look Look, inner term.Screen) []string {
	rows, text := outputRows, c.result.Content.Text()
	switch {
	case look.Expanded:
		rows = len(text)
	case c.state != failed && c.isQuiet():
		return nil
	case strings.HasPrefix(c.name, "!"):
		rows *= 4 // the user asked to see it
	}
	if c.name != "bash" && !strings.HasPrefix(c.name, "!") {
		lines, hidden := headLines(text, inner, theme.ToolOutput, rows)
		if hidden > 0 {
			lines = append(lines, term.Truncate(more(look, hidden, "more"), inner.Width))
		}
		return lines
	}
	if c.state == failed && !look.Expanded && countLines(text) > rows {
		if reason := failureLines(text, look, inner); reason != nil {
			return reason
		}
	}
	var remark string
	if c.state == succeeded && !look.Expanded {
		text, remark = digest.Finished(text)
	}
	lines, hidden := tailLines(text, inner, theme.ToolOutput, rows)
	if hidden > 0 {
		lines = slices.Insert(lines, 0, term.Truncate(more(look, hidden, "earlier"), inner.Width))
	}
	below, _ := headLines(remark, inner, theme.Dim, outputRows)
	return append(lines, below...)
}

// failureLines returns nil unless some lines of a command's output explain more than its end does.
func failureLines(output string, look Look, inner term.Screen) (lines []string) {
	const rowsPerLine = 2
	picked, omitted := digest.Failure(output)
	if omitted > 0 {
		lines = append(lines, term.Truncate(more(look, omitted, "other"), inner.Width))
	}
	for _, line := range picked {
		rows, _ := headLines(line, inner, theme.ToolOutput, rowsPerLine)
		lines = append(lines, rows...)
	}
	return lines
}
