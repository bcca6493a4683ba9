package host

import (
	"context"
	"fmt"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// conversation implements plugin.Conversation. Storing and sending last as long as the session, for jobs.
type conversation struct{ scope }

func (c conversation) Info() plugin.Info {
	s, choice := c.Journal.Session, c.Models.Current()
	return plugin.Info{
		Agent: c.Name, Depth: c.Depth, Remote: c.Remote, Running: c.Running(), ForeignShell: c.ForeignShell(),
		Attended: c.Broker.Attended(), Masks: c.Broker.Masks(),
		WorkDir: c.Workspace.Dir, Copy: c.Copy, AgentDir: c.Workspace.AgentDir, Trusted: c.Workspace.Trusted,
		Distrusted: c.Workspace.Distrusted || c.Workspace.NeedsTrust,
		SessionID:  s.Header().ID, SessionName: s.Name(), SessionFile: s.Path(),
		Model: choice.Model, Thinking: choice.Thinking,
	}
}

func (c conversation) Branch() []*session.Entry { return c.Journal.Branch().Entries }

func (c conversation) BranchTo(entryID string) []*session.Entry {
	leaf, _ := c.Journal.Session.Entry(entryID) // an unknown entry has no branch
	return session.Branch(leaf)
}

func (c conversation) Store(customType string, data jsonx.Value) error {
	if c.Jobs.Context().Err() != nil {
		return plugin.ErrGone
	}
	return c.Journal.AppendCustom(c.Tasks.Context(), customType, data)
}

func (c conversation) SuggestName(name string) error {
	if c.Tasks.Context().Err() != nil {
		return plugin.ErrGone
	}
	return c.Journal.SuggestName(name)
}

func (c conversation) Send(message *llm.Message, delivery protocol.Delivery) error {
	if message.Role != llm.RoleUser && message.Role != llm.RoleCustom {
		return fmt.Errorf("a plugin cannot send a message as %s", message.Role)
	}
	if err := c.Models.Ready(); err != nil {
		return err
	}
	if c.Agent.Send(c.Jobs.Context(), message, delivery) != nil {
		return plugin.ErrGone
	}
	return nil
}

func (c conversation) Record(message *llm.Message) error {
	switch {
	case message.Role != llm.RoleCustom:
		return fmt.Errorf("a plugin cannot record a message as %s", message.Role)
	case c.Jobs.Context().Err() != nil:
		return plugin.ErrGone
	}
	c.Agent.Record(message)
	return nil
}

func (c conversation) Do(ctx context.Context, command protocol.Record) (any, error) {
	return c.Agent.Do(ctx, command)
}

func (c conversation) Serves(command protocol.Record) bool { return c.Agent.Serves(command) }
