package permission

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/protocol"
)

func (r request) form(planning bool) protocol.Form {
	title, options := "Permission", protocol.Options(allowOnce)
	if planning {
		title = "Plan mode"
	} else if scopes := r.distinct(func(c concern) string { return c.scope }); !slices.Contains(scopes, "") &&
		len(scopes) <= maxListed {
		options = append(options, protocol.Option{Label: allowSession, Blank: &protocol.Blank{
			Text: strings.Join(scopes, "; "), Placeholder: "What to allow, with * for anything", Required: true,
		}})
	}
	options = append(options, protocol.Option{
		Label: refuse, Blank: &protocol.Blank{Placeholder: "A reason for the agent, if you like"},
	})
	return protocol.Form{Title: title, Questions: []protocol.Question{{
		Kind: protocol.Select, Title: r.subject + " " + r.reasons() + ".", Code: r.marked(), Options: options,
	}}}
}

// maxListed bounds the reasons in a title, and the scopes on a line.
const maxListed = 4

// distinct stops at one more than can be listed.
func (r request) distinct(of func(concern) string) (texts []string) {
	for _, c := range r.concerns {
		if text := of(c); len(texts) <= maxListed && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

func (r request) reasons() string {
	reasons := r.distinct(func(c concern) string { return c.reason })
	last := len(reasons) - 1
	if last == 0 {
		return reasons[0]
	}
	if last == maxListed {
		reasons[last] = "more"
	}
	return strings.Join(reasons[:last], ", ") + " and " + reasons[last]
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
