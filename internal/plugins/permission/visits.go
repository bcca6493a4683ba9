package permission

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
	"archimedes/plugin"
)

// vetVisit answers plugin.MayVisit for this agent's tools.
func (g *gate) vetVisit(ctx context.Context, visit plugin.Visit) (plugin.Advice, bool) {
	if visit.Agent != g.host.Info().Agent {
		return plugin.Advice{}, false
	}
	judge := func(now policyState) (request, error) { return now.judgeVisit(visit, g.placesIn(g.env(), now)) }
	r, err := judge(g.policy.withRules())
	if err == nil && len(r.concerns) > 0 {
		r, err = g.ask(ctx, judge, nil)
	}
	g.record(r, err == nil)
	if err != nil {
		return plugin.Advice{Verdict: plugin.Deny, Reason: err.Error()}, true
	}
	return plugin.Advice{Verdict: plugin.Allow}, true
}

// judgeVisit holds a tool to the network that commands have. Rules name a site as in "tool web_fetch/localhost:3000".
func (s policyState) judgeVisit(visit plugin.Visit, where *places) (request, error) {
	target := visit.URL
	r := request{subject: i18n.New("This request"), tool: visit.Tool, text: target.Redacted()}
	host := strings.TrimSuffix(target.Hostname(), ".")
	port := cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme])
	at := max(strings.Index(r.text, target.Host), 0)
	site := use{span: script.Span{Start: at, End: min(at+len(target.Host), len(r.text))}, tools: []string{
		visit.Tool + "/" + target.Host, visit.Tool + "/" + host, visit.Tool + "/" + host + ":" + port,
	}}
	if rule, denied := firstCatch(s.saved.deny, site, where); denied {
		r.why = i18n.New("Denied by {rule}.", describeRule(rule))
		return r, fmt.Errorf("not run: %s is denied by %s.%s", target.Host, describeRule(rule), noDetour)
	}
	if s.asks() && s.sandbox.offline && !sandbox.AllowsHost(s.sandbox.hosts, host, port) {
		r.why = i18n.New("Refused, since the network is closed to that host.")
		return r, fmt.Errorf("not run: the user's settings close the network to %s.%s", target.Host, noDetour)
	}
	if s.asks() {
		if visit.Private != "" && !sandbox.AllowsHost(s.sandbox.hosts, visit.Private, port) {
			r.concerns = s.ungranted([]concern{{
				reason: i18n.New("goes to {address}, which is not a public address", visit.Private),
				span:   site.span, tools: site.tools, scope: "tool " + script.Quote(site.tools[0]),
			}}, where)
		}
		if s.planning {
			r.concerns = append(r.concerns, concern{reason: i18n.New("uses the network"), span: site.span})
		}
		r.concerns = append(r.concerns, s.askedByRule([]use{site}, where)...)
	}
	if s.saved.broken != nil {
		r.concerns = append(r.concerns, s.brokenRules())
	}
	if len(r.concerns) == 0 {
		r.why = s.whyUnasked(r, where)
	}
	return r, nil
}
