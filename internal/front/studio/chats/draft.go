package chats

import (
	"context"
	"strings"

	"archimedes/client"
	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// DraftEdit changes the parts of a chat's draft that it has.
type DraftEdit struct {
	PageRef
	Text   *string      `json:"text,omitzero"`
	Images *llm.Content `json:"images,omitzero"`
}

func (cs *Chats) editDraft(_ context.Context, p DraftEdit) error {
	return cs.changeDraft(p.PageRef, func(draft *drafts.Draft) {
		if p.Text != nil {
			draft.Text = *p.Text
		}
		if p.Images != nil {
			draft.Images = *p.Images
		}
	})
}

// Insertion adds text to the end of a chat's draft.
type Insertion struct {
	Ref
	Text string `json:"text"`
}

func (cs *Chats) insert(_ context.Context, p Insertion) error {
	return cs.changeDraft(PageRef{Ref: p.Ref}, func(draft *drafts.Draft) {
		if strings.TrimRight(draft.Text, " \n") == draft.Text && draft.Text != "" {
			draft.Text += " "
		}
		draft.Text += p.Text
	})
}

func (cs *Chats) changeDraft(from PageRef, change func(*drafts.Draft)) error {
	if err := session.CheckID(from.Chat); err != nil {
		return err
	}
	err := cs.drafts.Edit(from.Chat, change)
	if c := cs.running(from.Chat); c != nil {
		c.shareDraft(from.Page)
	}
	return err
}

func (c *chat) shareDraft(from string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pages.shareDraft(from)
	c.changes.Announce()
	if c.known.agent.State.MessageCount == 0 {
		c.listed.Announce() // the draft stands for the session
	}
}

// stop returns the queued messages for the page's composer. If the page has gone meanwhile, they join the draft.
func (cs *Chats) stop(ctx context.Context, c *chat, _ Ref) (drafts.Draft, error) {
	queued, err := client.Call(c.life, c.client, &protocol.Stop{})
	draft := drafts.Of(queued.Messages)
	if ctx.Err() != nil {
		cs.putBack(c, draft)
	}
	return draft, err
}

// unqueueAll puts the queued messages before the draft. Left queued, they would be saved as if they had been sent.
func (cs *Chats) unqueueAll(c *chat) {
	queued, _ := client.Call(c.life, c.client, &protocol.TakeQueue{}) // an engine that is gone has none
	cs.putBack(c, drafts.Of(queued.Messages))
}

func (cs *Chats) putBack(c *chat, message drafts.Draft) {
	if !message.Empty() {
		// A page hears of a failed save with its next edit.
		_ = cs.changeDraft(PageRef{Ref: Ref{c.id}}, func(draft *drafts.Draft) { *draft = message.Before(*draft) })
	}
}

func choiceOf(state protocol.State) drafts.Choice {
	if state.Model == nil {
		return drafts.Choice{}
	}
	return drafts.Choice{Provider: state.Model.Provider, Model: state.Model.ID, Thinking: state.ThinkingLevel}
}

func (c *chat) state() protocol.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known.agent.State
}

// restoreChoice gives a session without messages the model of its draft, if that is still to be had.
func (c *chat) restoreChoice(choice drafts.Choice) {
	if state := c.state(); choice.Model == "" || state.MessageCount > 0 || choice == choiceOf(state) {
		return
	}
	_, err := client.Call(c.life, c.client, &protocol.SetModel{Provider: choice.Provider, ModelID: choice.Model})
	if err == nil {
		_, err = client.Call(c.life, c.client, &protocol.SetThinkingLevel{Level: choice.Thinking})
	}
	if err != nil {
		c.dispatch(nil, func() { c.known.apply(&protocol.Warning{Message: "the draft's model: " + err.Error()}) })
	}
}
