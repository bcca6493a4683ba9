package permission

import (
	"slices"
	"strings"
	"sync"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/script"
)

const (
	keptVerdicts = 30
	// maxCallRunes bounds what a verdict shows of its call.
	maxCallRunes = 200
)

// Verdict says how a call was judged.
type Verdict struct {
	// Agent is "" at the root.
	Agent   string       `json:"agent,omitzero"`
	Call    string       `json:"call"`
	Allowed bool         `json:"allowed"`
	Why     i18n.Message `json:"why"`
}

// verdicts are the latest of a session.
type verdicts struct {
	mu   sync.Mutex
	list []Verdict
}

func (v *verdicts) add(verdict Verdict) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.list = append(v.list[max(0, len(v.list)+1-keptVerdicts):], verdict)
}

func (v *verdicts) clear() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.list = nil
}

// oldestFirst masks and shortens the calls only now, since few are ever looked at.
func (v *verdicts) oldestFirst(secrets *secret.Set) []Verdict {
	v.mu.Lock()
	list := slices.Clone(v.list)
	v.mu.Unlock()
	for i := range list {
		call := []rune(strings.Join(strings.Fields(secrets.Mask(list[i].Call)), " "))
		if len(call) > maxCallRunes {
			call = append(call[:maxCallRunes], '…')
		}
		list[i].Call = string(call)
	}
	return list
}

// record keeps how a request ended.
func (g *gate) record(r request, allowed bool) {
	if r.why.Text == "" { // it was withdrawn, or is no business of the gate's
		return
	}
	why := r.why
	switch {
	case allowed && r.outside:
		why = i18n.New("{why} It ran outside the sandbox.", why)
	case allowed && r.steps != nil:
		why = i18n.New("{why} A part of it ran outside the sandbox.", why)
	case allowed && r.confined:
		why = i18n.New("{why} It ran in the sandbox.", why)
	}
	g.policy.verdicts.add(Verdict{Agent: g.host.Info().Agent, Call: r.name(), Allowed: allowed, Why: why})
}

// whyUnasked explains a call that raised no question.
func (s policyState) whyUnasked(r request, where *places) i18n.Message {
	if r.outside || r.steps != nil {
		for _, c := range script.Read(r.text).Commands {
			lets := func(grant scope) bool { return grant.leaves && grant.covers(concern{command: c}, where) }
			if at := slices.IndexFunc(s.grants, lets); at >= 0 {
				where.noteApplied(s.grants[at].rule)
			}
		}
	}
	var rules []i18n.Message
	for _, rule := range where.applied {
		rules = append(rules, describeRule(rule))
	}
	switch {
	case !s.asks():
		return i18n.New("Allowed by full access.")
	case rules != nil:
		return i18n.New("Allowed by {rules}.", i18n.Join("{first}, {second}", rules))
	}
	return i18n.New("Allowed, since no rule asks about it.")
}

func describeRule(rule rulefile.Rule) i18n.Message {
	return i18n.New("the rule “{rule}” ({source})", rule.Text, i18n.New(describeSource(rule.Source)))
}

func describeSource(source rulefile.Source) i18n.ID {
	switch source {
	case rulefile.Session:
		return "for this session"
	case rulefile.Project:
		return "saved for this project"
	case rulefile.Repository:
		return "from .pi/permissions.json"
	default:
		return "saved for all projects"
	}
}
