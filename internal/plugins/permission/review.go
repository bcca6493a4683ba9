package permission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/sys/i18n"
	"archimedes/protocol"
)

// shownVerdicts is how many /permission why prints.
const shownVerdicts = 10

// Review is what the person can look into.
type Review struct {
	Rules []ListedRule `json:"rules"`
	// File is the user's file of rules. Problem says why it, or the project's, cannot be read.
	File    string `json:"file"`
	Problem string `json:"problem,omitzero"`
	// Calls are the latest, oldest first.
	Calls []Verdict `json:"calls"`
}

// ListedRule is a rule with its source in words.
type ListedRule struct {
	Rule rulefile.Rule `json:"rule"`
	From i18n.ID       `json:"from"`
}

func (p *policy) review() Review {
	now := p.now()
	saved := p.saved.load(now.root, now.ruleFiles())
	review := Review{File: now.ruleFiles().user.Path, Calls: p.verdicts.oldestFirst(now.root.Secrets())}
	if saved.broken != nil {
		review.Problem = saved.broken.Error()
	}
	var rules []rulefile.Rule
	for _, grant := range now.grants {
		rules = append(rules, grant.rule)
	}
	for _, rule := range append(rules, saved.listed...) {
		if listed := (ListedRule{rule, describeSource(rule.Source)}); !slices.Contains(review.Rules, listed) {
			review.Rules = append(review.Rules, listed)
		}
	}
	return review
}

// manageRules lists the rules, and removes those that the person picks.
func (g *gate) manageRules(ctx context.Context) error {
	review := g.policy.review()
	question := protocol.Question{Kind: protocol.MultiSelect, Title: "Pick the rules to remove."}
	byLabel := map[string]rulefile.Rule{}
	var lines []string
	for _, listed := range review.Rules {
		label := fmt.Sprintf("%s: %s", listed.Rule.List, listed.Rule.Text)
		lines = append(lines, label+" ("+listed.From+")")
		if _, taken := byLabel[label]; taken {
			label = lines[len(lines)-1]
		}
		byLabel[label] = listed.Rule
		question.Options = append(question.Options, protocol.Option{Label: label, Description: listed.From})
	}
	if review.Problem != "" {
		g.host.Notify(protocol.SeverityWarning, review.Problem)
	}
	switch {
	case lines == nil:
		g.host.Notify(protocol.SeverityInfo, "There are no rules yet. They are saved in "+review.File)
		return nil
	case !g.host.Info().Attended:
		g.host.Notify(protocol.SeverityInfo, strings.Join(lines, "\n"))
		return nil
	}
	answers, err := g.host.Ask(ctx, protocol.Form{Title: "Rules", Questions: []protocol.Question{question}})
	if err != nil {
		return nil //nolint:nilerr // The person only looked.
	}
	var failures []error
	for _, label := range answers[0].Chosen {
		if err := g.policy.remove(ctx, byLabel[label]); err != nil {
			failures = append(failures, err)
		} else {
			g.host.Notify(protocol.SeverityInfo, "Removed "+label)
		}
	}
	return errors.Join(failures...)
}

func (g *gate) explainCalls() {
	calls := g.policy.verdicts.oldestFirst(g.host.Secrets())
	if len(calls) == 0 {
		g.host.Notify(protocol.SeverityInfo, "No call has been judged yet.")
		return
	}
	entries := []string{"The last calls, oldest first:"}
	for _, v := range calls[max(0, len(calls)-shownVerdicts):] {
		mark := "✗ "
		if v.Allowed {
			mark = "✓ "
		}
		if v.Agent != "" {
			mark += v.Agent + ": "
		}
		entries = append(entries, mark+v.Call+"\n"+v.Why.Text)
	}
	g.host.Notify(protocol.SeverityInfo, strings.Join(entries, "\n\n"))
}
