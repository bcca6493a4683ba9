package subagent

import (
	"context"
	"errors"
	"fmt"

	"archimedes/internal/sys/i18n"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	grantName     = "request_depth_grant"
	exceptionName = "request_depth_exception"
)

var errTooDeep = errors.New("you are past the cap on the depth of delegation. Do the work yourself")

// depthLimit says whether an agent may delegate, and lets it ask the person for more.
type depthLimit struct{ *caller }

// capOf is the depth down to which a run and its descendants may delegate. It needs the registry's mu.
func (l depthLimit) capOf(r *run) int {
	switch {
	case r == nil:
		return maxDelegationDepth.Get(l.fleet.root)
	case r.granted != nil:
		return *r.granted
	}
	return *lowest(new(l.capOf(r.parent)), r.Cap)
}

// exceeded needs the registry's mu.
func (l depthLimit) exceeded() bool { return l.self != nil && l.self.Depth > l.capOf(l.self) }

func (l depthLimit) mayDelegate() (may bool) {
	l.fleet.runs.locked(func() { may = !l.exceeded() || l.self.excepted })
	return may
}

func (l depthLimit) mayAskException() (may bool) {
	l.fleet.runs.locked(func() { may = l.exceeded() })
	return may && l.host.Info().Attended
}

// use spends the exception, if the agent needs one. It needs the registry's mu.
func (l depthLimit) use() error {
	if !l.exceeded() {
		return nil
	}
	if !l.self.excepted {
		return errTooDeep
	}
	l.self.excepted = false
	return nil
}

type grantRequest struct {
	Cap    int    `json:"cap" alias:"depth,maxDelegationDepth" jsonschema:"The deepest level that may delegate; yours is 1"`
	Reason string `json:"reason"`
}

func (l depthLimit) grantTool() tool.Tool {
	const description = "Ask the user to change how deep you and your subagents may delegate."
	return tool.Define(tool.Tool{
		Tool:   llm.Tool{Name: grantName, Description: description},
		Effect: tool.Reads, Usable: func() bool { return l.self.Depth == 1 && l.host.Info().Attended },
	}, func(ctx context.Context, _ tool.Call, args grantRequest) (tool.Result, error) {
		if ceiling := depthGrantCeiling.Get(l.fleet.root); args.Cap < 0 || args.Cap > ceiling {
			return tool.Result{}, fmt.Errorf("cap must be from 0 to %d", ceiling)
		}
		var now int
		l.fleet.runs.locked(func() { now = l.capOf(l.self) })
		question := i18n.New("Let it and its subagents delegate down to depth {wanted}, in place of {cap}?",
			args.Cap, now)
		granted := fmt.Sprintf("Granted: the cap is now %d.", args.Cap)
		return l.request(ctx, question, args.Reason, granted, func() { l.self.granted = &args.Cap })
	})
}

type exceptionRequest struct {
	Reason string `json:"reason" jsonschema:"What you would delegate, and why"`
}

func (l depthLimit) exceptionTool() tool.Tool {
	const description = "You are too deep to delegate. Ask the user to let you call " + delegateName + " once."
	return tool.Define(tool.Tool{
		Tool: llm.Tool{Name: exceptionName, Description: description}, Effect: tool.Reads, Usable: l.mayAskException,
	}, func(ctx context.Context, _ tool.Call, args exceptionRequest) (tool.Result, error) {
		question := i18n.New("Let it delegate once from depth {depth}, which is past its cap?", l.self.Depth)
		const granted = "Granted: you may call " + delegateName + " once."
		return l.request(ctx, question, args.Reason, granted, func() { l.self.excepted = true })
	})
}

// request calls grant under the registry's mu if the person agrees.
func (l depthLimit) request(
	ctx context.Context, question i18n.Message, reason, granted string, grant func(),
) (tool.Result, error) {
	agreed, err := confirm(ctx, l.host, question, i18n.Verbatim(reason))
	if err != nil {
		return tool.Result{}, fmt.Errorf("not granted: %w", err)
	}
	if !agreed {
		return tool.Text("The user did not grant it."), nil
	}
	l.fleet.runs.locked(grant)
	return tool.Text(granted), nil
}

// confirm takes a dismissal for no.
func confirm(ctx context.Context, host plugin.Host, question, detail i18n.Message) (bool, error) {
	answers, err := host.Ask(ctx, protocol.Form{
		Title: "Fleet", Messages: []i18n.Message{question, detail},
		Questions: []protocol.Question{{Kind: protocol.Confirm, Title: question.Text, Detail: detail.Text}},
	})
	if errors.Is(err, plugin.ErrDismissed) {
		return false, nil
	}
	return err == nil && answers[0].Confirmed, err
}
