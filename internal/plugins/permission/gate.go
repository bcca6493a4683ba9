package permission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	allowOnce    = "Allow once"
	allowSession = "Allow for this session"
	allowAlways  = "Always allow"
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
	release
	// confined says that it is a command for the sandbox.
	confined bool
	// hooked says that a hook of the user's wants the question, in any mode.
	hooked bool
	// tool is set where the text does not say what is called.
	tool string
	// diff is the change that the call would make, where the person is to see it.
	diff string
	// why explains the verdict, once there is one.
	why i18n.Message
}

func (r request) name() string { return r.tool + " " + r.text }

func (g *gate) vet(ctx context.Context, call tool.Call) error {
	r, err := g.decide(ctx, call)
	if err == nil && call.Name == rootTool {
		g.passedOn.Store(call.ID, r)
	} else {
		g.record(r, err == nil)
	}
	if err == nil && (r.outside || r.steps != nil) {
		g.released.Store(r.text, r.release)
	} else {
		g.released.Delete(r.text) // a later guard may have refused the call that was let out
	}
	return err
}

// decide returns the call as it was judged, and the refusal if there is one.
func (g *gate) decide(ctx context.Context, call tool.Call) (request, error) {
	first, advice, err := g.consult(ctx, call)
	if err != nil || len(first.concerns) == 0 {
		return first, err
	}
	return g.ask(ctx, func(now policyState) (request, error) { return g.advised(now, call, advice) }, call.Preview)
}

// ask waits for its turn, judges again, and puts what is left to the person. preview may be nil.
func (g *gate) ask(
	ctx context.Context, judge func(policyState) (request, error), preview func(context.Context) (string, error),
) (request, error) {
	select {
	case g.policy.turn <- struct{}{}:
		defer func() { <-g.policy.turn }()
	case <-ctx.Done():
		return request{}, ctx.Err()
	}
	for {
		now := g.rules()
		r, err := judge(now)
		if err != nil || len(r.concerns) == 0 {
			return r, err
		}
		if now.mode() == Edits && preview != nil {
			diff, err := preview(ctx)
			if err != nil { // nobody need be asked about a call that would fail
				return request{}, err
			}
			r.diff = g.host.Secrets().Mask(diff)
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
			r.why = i18n.New("Asked because it {reasons}, and not answered.", r.reasons())
			return r, r.unanswered(now, err)
		default:
			r.why = i18n.New("Asked because it {reasons}. Your answer: {answer}.", r.reasons(),
				i18n.New(answers[0].Chosen[0]))
			return r, g.apply(ctx, r, answers[0])
		}
	}
}

// places is for a command, or for a call that may change files.
func (g *gate) places(now policyState) *places {
	where := g.placesIn(g.host.Shell("").Env, now)
	where.scripts = slices.Concat(plugin.TrustedScripts.AskAll(context.Background(), g.host.Bus(), plugin.None{})...)
	return now.confined(where)
}

// confined gives places their sandbox, if one holds.
func (s policyState) confined(where *places) *places {
	if s.confines() {
		where.sandbox = sync.OnceValue(func() *sandbox.Policy { return s.sandboxPolicy(where) })
	}
	return where
}

// placesFor spares a call that only reads the cost of the commands' environment, and of their sandbox.
func (g *gate) placesFor(call tool.Call, now policyState) *places {
	if remote := g.host.Info().Remote; remote != nil && runsOnWorker(call) {
		return now.confined(remotePlaces(remote))
	}
	if call.Effect == tool.Mutates || runsLine(call) {
		return g.places(now)
	}
	return g.placesIn(g.env(), now)
}

func (g *gate) placesIn(env environ.Env, now policyState) *places {
	info := g.host.Info()
	return newPlaces(env, info.AgentDir, cmp.Or(info.Copy, now.root.Info().WorkDir), info.WorkDir)
}

func (g *gate) apply(ctx context.Context, r request, answer protocol.Answer) error {
	switch choice := answer.Chosen[0]; choice {
	case refuse:
		if reason := strings.TrimSpace(answer.Written[refuse]); reason != "" {
			return errors.New("not run: the user refused it, and says: " + reason)
		}
		return errors.New("not run: the user refused it." + noDetour)
	case allowSession, allowAlways:
		source, root := rulefile.Session, g.policy.now().root
		if choice == allowAlways {
			source = rulefile.Project
		}
		if scopes, err := parseScopes(answer.Written[choice]); err != nil {
			root.Notify(protocol.SeverityWarning, "Allowed only this once: "+err.Error())
		} else if err := g.policy.grant(ctx, scopes, r.grantLeaves(), source); err != nil {
			root.Notify(protocol.SeverityWarning, "Allowed only for this session: "+err.Error())
		}
	}
	return nil
}

func (r request) unanswered(now policyState, cause error) error {
	if !errors.Is(cause, plugin.ErrNobody) {
		return fmt.Errorf("not run: it needs the user's approval, and %w.%s. Ask them how to go on", cause, noDetour)
	}
	remedy := "--permission full allows it"
	switch {
	case now.saved.broken != nil:
		remedy = "the file of rules must be mended"
	case r.hooked:
		remedy = "the hook would have to allow it"
	case now.planning:
		remedy = "--permission ask leaves plan mode"
	}
	why := strings.ToLower(r.subject.Text) + " " + r.reasons().Text + ", and nobody is there to approve it"
	now.root.Notify(protocol.SeverityWarning, fmt.Sprintf("refused %.80q: %s; %s", r.text, why, remedy))
	return fmt.Errorf("not run: %s.%s. Go on without it, or tell the user that %s", why, noDetour, remedy)
}
