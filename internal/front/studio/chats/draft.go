package chats

import (
	"context"
	"slices"
	"strings"

	"archimedes/client"
	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// DraftEdit changes a chat's draft.
type DraftEdit struct {
	PageRef
	drafts.Edit
}

func (cs *Chats) editDraft(_ context.Context, p DraftEdit) error {
	if err := session.CheckID(p.Chat); err != nil {
		return err
	}
	draft, err := cs.drafts.Apply(p.Chat, p.Edit)
	if c := cs.running(p.Chat); c != nil {
		c.shareDraft(p.Page, draft)
	}
	return err
}

// Insertion adds text to the end of a chat's draft.
type Insertion struct {
	Ref
	Text string `json:"text"`
}

func (cs *Chats) insert(ctx context.Context, p Insertion) error {
	text := cs.drafts.All()[p.Chat].Text
	if strings.TrimRight(text, " \n") == text && text != "" {
		text += " "
	}
	return cs.editDraft(ctx, DraftEdit{
		PageRef{Ref: p.Ref}, drafts.Edit{Text: new(text + p.Text), At: cs.drafts.LastEdit(p.Chat)},
	})
}

func (c *chat) shareDraft(page string, draft drafts.Draft) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pages.shareDraft(page, draft)
	c.changes.Announce()
	if c.known.agent.State.MessageCount == 0 {
		c.listed.Announce() // the draft stands for the session
	}
}

// unqueueAll puts the queued messages before the draft. Left queued, they would be saved as if they had been sent.
func (cs *Chats) unqueueAll(c *chat) {
	c.mu.Lock()
	queues := c.known.agent.Queues
	c.mu.Unlock()
	var texts []string
	var images llm.Content
	take := func(queue protocol.Delivery, messages []string) {
		for _, message := range messages {
			taken, err := client.Call(c.life, c.client, &protocol.Unqueue{Queue: queue, Message: message})
			if err == nil {
				draft := draftOf(taken.Content)
				texts = append(texts, draft.Text)
				images = append(images, draft.Images...)
			}
		}
	}
	take(protocol.AsSteer, queues.Steering)
	take(protocol.AsFollowUp, queues.FollowUp)
	if texts != nil {
		typed := cs.drafts.All()[c.id]
		cs.drafts.Set(c.id, drafts.Draft{
			Text:   strings.TrimSpace(strings.Join(append(texts, typed.Text), "\n\n")),
			Images: slices.Concat(images, typed.Images),
		})
	}
}
