package composer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/front/tui/unsent"
	"archimedes/protocol"
)

// saveDelay gathers a burst of keys into one save.
const saveDelay = 150 * time.Millisecond

// Autosave saves the draft and the queued messages, off the UI's goroutine. What is typed into a dialog never gets
// here. A nil Autosave saves nothing.
type Autosave struct {
	composer *Composer
	queue    *jobs.Queue
	warn     func(...error)
	file     *unsent.File
	edition  int
	// edits and queued are what was last seen of the editor and the queues.
	edits  int
	queued []string
	due    bool
}

// StartAutosave brings back what an earlier process left, without holding up the first frame. With own, it
// leaves what was typed in other sessions.
func StartAutosave(c *Composer, queue *jobs.Queue, own bool, warn func(...error)) *Autosave {
	file := unsent.New(c.app.Home().AgentDir, c.app.Workspace().WorkDir)
	s := &Autosave{composer: c, queue: queue, warn: warn, file: file}
	session := ""
	if own {
		session = c.app.State().SessionID
	}
	go func() {
		if drafts, forget := file.Orphans(session); len(drafts) > 0 {
			queue.Post(func() {
				s.restore(drafts)
				s.save(forget)
			})
		}
	}()
	return s
}

func (s *Autosave) restore(drafts []unsent.Draft) {
	for _, draft := range drafts {
		s.composer.PutBack(draft.Text)
		for _, image := range draft.Images {
			s.composer.Attach(image.Block, image.Marker)
		}
	}
	s.composer.app.Tell("What you had not sent is back in the editor.")
}

// Check follows every update, so it only compares.
func (s *Autosave) Check(messages []protocol.QueuedMessage) {
	var queued []string
	for _, message := range messages {
		queued = append(queued, message.Text)
	}
	switch {
	case s == nil:
	case !slices.Equal(queued, s.queued):
		s.queued = queued
		s.save(func() {})
	case s.edits != s.composer.Editor.Edits() && !s.due:
		s.due = true
		s.queue.After(saveDelay, func() {
			s.due = false
			s.save(func() {})
		})
	}
}

func (s *Autosave) save(saved func()) {
	edition, draft := s.snapshot()
	s.composer.app.Go(func(context.Context) func() {
		if err := s.file.Save(edition, draft); err != nil {
			return func() { s.warn(fmt.Errorf("the draft would not survive a crash: %w", err)) }
		}
		saved()
		return nil
	})
}

// Close saves at once. It leaves out the queued messages, which an engine that closes saves in the session.
func (s *Autosave) Close() {
	if s != nil {
		s.queued = nil
		_ = s.file.Save(s.snapshot()) // the draft is printed as well
	}
}

func (s *Autosave) snapshot() (edition int, draft unsent.Draft) {
	c := s.composer
	s.edits = c.Editor.Edits()
	s.edition++
	draft.Session = c.app.State().SessionID
	draft.Text = strings.TrimSuffix(strings.Join(append(slices.Clone(s.queued), c.Editor.Text()), "\n\n"), "\n\n")
	for _, attached := range c.attachments {
		if strings.Contains(draft.Text, attached.marker) {
			draft.Images = append(draft.Images, unsent.Image{Marker: attached.marker, Block: attached.image})
		}
	}
	return s.edition, draft
}
