package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/client"
	"archimedes/internal/front/slash"
	"archimedes/llm"
	"archimedes/protocol"
)

// These commands are served here.
const compactCommand, helpCommand = "compact", "help"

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
	c.locked(func() {
		c.endTurn = end
		c.feed.midText = false
		c.cards.beginTurn()
	})

	reply, err := c.run(ctx, prompt)
	cancelled := ctx.Err() != nil
	if cancelled {
		c.stop()
	}
	c.locked(c.reportUsage)
	switch {
	case cancelled:
		return sdk.StopReasonCancelled, nil
	case reply == nil:
	case reply.StopReason == llm.StopError && reply.Fault == llm.Refused:
		c.note(reply.ErrorMessage)
		return sdk.StopReasonRefusal, nil
	case reply.StopReason == llm.StopAborted:
		return sdk.StopReasonCancelled, nil
	case reply.StopReason == llm.StopLength:
		return sdk.StopReasonMaxTokens, nil
	}
	if err != nil {
		return "", err
	}
	return sdk.StopReasonEndTurn, nil
}

// run returns when the agent is idle, with the model's last reply if it was asked.
func (c *chat) run(ctx context.Context, prompt *protocol.Prompt) (*llm.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch name, instructions := protocol.SplitCommand(prompt.Message); name {
	case helpCommand:
		list, err := client.Call(ctx, c.client, &protocol.GetCommands{})
		if err != nil {
			return nil, err
		}
		if _, taken := slash.Find(name, list.Commands); !taken {
			c.note(helpText(list.Commands))
			return nil, nil
		}
	case compactCommand:
		if _, err := client.Call(ctx, c.client, &protocol.Compact{CustomInstructions: instructions}); err != nil {
			return nil, err
		}
		return nil, c.client.Wait(ctx)
	}
	if err := slash.Ask(ctx, c.client, prompt.Message, compactCommand, helpCommand); err != nil {
		return nil, err
	}
	return c.client.Prompt(ctx, prompt)
}

func (c *chat) cancelTurn() { c.locked(func() { c.endTurn() }) }

// stop ends the run first, so that the model does not go on from a dismissed question.
func (c *chat) stop() {
	_, _ = client.Call(context.Background(), c.client, &protocol.Stop{}) // it fails only once the engine has closed
	c.locked(c.withdrawForms)                                            // a command's form outlasts the run
}

// reportUsage needs mu.
func (c *chat) reportUsage() {
	stats := c.status.Stats
	if usage := stats.ContextUsage; usage != nil && usage.Tokens != nil {
		c.feed.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{
			Used: int64(*usage.Tokens), Size: int64(usage.ContextWindow),
			Cost: &sdk.Cost{Amount: stats.Cost, Currency: "USD"},
		}})
	}
}
