// Package library edits what is written in Markdown: agents, skills, prompt templates and the system prompt.
package library

import (
	"context"
	"sync"

	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/sys/calls"
)

type editor struct {
	edit.Files
	// writing gives the saves turns, since these files have no lock.
	writing sync.Mutex
}

// Register adds the methods agents.*, sheets.* and systemPrompt.*.
func Register(t calls.Table, files edit.Files) {
	e := &editor{Files: files}
	calls.Handle(t, "agents.list", e.listAgents)
	calls.Do(t, "agents.save", inTurn(e, e.saveAgent))
	calls.Do(t, "agents.delete", inTurn(e, e.deleteAgent))
	calls.Handle(t, "sheets.list", e.listSheets)
	calls.Handle(t, "sheets.open", e.openSheet)
	calls.Do(t, "sheets.save", inTurn(e, e.saveSheet))
	calls.Do(t, "sheets.delete", inTurn(e, e.deleteSheet))
	calls.Handle(t, "systemPrompt.list", e.listPrompts)
	calls.Do(t, "systemPrompt.save", inTurn(e, e.savePrompt))
}

func inTurn[P any](e *editor, write func(context.Context, P) error) func(context.Context, P) error {
	return func(ctx context.Context, params P) error {
		e.writing.Lock()
		defer e.writing.Unlock()
		return e.Done(write(ctx, params))
	}
}
