package chats

import (
	"context"

	"archimedes/client"
	"archimedes/internal/agent/resources"
	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/i18n"
	"archimedes/llm"
	"archimedes/protocol"
)

var errMoved = i18n.NewError("the conversation has changed meanwhile")

// RowRef names a row of a chat.
type RowRef struct {
	Ref
	Epoch int `json:"epoch"`
	Index int `json:"index"`
}

// EntryRef names an entry of a chat's session.
type EntryRef struct {
	Ref
	EntryID string `json:"entryId"`
}

// Moved is the outcome of a move in the tree. Draft is the prompt that it took back, if any.
type Moved struct {
	Cancelled bool         `json:"cancelled"`
	Draft     drafts.Draft `json:"draft"`
}

// promptAt returns the user's message that a row shows or answers, and the leaf.
func (c *chat) promptAt(ctx context.Context, ref RowRef) (prompt, leaf *session.Entry, err error) {
	branch, err := client.Call(ctx, c.client, &protocol.GetBranch{})
	if err != nil {
		return nil, nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	prompt = c.known.transcript.PromptAt(ref.Index, branch.Entries)
	if prompt == nil || ref.Epoch != c.known.transcript.Epoch() {
		return nil, nil, errMoved
	}
	return prompt, branch.Entries[len(branch.Entries)-1], nil
}

// navigate may wait for the person, whom a plugin asks about files. It goes on without the page.
func (c *chat) navigate(entryID string) (cancelled bool, err error) {
	c.used.Store(true)
	switched, err := client.Call(c.life, c.client, &protocol.NavigateTree{EntryID: entryID, Mark: true})
	return err != nil || switched.Cancelled, err
}

// revert goes back to just before a prompt.
func (c *chat) revert(ctx context.Context, ref RowRef) (Moved, error) {
	prompt, _, err := c.promptAt(ctx, ref)
	if err != nil {
		return Moved{}, err
	}
	cancelled, err := c.navigate(prompt.ID)
	return Moved{Cancelled: cancelled, Draft: draftOf(prompt.Message.Content)}, err
}

// Retry names the prompt to send again, and perhaps another text for it.
type Retry struct {
	RowRef
	Text *string `json:"text,omitzero"`
}

// retry sends a prompt again, on a new branch.
func (c *chat) retry(ctx context.Context, p Retry) (cancelled bool, err error) {
	prompt, leaf, err := c.promptAt(ctx, p.RowRef)
	if err != nil {
		return false, err
	}
	if cancelled, err := c.navigate(prompt.ID); cancelled {
		return true, err
	}
	again := draftOf(prompt.Message.Content)
	if p.Text != nil {
		again.Text = *p.Text
	}
	_, err = c.do(c.life, &protocol.Prompt{Message: again.Text, Images: again.Images})
	if err != nil {
		_, _ = c.navigate(leaf.ID) // or the prompt would be out of sight
	}
	return false, err
}

func draftOf(content llm.Content) drafts.Draft {
	return drafts.Draft{Text: resources.AsTyped(content.Text()), Images: content.Of(llm.BlockImage)}
}

// fork copies a session up to just before a prompt, which becomes the copy's draft. The original goes on running.
func (cs *Chats) fork(ctx context.Context, c *chat, ref RowRef) (id string, err error) {
	prompt, _, err := c.promptAt(ctx, ref)
	if err != nil {
		return "", err
	}
	id, err = cs.copy(c.id, func(source *session.Session) (*session.Entry, error) {
		stored, err := source.Entry(prompt.ID)
		if err != nil {
			return nil, err
		}
		return stored.Parent(), nil
	})
	if err != nil {
		return "", err
	}
	cs.drafts.SetChoice(id, choiceOf(c.state()))
	cs.drafts.Set(id, draftOf(prompt.Message.Content))
	return id, nil
}

// clone copies a session's branch, also if another process has it open.
func (cs *Chats) clone(ctx context.Context, id string) (string, error) {
	return cs.copy(id, func(source *session.Session) (*session.Entry, error) {
		c := cs.running(id)
		if c == nil {
			return source.Leaf(), nil
		}
		branch, err := client.Call(ctx, c.client, &protocol.GetBranch{})
		if err != nil || branch.LeafID == nil {
			return nil, err
		}
		return source.Entry(*branch.LeafID)
	})
}

func (cs *Chats) copy(id string, leafOf func(*session.Session) (*session.Entry, error)) (string, error) {
	file, stored := cs.stored(id)
	if !stored {
		return "", i18n.NewError("there is nothing to copy: the session has no message yet")
	}
	source, err := session.Read(file.Path)
	if err != nil {
		return "", err
	}
	leaf, err := leafOf(source)
	if err != nil {
		return "", err
	}
	copied, err := source.Fork(cs.spec(file.Path), leaf)
	if err != nil {
		return "", err
	}
	defer cs.listed.Announce()
	return copied.Header().ID, copied.Close()
}
