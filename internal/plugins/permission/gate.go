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
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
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
	// outside says that the command, once it is allowed, runs outside the sandbox.
	outside bool
	// confined says that it is a command for the sandbox.
	confined bool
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
	g.record(r, err == nil)
	if err == nil && r.outside {
		g.released.Store(r.text, true)
	} else {
		g.released.Delete(r.text) // a later guard may have refused the call that was let out
	}
	return err
}

// decide returns the call as it was judged, and the refusal if there is one.
func (g *gate) decide(ctx context.Context, call tool.Call) (request, error) {
	if r, err := g.judge(g.policy.withRules(), call); err != nil || len(r.concerns) == 0 {
		return r, err
	}
	select {
	case g.policy.turn <- struct{}{}:
		defer func() { <-g.policy.turn }()
	case <-ctx.Done():
		return request{}, ctx.Err()
	}
	for {
		now := g.policy.withRules()
		r, err := g.judge(now, call)
		if err != nil || len(r.concerns) == 0 {
			return r, err
		}
		if now.mode() == Edits && call.Preview != nil {
			diff, err := call.Preview(ctx)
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

// judge returns what is to be asked about a call, or refuses it outright.
func (g *gate) judge(now policyState, call tool.Call) (request, error) {
	if call.Name == planTool {
		return request{}, nil
	}
	where := g.places(now)
	r, err := describeCall(call, where)
	if err != nil {
		return r, err
	}
	var uses []use
	if len(now.saved.deny)+len(now.saved.ask) > 0 || now.mode() == Edits {
		uses = usesOf(call, r.text, g.places(now)) // with look-ups of its own
	}
	for _, u := range uses {
		if rule, denied := firstCatch(now.saved.deny, u, where); denied {
			r.why = i18n.New("Denied by {rule}.", describeRule(rule))
			return r, fmt.Errorf("not run: it is denied by %s.%s", describeRule(rule), noDetour)
		}
	}
	if now.planning && call.Effect == tool.Mutates && call.Writes != nil {
		r.why = i18n.New("Refused, since plan mode is on.")
		return r, errPlanning
	}
	if now.asks() {
		r = now.judgeChanges(r, call, where)
		r = now.judgeReading(r, call, where)
		if now.mode() == Edits && !now.planning {
			r.concerns = append(r.concerns, now.ungranted(edited(call, uses, r.concerns, where), where)...)
		}
		r.concerns = append(r.concerns, now.askedByRule(uses, where)...)
	}
	if call.Effect != tool.Mutates && call.Reads == nil && call.Reaches == nil && len(r.concerns) == 0 {
		return r, nil // such as a list of tasks, which is not worth a verdict
	}
	if now.saved.broken != nil {
		reason := i18n.New("cannot be checked until your rules are mended ({error})", now.saved.broken)
		r.concerns = append(r.concerns, concern{reason: reason})
	}
	if len(r.concerns) == 0 {
		r.why = now.whyUnasked(r, where)
	}
	return r, nil
}

// describeCall returns a call as the person is shown it.
func describeCall(call tool.Call, where *places) (request, error) {
	switch {
	case runsLine(call):
		var args struct {
			Command string `json:"command"`
		}
		err := jsonx.Unmarshal(call.Args, &args)
		return request{subject: i18n.New("This command"), text: args.Command}, err
	case call.Writes != nil || call.Reads != nil:
		var lines []string
		for _, file := range slices.Concat(call.Writes, call.Reads) {
			lines = append(lines, where.leadsTo(file))
		}
		return request{subject: subjectOf(call.Name), tool: call.Name, text: strings.Join(lines, "\n")}, nil
	}
	args := call.Args.Clone()
	_ = args.Indent() // Prepare has checked them.
	return request{subject: i18n.New("This tool"), text: call.Name + " " + string(args)}, nil
}

// judgeChanges applies the built-in rules to a call that may change something.
func (s policyState) judgeChanges(r request, call tool.Call, where *places) request {
	switch {
	case call.Effect != tool.Mutates:
		return r
	case call.Name == "bash" && call.Watched && s.confines():
		r.concerns, r.outside = s.judgeConfined(r.text, where)
		r.confined = true
		return r
	case call.Name == "bash":
		where.sandbox = nil // Pi runs it
		r.concerns = s.judgeLine(r.text, where)
	case s.planning:
		r.concerns = []concern{{reason: i18n.New(mayChange), span: nameSpan(call, r.text)}}
	default:
		r.concerns = judgeFiles(call, r.text, where)
	}
	if !s.planning {
		r.concerns = s.ungranted(r.concerns, where)
	}
	return r
}

// judgeReading adds the concerns about secrets. A grant to read counts in plan mode too.
func (s policyState) judgeReading(r request, call tool.Call, where *places) request {
	for _, c := range s.ungranted(secretsShown(call, r.text, where), where) {
		r.concerns = append(r.concerns, c)
		r.outside = r.outside || r.confined && where.sandbox().Access(c.read) == sandbox.Hidden
	}
	return r
}

// askedByRule has a concern for each use that a rule asks about. No grant covers those.
func (s policyState) askedByRule(uses []use, where *places) (concerns []concern) {
	for _, u := range uses {
		if rule, asks := firstCatch(s.saved.ask, u, where); asks {
			concerns = append(concerns, concern{reason: i18n.New("matches {rule}", describeRule(rule)), span: u.span})
		}
	}
	return concerns
}

func (g *gate) places(now policyState) *places {
	info := g.host.Info()
	where := newPlaces(g.host.Shell("").Env, info.AgentDir, cmp.Or(info.Copy, now.root.Info().WorkDir), info.WorkDir)
	if now.confines() {
		where.sandbox = sync.OnceValue(func() *sandbox.Policy { return now.sandboxPolicy(where) })
	}
	return where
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
	if now.saved.broken != nil {
		remedy = "the file of rules must be mended"
	} else if now.planning {
		remedy = "--permission ask leaves plan mode"
	}
	why := strings.ToLower(r.subject.Text) + " " + r.reasons().Text + ", and nobody is there to approve it"
	now.root.Notify(protocol.SeverityWarning, fmt.Sprintf("refused %.80q: %s; %s", r.text, why, remedy))
	return fmt.Errorf("not run: %s.%s. Go on without it, or tell the user that %s", why, noDetour, remedy)
}
