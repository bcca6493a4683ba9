package permission

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/protocol"
)

func (r request) form(planning bool) protocol.Form {
	title, options := i18n.ID("Permission"), protocol.Options(allowOnce)
	if planning {
		title = "Plan mode"
	} else if scopes := r.scopes(); !slices.Contains(scopes, "") && len(scopes) <= maxListed {
		blank := &protocol.Blank{
			Text: strings.Join(scopes, "; "), Placeholder: "What to allow, with * for anything", Required: true,
		}
		options = append(options,
			protocol.Option{Label: allowSession, Blank: blank}, protocol.Option{Label: allowAlways, Blank: blank})
	}
	options = append(options, protocol.Option{
		Label: refuse, Blank: &protocol.Blank{Placeholder: "A reason for the agent, if you like"},
	})
	question := i18n.New("{subject} {reasons}.", r.subject, r.reasons())
	if r.outside && !strings.Contains(question.Text, "sandbox") {
		question = i18n.New("{subject} {reasons}. It will run outside the sandbox.", r.subject, r.reasons())
	}
	code := r.marked()
	if r.diff != "" {
		code = append([]protocol.Span{{Text: r.text + "\n"}}, diffSpans(r.diff)...)
	}
	return protocol.Form{Title: title, Messages: []i18n.Message{question}, Questions: []protocol.Question{{
		Kind: protocol.Select, Title: question.Text, Code: code, Options: options,
	}}}
}

// grantLeaves reports whether a grant for the request lets its commands out of the sandbox.
func (r request) grantLeaves() bool {
	return slices.ContainsFunc(r.concerns, func(c concern) bool { return c.leaves })
}

// maxListed bounds the reasons in a title, and the scopes on a line.
const maxListed = 4

// scopes, like reasons, stops at one more than can be listed.
func (r request) scopes() (scopes []string) {
	for _, c := range r.concerns {
		if len(scopes) <= maxListed && !slices.Contains(scopes, c.scope) {
			scopes = append(scopes, c.scope)
		}
	}
	return scopes
}

func (r request) reasons() i18n.Message {
	var reasons []i18n.Message
	for _, c := range r.concerns {
		same := func(listed i18n.Message) bool { return listed.Text == c.reason.Text }
		if len(reasons) <= maxListed && !slices.ContainsFunc(reasons, same) {
			reasons = append(reasons, c.reason)
		}
	}
	if !slices.ContainsFunc(reasons, func(reason i18n.Message) bool { return reason.ID != usesSecrets }) {
		for i, reason := range reasons {
			reasons[i] = reason.Args["path"]
		}
		return i18n.New(usesSecrets, enumerate(reasons))
	}
	return enumerate(reasons)
}

func enumerate(reasons []i18n.Message) i18n.Message {
	last := len(reasons) - 1
	if last == 0 {
		return reasons[0]
	}
	if last == maxListed {
		reasons[last] = i18n.New("more")
	}
	return i18n.New("{others} and {last}", i18n.Join("{first}, {second}", reasons[:last]), reasons[last])
}

// marked splits the text into what the concerns are about, and the rest.
func (r request) marked() (spans []protocol.Span) {
	done := 0
	take := func(end int, marked bool) {
		if end > done {
			spans = append(spans, protocol.Span{Text: r.text[done:end], Marked: marked})
			done = end
		}
	}
	inOrder := func(a, b concern) int { return cmp.Or(a.span.Start-b.span.Start, b.span.End-a.span.End) }
	for _, c := range slices.SortedFunc(slices.Values(r.concerns), inOrder) {
		take(c.span.Start, false)
		take(c.span.End, true)
	}
	take(len(r.text), false)
	return spans
}
