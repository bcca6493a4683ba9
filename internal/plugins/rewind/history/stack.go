package history

import "slices"

const maxStack = 100

// Stack has the changes of restorations that can be taken back, the latest last.
type Stack [][]Change

// Push adds a restoration, unless it changed nothing.
func (s *Stack) Push(changes []Change) {
	if len(changes) > 0 {
		*s = append((*s)[max(len(*s)+1-maxStack, 0):], changes)
	}
}

// Top returns the latest, or nil.
func (s Stack) Top() []Change {
	if len(s) == 0 {
		return nil
	}
	return s[len(s)-1]
}

// Pop removes the latest. Its changes to some files, which were not taken back, go to the bottom: so they are not in
// the way of the others, and what they replaced can still be had.
func (s *Stack) Pop(spared []string) {
	rest := slices.DeleteFunc(slices.Clone(s.Top()), func(change Change) bool {
		return !slices.Contains(spared, change.Path)
	})
	*s = (*s)[:max(len(*s)-1, 0)]
	if len(rest) > 0 {
		*s = slices.Insert(*s, 0, rest)
	}
}

// Finish enters what the restoration in progress got done, and the head before it.
func (l *Ledger) Finish(done []Change, head string) {
	for _, change := range done {
		l.Note(change, head)
		l.Unreported = append(l.Unreported, change.Path)
	}
	if l.Undoing {
		l.Redos.Push(done)
	} else {
		l.Undos.Push(done)
	}
	l.Restoring, l.Undoing = nil, false
	l.Unreported = slices.Compact(slices.Sorted(slices.Values(l.Unreported)))
}
