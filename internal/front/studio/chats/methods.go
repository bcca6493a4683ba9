package chats

import (
	"context"
	"fmt"

	"archimedes/internal/front/studio/transcript"
	"archimedes/internal/store/config"
	"archimedes/internal/store/prompts"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term/complete"
	"archimedes/llm"
	"archimedes/protocol"
)

const maxRowsAtOnce = 200

// Ref names a chat by its session's id.
type Ref struct {
	Chat string `json:"chat"`
}

func (r Ref) chatID() string { return r.Chat }

// PageRef is a Ref from a page that has named itself, so that it is not told of its own edits.
type PageRef struct {
	Ref
	Page string `json:"page"`
}

// Register adds the methods chats.* and sessions.*.
func (cs *Chats) Register(t calls.Table) {
	calls.Stream(t, "chats.watch", func(ctx context.Context, ref PageRef, send func(Update) error) error {
		c, leave, err := cs.acquire(ref.Chat)
		if err != nil {
			return err
		}
		defer leave()
		return c.watch(ctx, ref.Page, cs.history().Read(), send)
	})
	calls.Stream(t, "chats.watchRun", func(ctx context.Context, ref RunRef, send func(transcript.Patch) error) error {
		c, leave, err := cs.acquire(ref.Chat)
		if err != nil {
			return err
		}
		defer leave()
		return forPage(c.watchRun(ctx, ref.Run, send))
	})
	handle(cs, t, "chats.send", cs.sendCommand)
	handle(cs, t, "chats.checkCommand", checkCommand)
	handle(cs, t, "chats.answer", answer)
	handle(cs, t, "chats.rows", rows)
	handle(cs, t, "chats.images", images)
	handle(cs, t, "chats.trust", cs.trust)
	handle(cs, t, "chats.stop", cs.stop)
	calls.DoInOrder(t, "chats.draft", cs.editDraft)
	calls.DoInOrder(t, "chats.insert", cs.insert)
	calls.Handle(t, "chats.files", cs.completeFile)

	handle(cs, t, "chats.revert", func(ctx context.Context, c *chat, ref RowRef) (Moved, error) {
		return c.revert(ctx, ref)
	})
	handle(cs, t, "chats.retry", func(ctx context.Context, c *chat, p Retry) (Moved, error) {
		cancelled, err := c.retry(ctx, p)
		return Moved{Cancelled: cancelled}, err
	})
	handle(cs, t, "chats.fork", func(ctx context.Context, c *chat, ref RowRef) (Ref, error) {
		id, err := cs.fork(ctx, c, ref)
		return Ref{id}, err
	})
	handle(cs, t, "chats.navigate", func(_ context.Context, c *chat, p EntryRef) (Moved, error) {
		cancelled, err := c.navigate(p.EntryID)
		return Moved{Cancelled: cancelled}, err
	})

	calls.Stream(t, "sessions.watch", cs.watchList)
	calls.Do(t, "sessions.close", func(_ context.Context, ref Ref) error { return cs.close(ref.Chat) })
	calls.Do(t, "sessions.release", func(_ context.Context, ref Ref) error { return cs.release(ref.Chat) })
	calls.Do(t, "sessions.delete", func(_ context.Context, ref Ref) error {
		if err := session.CheckID(ref.Chat); err != nil {
			return err
		}
		return cs.remove(ref.Chat)
	})
	calls.Do(t, "sessions.rename", func(ctx context.Context, p Naming) error { return cs.rename(ctx, p.Chat, p.Name) })
	calls.Handle(t, "sessions.clone", func(ctx context.Context, ref Ref) (Ref, error) {
		id, err := cs.clone(ctx, ref.Chat)
		return Ref{id}, forPage(err)
	})
}

// handle adds a method of a chat that is open.
func handle[P interface{ chatID() string }, R any](
	cs *Chats, t calls.Table, name string, run func(context.Context, *chat, P) (R, error),
) {
	calls.Handle(t, name, func(ctx context.Context, params P) (none R, _ error) {
		c := cs.running(params.chatID())
		if c == nil {
			return none, errClosed
		}
		result, err := run(ctx, c, params)
		return result, forPage(err)
	})
}

// Naming gives a session a name.
type Naming struct {
	Ref
	Name string `json:"name"`
}

// Command is one of the protocol's, as on the wire.
type Command struct {
	Ref
	Command jsonx.Value `json:"command"`
}

func (cs *Chats) history() prompts.History { return prompts.In(cs.home.AgentDir, cs.home.WorkDir) }

func (cs *Chats) sendCommand(ctx context.Context, c *chat, p Command) (any, error) {
	_, command := protocol.ParseCommand(p.Command)
	if prompt, ok := command.(*protocol.Prompt); ok {
		// The session has the prompt too, so a failure here loses nothing.
		defer func() { _ = cs.history().Add(c.life, prompt.Message, cs.home.Models.Secrets()) }()
	}
	return c.do(ctx, command)
}

// Answer answers the open form.
type Answer struct {
	Ref
	Form    string           `json:"form"`
	Answers protocol.Answers `json:"answers"`
}

func answer(_ context.Context, c *chat, p Answer) (calls.None, error) {
	c.client.Answer(p.Form, p.Answers)
	return calls.None{}, nil
}

// Span is some rows from one on.
type Span struct {
	RowRef
	Count int `json:"count"`
}

// rows has none for a page that has yet to hear of another branch.
func rows(_ context.Context, c *chat, p Span) ([]transcript.Row, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.Epoch != c.known.transcript.Epoch() {
		return nil, nil
	}
	return c.known.transcript.Rows(p.Index, p.Index+min(p.Count, maxRowsAtOnce)), nil
}

func images(_ context.Context, c *chat, ref RowRef) (llm.Content, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ref.Epoch != c.known.transcript.Epoch() {
		return nil, nil
	}
	return c.known.transcript.Images(ref.Index), nil
}

// Trust decides about the workspace: for one chat, or also in trust.json.
type Trust struct {
	Ref
	Trusted  bool `json:"trusted"`
	Remember bool `json:"remember"`
}

func (cs *Chats) trust(ctx context.Context, c *chat, p Trust) (none calls.None, err error) {
	if _, err := c.do(ctx, &protocol.SetTrust{Trusted: p.Trusted}); err != nil || !p.Remember {
		return none, err
	}
	if err := config.SaveTrust(ctx, cs.home.AgentDir, cs.home.WorkDir, cs.home.WorkDir, p.Trusted); err != nil {
		return none, fmt.Errorf("the decision holds only for this session: %w", err)
	}
	for _, other := range cs.all() {
		if other != c {
			other.outdate()
		}
	}
	return none, nil
}

// Typed is the line of a draft up to the caret.
type Typed struct {
	Before string `json:"before"`
}

// Completions each take the place of Word, with which what was typed ends.
type Completions struct {
	Word  string       `json:"word"`
	Items []Completion `json:"items"`
}

// Completion is a file or a directory.
type Completion struct {
	Name   string `json:"name"`
	Dir    string `json:"dir"`
	Insert string `json:"insert"`
}

func (cs *Chats) completeFile(ctx context.Context, p Typed) (found Completions, _ error) {
	if !complete.WantsFiles(p.Before) {
		return found, nil
	}
	offer := cs.files.Complete(ctx, p.Before)
	found.Word = p.Before[len(p.Before)-offer.Replace:]
	for _, item := range offer.Items {
		found.Items = append(found.Items, Completion{item.Label, item.Detail, item.Insert})
	}
	return found, nil
}
