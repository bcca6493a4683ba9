package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
)

const maxQueueRows = 4

func (l *layout) editor(screen term.Screen) term.Frame {
	c, editor := l.core, l.window.composer.Editor
	pad := min(int(c.settings.EditorPaddingX), 3)
	inner := screen.Narrower(term.BoxMargin + 2*pad)
	inner.Height = max(min(screen.Height/3, screen.Height-2), 1)
	editor.Placeholder = "Ask for anything · / commands · @ files · ! shell"
	if c.status.Running {
		editor.Placeholder = term.Unstyled(term.Hints(inner,
			c.keys.Label(keys.Submit), "steers", c.keys.Label(keys.MessageFollowUp), "follows up"))
	}
	content := editor.View(inner)
	content.Lines = term.Indent(term.Spaces(pad), content.Lines)
	if content.Caret != nil {
		content.Caret = &term.Point{X: content.Caret.X + pad, Y: content.Caret.Y}
	}
	return l.editorBox(screen.Theme).Around(screen, content)
}

// editorBox comes after the editor is drawn, which settles how many of its lines are hidden.
func (l *layout) editorBox(t *theme.Theme) term.Box {
	c, w, editor := l.core, l.window, l.window.composer.Editor
	box := term.Box{
		Border: c.views.Style.Border, Color: thinkingColor(c.status.State.ThinkingLevel),
		Title: l.activity(t), Note: t.Fg(theme.Dim, term.OneLine(c.status.State.SessionName)),
	}
	if editor.StartsWith("!") {
		label := "shell"
		if editor.StartsWith("!!") {
			label = "shell, not for the model"
		}
		box.Color = theme.BashMode
		box.Title = cmp.Or(box.Title, t.Fg(theme.BashMode, label))
	}
	if w.viewport.Scrolled() && w.display.Fullscreen() {
		box.Note = t.Fg(theme.Accent, strings.TrimSuffix("↓ more below · "+c.keys.Label(keys.ScrollBottom), " · "))
	}
	if above, below := editor.Hidden(); w.flash != "" {
		box.Foot = t.Fg(theme.Accent, term.OneLine(w.flash))
	} else if above+below > 0 {
		box.Foot = t.Fg(theme.Dim, fmt.Sprintf("↑ %d · ↓ %d more lines", above, below))
	}
	return box
}

func thinkingColor(level llm.Level) theme.Role {
	if level == "" {
		return theme.Border
	}
	return theme.Role("thinking" + strings.ToUpper(string(level[:1])) + string(level[1:]))
}

// activity says what the agent is doing, and for how long.
func (l *layout) activity(t *theme.Theme) string {
	c := l.core
	working := c.remote.Scene().Working
	if !c.busy() || working.Hidden {
		return ""
	}
	doing, since := c.activity()
	if c.status.Running && !c.status.Compacting {
		doing = cmp.Or(working.Message, doing)
	}
	elapsed := time.Since(since)
	doing += t.Fg(theme.Dim, " "+elapsed.Truncate(time.Second).String())
	if wait := time.Until(c.status.RetryAt); c.status.Retry != nil && wait > 0 {
		doing = t.Fg(theme.Warning, fmt.Sprintf("Retrying in %s (%d of %d)", (wait+time.Second).Truncate(time.Second),
			c.status.Retry.Attempt, c.status.Retry.MaxAttempts))
	}
	spinner := t.Fg(theme.Accent, term.Spinner(elapsed))
	if working.Frames != nil {
		spinner, _ = working.Spinner(elapsed)
	}
	line := strings.TrimPrefix(spinner+" "+doing, " ")
	if key := c.keys.Label(keys.Interrupt); key != "" {
		line += t.Fg(theme.Dim, " · "+key+" stops")
	}
	return line
}

func (l *layout) queue(screen term.Screen) (lines []string) {
	t := screen.Theme
	for _, queued := range l.core.status.Queued {
		kind := "steer"
		if queued.Queue == protocol.AsFollowUp {
			kind = "then "
		}
		start := term.OneLine(queued.Text[:min(len(queued.Text), 8*screen.Width)])
		line := " " + t.Fg(theme.Accent, "↳ "+kind) + " " + t.Fg(theme.Muted, start)
		lines = append(lines, term.Truncate(line, screen.Width))
	}
	if len(lines) == 0 {
		return nil
	}
	hint := term.Hints(screen.Narrower(3), l.core.keys.Label(keys.MessageDequeue), "edits")
	if hidden := len(lines) - maxQueueRows; hidden > 0 {
		lines = lines[:maxQueueRows]
		hint = t.Fg(theme.Dim, fmt.Sprintf("and %d more · ", hidden)) + hint
	}
	return append(lines, term.Truncate("   "+hint, screen.Width))
}
