package permission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	allowOnce    = "Allow once"
	allowSession = "Allow for this session"
	refuse       = "Refuse"

	noDetour = " Do not try another way to the same end"
)

var errPlanning = errors.New("not run: plan mode is on, so no file may change. Put the change in your plan")

// request is a call as the person is shown it, with the reasons to ask.
type request struct {
	// subject names what text is, as in "This command".
	subject  i18n.Message
	text     string
	concerns []concern
	// outside says that the command, once it is allowed, runs outside the sandbox.
	outside bool
}

func (g *gate) vet(ctx context.Context, call tool.Call) error {
	r, err := g.decide(ctx, call)
	if err == nil && r.outside {
		g.released.Store(r.text, true)
	} else {
		g.released.Delete(r.text) // a later guard may have refused the call that was let out
	}
	return err
}

// decide returns the call as it was judged, and the refusal if there is one.
func (g *gate) decide(ctx context.Context, call tool.Call) (request, error) {
	if r, err := g.judge(g.policy.now(), call); err != nil || len(r.concerns) == 0 {
		return r, err
	}
	select {
	case g.policy.turn <- struct{}{}:
		defer func() { <-g.policy.turn }()
	case <-ctx.Done():
		return request{}, ctx.Err()
	}
	for {
		now := g.policy.now()
		r, err := g.judge(now, call)
		if err != nil || len(r.concerns) == 0 {
			return r, err
		}
		// A change of mode withdraws the question, which may no longer be the right one.
		asking, withdraw := context.WithCancel(ctx)
		stop := context.AfterFunc(now.holds, withdraw)
		answers, err := g.host.Ask(asking, r.form(now.planning))
		stop()
		withdraw()
		switch {
		case errors.Is(err, context.Canceled) && now.holds.Err() != nil && ctx.Err() == nil:
		case err != nil:
			return r, r.unanswered(now, err)
		default:
			return r, g.apply(now, r, answers[0])
		}
	}
}

// judge returns what is to be asked about a call, or refuses it outright.
func (g *gate) judge(now policyState, call tool.Call) (r request, err error) {
	if call.Effect != tool.Mutates || call.Name == planTool || now.mode() == Full && !now.planning {
		return r, nil
	}
	where := g.places(now)
	switch {
	case call.Name == "bash":
		var args struct {
			Command string `json:"command"`
		}
		if err := jsonx.Unmarshal(call.Args, &args); err != nil {
			return r, err
		}
		r = request{subject: i18n.New("This command"), text: args.Command}
		if call.Watched && now.confines() {
			r.concerns, r.outside = now.judgeConfined(args.Command, where)
			return r, nil
		}
		where.sandbox = nil // Pi runs it
		r.concerns = now.judgeLine(args.Command, where)
	case now.planning && call.Writes != nil:
		return r, errPlanning
	case now.planning:
		args := call.Args.Clone()
		_ = args.Indent() // Prepare has checked them.
		r = request{subject: i18n.New("This tool"), text: call.Name + " " + string(args), concerns: []concern{{
			reason: i18n.New(mayChange), span: script.Span{End: len(call.Name)},
		}}}
	default:
		r = judgeFiles(call, where)
	}
	if !now.planning {
		r.concerns = now.ungranted(r.concerns, where)
	}
	return r, nil
}

func (g *gate) places(now policyState) *places {
	info := g.host.Info()
	where := newPlaces(g.host.Shell("").Env, info.AgentDir, cmp.Or(info.Copy, now.root.Info().WorkDir), info.WorkDir)
	if now.confines() {
		where.sandbox = sync.OnceValue(func() *sandbox.Policy { return now.sandboxPolicy(where) })
	}
	return where
}

func (g *gate) apply(asked policyState, r request, answer protocol.Answer) error {
	switch choice := answer.Chosen[0]; choice {
	case refuse:
		if reason := strings.TrimSpace(answer.Written[refuse]); reason != "" {
			return errors.New("not run: the user refused it, and says: " + reason)
		}
		return errors.New("not run: the user refused it." + noDetour)
	case allowSession:
		if scopes, err := parseScopes(answer.Written[choice]); err != nil {
			asked.root.Notify(protocol.SeverityWarning, "Allowed only this once: "+err.Error())
		} else {
			for i := range scopes {
				scopes[i].leaves = scopes[i].command != nil && r.grantLeaves()
			}
			g.policy.change(func(s *policyState) { s.grants = append(s.grants, scopes...) })
		}
	}
	return nil
}

func (r request) unanswered(now policyState, cause error) error {
	if !errors.Is(cause, plugin.ErrNobody) {
		return fmt.Errorf("not run: it needs the user's approval, and %w.%s. Ask them how to go on", cause, noDetour)
	}
	remedy := "--permission full allows it"
	if now.planning {
		remedy = "--permission ask leaves plan mode"
	}
	why := strings.ToLower(r.subject.Text) + " " + r.reasons().Text + ", and nobody is there to approve it"
	now.root.Notify(protocol.SeverityWarning, fmt.Sprintf("refused %.80q: %s; %s", r.text, why, remedy))
	return fmt.Errorf("not run: %s.%s. Go on without it, or tell the user that %s", why, noDetour, remedy)
}
