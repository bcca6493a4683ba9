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

// capOf is the depth down to which a run and its descendants may delegate. It needs mu.
func (f *fleet) capOf(r *run) int {
	switch {
	case r == nil:
		return maxDelegationDepth.Get(f.root.host)
	case r.granted != nil:
		return *r.granted
	}
	return *lowest(new(f.capOf(r.parent)), r.Cap)
}

func (m *member) overCap() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.self != nil && m.self.Depth > m.capOf(m.self)
}

func (m *member) mayDelegate() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.self == nil || m.self.Depth <= m.capOf(m.self) || m.self.excepted
}

// useDepth spends the exception, if the agent needs one. It needs mu.
func (m *member) useDepth() error {
	if m.self == nil || m.self.Depth <= m.capOf(m.self) {
		return nil
	}
	if !m.self.excepted {
		return errors.New("you are past the cap on the depth of delegation. Do the work yourself")
	}
	m.self.excepted = false
	return nil
}

type grantRequest struct {
	Cap    int    `json:"cap" alias:"depth,maxDelegationDepth" jsonschema:"The deepest level that may delegate; yours is 1"`
	Reason string `json:"reason"`
}

func (m *member) grantTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool:   llm.Tool{Name: grantName, Description: "Ask the user to change how deep you and your subagents may delegate."},
		Effect: tool.Reads, Usable: func() bool { return m.self.Depth == 1 && m.host.Info().Attended },
	}, func(ctx context.Context, _ tool.Call, args grantRequest) (tool.Result, error) {
		if ceiling := depthGrantCeiling.Get(m.root.host); args.Cap < 0 || args.Cap > ceiling {
			return tool.Result{}, fmt.Errorf("cap must be from 0 to %d", ceiling)
		}
		m.mu.Lock()
		question := i18n.New("Let it and its subagents delegate down to depth {wanted}, in place of {cap}?",
			args.Cap, m.capOf(m.self))
		m.mu.Unlock()
		return m.request(ctx, question, args.Reason, fmt.Sprintf("Granted: the cap is now %d.", args.Cap), func() { m.self.granted = &args.Cap })
	})
}

type exceptionRequest struct {
	Reason string `json:"reason" jsonschema:"What you would delegate, and why"`
}

func (m *member) exceptionTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool:   llm.Tool{Name: exceptionName, Description: "You are too deep to delegate. Ask the user to let you call " + delegateName + " once."},
		Effect: tool.Reads, Usable: func() bool { return m.overCap() && m.host.Info().Attended },
	}, func(ctx context.Context, _ tool.Call, args exceptionRequest) (tool.Result, error) {
		question := i18n.New("Let it delegate once from depth {depth}, which is past its cap?", m.self.Depth)
		return m.request(ctx, question, args.Reason, "Granted: you may call "+delegateName+" once.", func() { m.self.excepted = true })
	})
}

// request calls grant under mu if the person agrees.
func (m *member) request(ctx context.Context, question i18n.Message, reason, granted string,
	grant func(),
) (tool.Result, error) {
	agreed, err := confirm(ctx, m.host, question, i18n.Verbatim(reason))
	if err != nil {
		return tool.Result{}, fmt.Errorf("not granted: %w", err)
	}
	if !agreed {
		return tool.Text("The user did not grant it."), nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	grant()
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
