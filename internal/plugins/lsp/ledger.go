package lsp

import (
	"slices"
	"sync"

	"archimedes/internal/agent/tools/problems"
)

// ledger has a server's current errors, and knows which of them an agent has yet to hear of.
type ledger struct {
	mu      sync.Mutex
	entries []entry
}

type entry struct {
	problems.Problem
	// added says that an edit brought it. untold is the agent that made the edit, until it is told.
	added  bool
	untold *agent
}

// update takes in the errors as they are now. New ones are the author's, unless that is nil.
func (l *ledger) update(found []problems.Problem, changes map[string]*problems.Change, author *agent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := make([]problems.Problem, len(l.entries))
	for i, old := range l.entries {
		known[i] = old.Problem
	}
	var entries []entry
	seen := make([]bool, len(known))
	for i, origin := range problems.Match(known, found, changes) {
		next := entry{Problem: found[i], added: author != nil, untold: author}
		if origin >= 0 {
			next.added, next.untold = l.entries[origin].added, l.entries[origin].untold
			seen[origin] = true
		}
		entries = append(entries, next)
	}
	// A syntax error hides others, which are not new when they come back.
	if slices.ContainsFunc(entries, func(e entry) bool { return e.added }) {
		for i, old := range l.entries {
			if line, kept := changes[old.Path].Follow(old.Line); kept && !seen[i] && !old.added {
				old.Line = line
				entries = append(entries, old)
			}
		}
	}
	l.entries = entries
}

// take returns the errors that an agent has not been told of.
func (l *ledger) take(a *agent) (untold []problems.Problem) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, e := range l.entries {
		if e.untold == a {
			untold = append(untold, e.Problem)
			l.entries[i].untold = nil
		}
	}
	return untold
}
