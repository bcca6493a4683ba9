package permission

import (
	"context"
	"errors"
	"slices"

	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
	"archimedes/tool"
)

// advised is judge, with the say of the user's hooks.
func (g *gate) advised(now policyState, call tool.Call, advice plugin.Advice) (request, error) {
	r, err := g.judge(now, call)
	if err != nil || call.Name == planTool {
		return r, err
	}
	switch advice.Verdict {
	case plugin.Deny:
		r.why = i18n.New("Denied by a hook.")
		return r, errors.New(advice.Reason)
	case plugin.Confirm:
		reason := i18n.New("needs your approval, says a hook")
		if advice.Reason != "" {
			reason = i18n.New("needs your approval, says a hook ({reason})", advice.Reason)
		}
		r.concerns = append(r.concerns, concern{reason: reason, firm: true})
		r.hooked = true
	case plugin.Allow:
		isFirm := func(c concern) bool { return c.firm }
		staysInside := !r.outside && r.steps == nil
		if len(r.concerns) > 0 && !now.planning && staysInside && !slices.ContainsFunc(r.concerns, isFirm) {
			r.concerns, r.why = nil, i18n.New("Allowed by a hook.")
		}
	case plugin.Abstain:
	}
	return r, nil
}

// consult judges a call by what the hooks say before it and, if that leaves a question, in place of the person.
func (g *gate) consult(ctx context.Context, call tool.Call) (request, plugin.Advice, error) {
	about, bus := plugin.AgentCall{Agent: g.host.Info().Agent, Call: call}, g.host.Bus()
	advice := plugin.CallAdvice.Ask(ctx, bus, about)
	r, err := g.advised(g.rules(), call, advice)
	if err != nil || len(r.concerns) == 0 {
		return r, advice, err
	}
	if answer := plugin.Approval.Ask(ctx, bus, about); answer.Verdict > advice.Verdict {
		advice = answer
		r, err = g.advised(g.rules(), call, advice)
	}
	return r, advice, err
}
