package composer

import (
	"context"
	"fmt"
	"slices"

	"archimedes/internal/agent/resources"
	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/prompts"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/tasks"
	"archimedes/internal/term"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/llm"
)

// maxRecalled is how many of a stored session's prompts the history starts with.
const maxRecalled = 100

// History is the person's earlier prompts: this run's, and before them those that are stored for the directory.
type History struct {
	app    ui.App
	editor *editor.Editor
	// own are this run's and the resumed session's, oldest first.
	own []string
	// saves keeps the prompts in their order. failed says that the person knows of a failure.
	saves  tasks.Queue
	failed bool
}

func (h *History) stored() prompts.History {
	return prompts.In(h.app.Home().AgentDir, h.app.Workspace().WorkDir)
}

// Load brings the stored prompts within reach of the editor's keys.
func (h *History) Load() {
	stored := h.stored()
	h.app.Go(func(context.Context) func() {
		older := stored.Read()
		return func() { h.editor.RememberOlder(older) }
	})
}

// Remember adds a prompt for this run.
func (h *History) Remember(text string) {
	h.editor.Remember(text)
	h.own = append(h.own, text)
}

// Save adds a prompt for later runs.
func (h *History) Save(text string) {
	stored, secrets := h.stored(), h.app.Home().Models.Secrets()
	h.saves.Add(func() {
		if err := stored.Add(context.Background(), text, secrets); err != nil {
			h.app.Post(func() { h.fail(err) })
		}
	})
}

func (h *History) fail(err error) {
	if !h.failed {
		h.app.Fail(fmt.Errorf("the history of prompts is not saved: %w", err))
	}
	h.failed = true
}

// Close waits for what is still being saved.
func (h *History) Close() { h.saves.Wait() }

// Recall starts this run's prompts, if there are none yet, with a branch's.
func (h *History) Recall(branch []*session.Entry) {
	var recalled []string
	for _, entry := range slices.Backward(branch) {
		if len(h.own) > 0 || len(recalled) == maxRecalled {
			break
		}
		if entry.Is(llm.RoleUser) {
			recalled = append(recalled, resources.AsTyped(entry.Message.Content.Text()))
		}
	}
	for _, prompt := range slices.Backward(recalled) {
		h.Remember(prompt)
	}
}

// Search lists the prompts, newest first, and puts the chosen one in the editor. It also finds other terminals'.
func (h *History) Search() {
	p := &panel.Picker[string]{App: h.app, Title: "Earlier prompts", Verb: "edit", Rows: 8, AboutLines: 2}
	p.List.Literal, p.List.Empty = true, "There is no earlier prompt."
	p.List.Text = func(prompt string) string { return prompt }
	p.List.Describe = func(prompt string, _ *theme.Theme) list.Row { return list.Row{Label: prompt} }
	p.About = func(prompt string, s term.Screen) []string {
		return term.Paragraph(s, theme.Muted, fmt.Sprintf("%.*s", 3*s.Width, prompt))
	}
	p.Choose = func(prompt string) {
		p.Close()
		h.app.SetDraft(prompt)
	}
	older := func() { p.List.MoveTo(p.List.Cursor() + 1) }
	p.Shortcuts = []panel.Shortcut{{Action: keys.HistorySearch, Hint: "older", Do: older}}
	show := func(stored []string) {
		all := slices.DeleteFunc(prompts.Join(stored, h.own), prompts.IsTrivial)
		slices.Reverse(all)
		p.List.SetItems(all)
	}
	show(nil)
	p.Open()
	file := h.stored()
	h.app.Go(func(context.Context) func() {
		stored := file.Read()
		return func() { show(stored) }
	})
}
