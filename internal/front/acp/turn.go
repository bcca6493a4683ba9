package acp

import (
	"cmp"
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/front/slash"
	"archimedes/llm"
	"archimedes/protocol"
)

const compactCommand = "compact"

// Prompt relies on the SDK to end ctx at a session/cancel, and at a newer prompt for the session.
func (a *agent) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	c, err := a.chat(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	prompt, err := promptOf(request.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, refusal(codeInvalid, err.Error())
	}
	reason, err := c.takeTurn(ctx, prompt)
	return sdk.PromptResponse{StopReason: reason}, a.reported(err)
}

// Cancel also stops a run that no prompt started, such as one that a finished job woke.
func (a *agent) Cancel(_ context.Context, notice sdk.CancelNotification) error {
	c, err := a.chat(notice.SessionId)
	if err == nil {
		c.stop()
	}
	return err
}

func (c *chat) takeTurn(ctx context.Context, prompt *protocol.Prompt) (sdk.StopReason, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	c.release()
	ctx, end := context.WithCancel(ctx)
	defer end()
	c.mu.Lock()
	c.endTurn, c.lastReply, c.midText = end, nil, false
	c.mu.Unlock()

	err := ctx.Err()
	if err == nil {
		err = c.run(ctx, prompt)
	}
	cancelled := ctx.Err() != nil
	if cancelled {
		c.stop()
	}
	c.reportUsage()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch reply := c.lastReply; {
	case cancelled:
		return sdk.StopReasonCancelled, nil
	case err != nil:
		return "", err
	case reply == nil:
	case reply.StopReason == llm.StopError && reply.Fault == llm.Refused:
		c.aside(reply.ErrorMessage)
		return sdk.StopReasonRefusal, nil
	case reply.StopReason == llm.StopError:
		return "", &llm.Error{Fault: reply.Fault, Message: reply.ErrorMessage}
	case reply.StopReason == llm.StopAborted:
		return sdk.StopReasonCancelled, nil
	case reply.StopReason == llm.StopLength:
		return sdk.StopReasonMaxTokens, nil
	}
	return sdk.StopReasonEndTurn, nil
}

// run returns when the agent is idle. It asks, because a command too may start a run.
func (c *chat) run(ctx context.Context, prompt *protocol.Prompt) error {
	var command protocol.Record = prompt
	if name, instructions := protocol.SplitCommand(prompt.Message); name == compactCommand {
		command = &protocol.Compact{CustomInstructions: instructions}
	} else if slash.Meant(prompt.Message) {
		list, err := fetch[protocol.SlashCommands](ctx, c, new(protocol.GetCommands))
		if err = cmp.Or(err, slash.Check(prompt.Message, list.Commands, compactCommand)); err != nil {
			return err
		}
	}
	if _, err := c.ask(ctx, command); err != nil {
		return err
	}
	for {
		if state, err := fetch[protocol.State](ctx, c, new(protocol.GetState)); err != nil || !state.IsStreaming {
			return err
		}
		select {
		case <-c.settled:
		case <-ctx.Done():
			return ctx.Err()
		case <-c.life.Done():
			return errClosed
		}
	}
}

func (c *chat) cancelTurn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endTurn()
}

// stop ends the run first, so that the model does not go on from a dismissed question.
func (c *chat) stop() {
	// These fail only once the engine has closed.
	_, _ = c.ask(c.life, new(protocol.Abort))
	_, _ = c.ask(c.life, new(protocol.ClearQueue))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, withdraw := range c.forms {
		withdraw() // a command's form outlasts the run
	}
}

func (c *chat) reportUsage() {
	stats, err := fetch[protocol.Stats](c.life, c, new(protocol.GetSessionStats))
	if usage := stats.ContextUsage; err == nil && usage != nil && usage.Tokens != nil {
		c.tell(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{
			Used: int64(*usage.Tokens), Size: int64(usage.ContextWindow), Cost: &sdk.Cost{Amount: stats.Cost, Currency: "USD"},
		}})
	}
}
