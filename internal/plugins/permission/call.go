package permission

import (
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/tool"
)

// judge returns what is to be asked about a call, or refuses it outright.
func (g *gate) judge(now policyState, call tool.Call) (request, error) {
	if call.Name == planTool {
		return request{}, nil
	}
	where := g.placesFor(call, now)
	r, err := describeCall(call, where)
	if err != nil {
		return r, err
	}
	var uses []use
	if len(now.saved.deny)+len(now.saved.ask) > 0 || now.mode() == Edits {
		uses = usesOf(call, r.text, g.placesFor(call, now)) // with look-ups of its own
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
		g.secrets.noteAuthored(call)
		r = now.judgeChanges(r, call, where)
		r = now.judgeReading(r, call, where)
		if call.Name == "bash" && !r.outside {
			r.concerns = append(r.concerns, now.judgeUsing(r, where, &g.secrets)...)
		} else if !where.unseen {
			r.concerns = append(r.concerns, now.judgeRewriting(r, call, where, &g.secrets)...)
		}
		if now.mode() == Edits && !now.planning {
			r.concerns = append(r.concerns, now.ungranted(edited(call, uses, r.concerns, where), where)...)
		}
		r.concerns = append(r.concerns, now.askedByRule(uses, where)...)
	}
	if call.Effect != tool.Mutates && call.Reads == nil && call.Reaches == nil && len(r.concerns) == 0 {
		return r, nil // such as a list of tasks, which is not worth a verdict
	}
	if now.saved.broken != nil {
		r.concerns = append(r.concerns, now.brokenRules())
	}
	if len(r.concerns) == 0 {
		r.why = now.whyUnasked(r, where)
	}
	return r, nil
}

func (s policyState) brokenRules() concern {
	reason := i18n.New("cannot be checked until your rules are mended ({error})", s.saved.broken)
	return concern{reason: reason, firm: true}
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
		r.concerns, r.release = s.judgeConfined(r.text, where)
		r.confined = true
		return r
	case call.Name == "bash":
		where.sandbox = nil // no sandbox of ours holds for it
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
			concerns = append(concerns, concern{
				reason: i18n.New("matches {rule}", describeRule(rule)), span: u.span, firm: true,
			})
		}
	}
	return concerns
}
