package chats

import (
	"context"
	"strings"

	"archimedes/client"
	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/store/session"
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
		draft := message.Before(cs.drafts.All()[c.id].Draft)
		cs.drafts.Set(c.id, draft)
		c.shareDraft("", draft)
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
