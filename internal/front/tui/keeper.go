package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/front/tui/unsent"
)

// keepDelay gathers a burst of keys into one save.
const keepDelay = 150 * time.Millisecond

// keeper saves the draft and the queued messages, off the UI's goroutine. What is typed into a dialog never gets here.
type keeper struct {
	// file is nil where nothing is to be stored.
	file    *unsent.File
	edition int
	// edits and queued are what was last seen of the editor and the queues.
	edits  int
	queued []string
	due    bool
}

// startKeeper brings back what an earlier process left, without holding up the first frame.
func (a *App) startKeeper() {
	if a.opts.Transient || a.agent.state.SessionFile == "" {
		return
	}
	file := unsent.New(a.opts.Home.AgentDir, a.agent.workspace.WorkDir)
	a.keeper.file = file
	go func() {
		if drafts, forget := file.Orphans(); len(drafts) > 0 {
			a.Post(func() {
				for _, draft := range drafts {
					a.restore(draft)
				}
				a.Tell("What you had not sent is back in the editor.")
				a.keepNow(forget)
			})
		}
	}()
}

func (a *App) restore(draft unsent.Draft) {
	a.composer.putBack(draft.Text)
	for _, image := range draft.Images {
		a.attach(image.Block, image.Marker)
	}
}

// keepSoon follows every update, so it only compares.
func (a *App) keepSoon() {
	k, queued := &a.keeper, slices.Concat(a.agent.queues.Steering, a.agent.queues.FollowUp)
	switch {
	case k.file == nil:
	case !slices.Equal(queued, k.queued):
		k.queued = queued
		a.keepNow(func() {})
	case k.edits != a.composer.editor.Edits() && !k.due:
		k.due = true
		a.after(keepDelay, func() {
			k.due = false
			a.keepNow(func() {})
		})
	}
}

func (a *App) keepNow(saved func()) {
	save := a.snapshotUnsent()
	a.Go(func(context.Context) func() {
		if err := save(); err != nil {
			return func() { a.report(fmt.Errorf("the draft would not survive a crash: %w", err)) }
		}
		saved()
		return nil
	})
}

// keepLast leaves out the queued messages, which an engine that closes saves in the session.
func (a *App) keepLast() {
	if a.keeper.queued = nil; a.keeper.file != nil {
		_ = a.snapshotUnsent()() // the draft is printed as well
	}
}

func (a *App) snapshotUnsent() (save func() error) {
	k := &a.keeper
	k.edits = a.composer.editor.Edits()
	k.edition++
	draft := unsent.Draft{Text: strings.TrimSuffix(strings.Join(append(slices.Clone(k.queued), a.composer.editor.Text()), "\n\n"), "\n\n")}
	for _, attached := range a.composer.attachments {
		if strings.Contains(draft.Text, attached.marker) {
			draft.Images = append(draft.Images, unsent.Image{Marker: attached.marker, Block: attached.image})
		}
	}
	file, edition := k.file, k.edition
	return func() error { return file.Save(edition, draft) }
}
