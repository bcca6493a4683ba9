package worker

import (
	"context"
	"errors"
	"slices"
	"sync"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/worker/wire"
	"archimedes/llm"
	"archimedes/tool"
)

// Run is a shell.Command's Elsewhere. The command's secrets stay here, and are masked as its output arrives.
func (s *Session) Run(ctx context.Context, command shell.Command, policy *sandbox.Policy) (shell.Result, error) {
	defer s.noteChange()
	order := wire.Command{
		Script: command.Script, Timeout: int64(command.Timeout), Terms: s.task.Terms(ctx), Confined: policy != nil,
		Chunks: command.OnOutput != nil, Progress: command.OnProgress != nil,
	}
	if policy != nil {
		order.Outside = policy.Outside
	}
	ran, err := s.run(ctx, order, command)
	return ran, s.explain(err)
}

func (s *Session) run(ctx context.Context, order wire.Command, to shell.Command) (ran shell.Result, err error) {
	masked := secret.Stream{Set: to.Secrets}
	err = calls.Follow(ctx, s.link.Client, wire.Run, order, func(output wire.Output) error {
		switch {
		case output.Result != nil:
			ran = *output.Result
		case output.Progress != nil && order.Progress:
			to.OnProgress(*output.Progress)
		case order.Chunks:
			to.OnOutput(masked.Next(output.Chunk))
		}
		return nil
	})
	if rest := masked.Rest(); rest != "" {
		to.OnOutput(rest)
	}
	ran.Head, ran.Output = to.Secrets.Mask(ran.Head), to.Secrets.Mask(ran.Output)
	return ran, err
}

// Conversation is one agent's use of a session's tools for files.
type Conversation struct {
	session *Session
	id      int
	context func() []*llm.Message
	images  func() llm.ImageSize

	mu sync.Mutex
	// sent are the messages of which the worker has a part.
	sent []*llm.Message
}

// Converse takes what tools.Workspace does as Context and ImageLimit.
func (s *Session) Converse(context func() []*llm.Message, images func() llm.ImageSize) *Conversation {
	return &Conversation{session: s, id: int(s.conversations.Add(1)), context: context, images: images}
}

// Relay has the worker do what a built-in tool for files would.
func (c *Conversation) Relay(t tool.Tool) tool.Tool {
	use := func(ctx context.Context, args jsonx.Value, preview bool) (tool.Result, error) {
		judged := tool.Call{Args: args}
		t.Annotate(&judged)
		call := wire.ToolCall{
			Name: t.Name, Args: args, Judged: slices.Concat(judged.Writes, judged.Reads), Preview: preview,
			Images: c.images(), Conversation: c.id,
		}
		if t.Effect == tool.Mutates {
			return c.change(ctx, call)
		}
		return c.use(ctx, call)
	}
	relayed := t
	relayed.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) { return use(ctx, call.Args, false) }
	if t.Preview != nil {
		relayed.Preview = func(ctx context.Context, args jsonx.Value) (string, error) {
			result, err := use(ctx, args, true)
			if result.IsError {
				err = errors.New(result.Content.Text())
			}
			return result.Content.Text(), err
		}
	}
	return relayed
}

// change sends what the model has seen of files since the last time, by which the tool knows what it would destroy.
func (c *Conversation) change(ctx context.Context, call wire.ToolCall) (tool.Result, error) {
	defer c.session.noteChange()
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := slices.DeleteFunc(slices.Clone(c.context()), func(m *llm.Message) bool { return aboutFiles(m) == nil })
	for call.Keep < min(len(messages), len(c.sent)) && messages[call.Keep] == c.sent[call.Keep] {
		call.Keep++
	}
	for _, message := range messages[call.Keep:] {
		call.Seen = append(call.Seen, aboutFiles(message))
	}
	result, err := c.use(ctx, call)
	c.sent = messages
	if err != nil {
		c.sent = nil // they may not have arrived
	}
	return result, err
}

// aboutFiles returns the part of a message that is a call of read, edit or write or its result, or else nil.
func aboutFiles(message *llm.Message) *llm.Message {
	concerns := func(name string) bool { return name == "read" || name == "edit" || name == "write" }
	part := &llm.Message{
		Role: message.Role, ToolCallID: message.ToolCallID, ToolName: message.ToolName, IsError: message.IsError,
	}
	for _, block := range message.Content {
		if block.Type == llm.BlockToolCall && concerns(block.Name) ||
			block.Type == llm.BlockText && concerns(message.ToolName) {
			part.Content = append(part.Content, block)
		}
	}
	if part.Content == nil {
		return nil
	}
	return part
}

func (c *Conversation) use(ctx context.Context, call wire.ToolCall) (tool.Result, error) {
	got, err := calls.Call[wire.ToolResult](ctx, c.session.link.Client, wire.Use, call)
	result := tool.Result{Details: got.Details, IsError: got.Failed}
	for _, block := range got.Content {
		if block.Type == llm.BlockText || block.Type == llm.BlockImage {
			result.Content = append(result.Content, block)
		}
	}
	return result, c.session.explain(err)
}
