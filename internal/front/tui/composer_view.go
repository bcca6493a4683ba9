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
)

const maxQueueRows = 4

func (a *App) editorView(screen term.Screen) term.Frame {
	t, editor := screen.Theme, a.composer.editor
	pad := min(int(a.settings.EditorPaddingX), 3)
	inner := screen.Narrower(term.BoxMargin + 2*pad)
	inner.Height = max(min(screen.Height/3, screen.Height-2), 1)
	editor.Placeholder = "Ask for anything · / commands · @ files · ! shell"
	if a.agent.running {
		editor.Placeholder = term.Unstyled(term.Hints(inner, a.keys.Label(keys.Submit), "steers", a.keys.Label(keys.MessageFollowUp), "follows up"))
	}
	content := editor.View(inner)
	if content.Lines = term.Indent(term.Spaces(pad), content.Lines); content.Caret != nil {
		content.Caret = &term.Point{X: content.Caret.X + pad, Y: content.Caret.Y}
	}

	box := term.Box{Border: a.plugins.border, Color: thinkingColor(a.agent.state.ThinkingLevel), Title: a.activity(t)}
	if editor.StartsWith("!") {
		label := "shell"
		if editor.StartsWith("!!") {
			label = "shell, not for the model"
		}
		box.Color, box.Title = theme.BashMode, cmp.Or(box.Title, t.Fg(theme.BashMode, label))
	}
	if box.Note = t.Fg(theme.Dim, term.OneLine(a.agent.state.SessionName)); a.viewport.Scrolled() && a.fullscreen() {
		box.Note = t.Fg(theme.Accent, strings.TrimSuffix("↓ more below · "+a.keys.Label(keys.ScrollBottom), " · "))
	}
	if above, below := editor.Hidden(); a.flash != "" {
		box.Foot = t.Fg(theme.Accent, term.OneLine(a.flash))
	} else if above+below > 0 {
		box.Foot = t.Fg(theme.Dim, fmt.Sprintf("↑ %d · ↓ %d more lines", above, below))
	}
	return box.Around(screen, content)
}

func thinkingColor(level llm.Level) theme.Role {
	if level == "" {
		return theme.Border
	}
	return theme.Role("thinking" + strings.ToUpper(string(level[:1])) + string(level[1:]))
}

// activity says what the agent is doing, and for how long.
func (a *App) activity(t *theme.Theme) string {
	if !a.agent.busy() {
		return ""
	}
	elapsed := time.Since(a.agent.since)
	doing := cmp.Or(a.agent.task, "Working") + t.Fg(theme.Dim, " "+elapsed.Truncate(time.Second).String())
	if wait := time.Until(a.agent.retryAt); wait > 0 {
		doing = t.Fg(theme.Warning, "Retrying in "+(wait+time.Second).Truncate(time.Second).String())
	}
	line := t.Fg(theme.Accent, term.Spinner(elapsed)) + " " + doing
	if key := a.keys.Label(keys.Interrupt); key != "" {
		line += t.Fg(theme.Dim, " · "+key+" stops")
	}
	return line
}

// animate wakes the UI for the spinner's next step, unless something else does first.
func (a *App) animate() {
	if a.stopSpinner != nil {
		a.stopSpinner()
	}
	if a.stopSpinner = nil; a.agent.busy() && a.editing() {
		a.stopSpinner = a.after(term.SpinnerStep, func() {})
	}
}

func (a *App) queueView(screen term.Screen) (lines []string) {
	t := screen.Theme
	add := func(kind string, texts []string) {
		for _, text := range texts {
			start := text[:min(len(text), 8*screen.Width)]
			lines = append(lines, term.Truncate(" "+t.Fg(theme.Accent, "↳ "+kind)+" "+t.Fg(theme.Muted, term.OneLine(start)), screen.Width))
		}
	}
	add("steer", a.agent.queues.Steering)
	add("then ", a.agent.queues.FollowUp)
	if len(lines) == 0 {
		return nil
	}
	hint := term.Hints(screen.Narrower(3), a.keys.Label(keys.MessageDequeue), "edits")
	if hidden := len(lines) - maxQueueRows; hidden > 0 {
		lines, hint = lines[:maxQueueRows], t.Fg(theme.Dim, fmt.Sprintf("and %d more · ", hidden))+hint
	}
	return append(lines, term.Truncate("   "+hint, screen.Width))
}

func (a *App) offerView(screen term.Screen, room int) (lines []string) {
	c, t := &a.composer, screen.Theme
	rows := max(min(len(c.offer.Items), min(max(int(a.settings.AutocompleteMaxVisible), 3), 20), room), 0)
	first := min(max(c.selected-rows/2, 0), len(c.offer.Items)-rows)
	visible, column := c.offer.Items[first:first+rows], 0
	for _, item := range visible {
		column = max(column, term.Width(term.OneLine(item.Label)))
	}
	for i, item := range visible {
		label, detail := term.Fit(term.OneLine(item.Label), min(max(column, 14), screen.Width-2)), term.OneLine(item.Detail)
		if detail != "" {
			detail = "  " + detail
		}
		line := term.Truncate("  "+label+t.Fg(theme.Dim, detail), screen.Width)
		if first+i == c.selected {
			line = t.Bg(theme.SelectedBg, term.Fit(t.Fg(theme.Accent, "› ")+theme.Bold(label)+t.Fg(theme.Muted, detail), screen.Width))
		}
		lines = append(lines, line)
	}
	return lines
}
