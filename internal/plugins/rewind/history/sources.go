package history

import (
	"cmp"
	"maps"
	"slices"

	"archimedes/internal/plugins/rewind/snapshot"
)

// Sources has the ids of the stored lists of what commands may have copied into a version, each with the number of
// the last step that did. It is never changed, so versions can share one.
type Sources map[string]int

func (s Sources) with(ids []string, step int) Sources {
	if len(ids) == 0 {
		return s
	}
	more := Sources{}
	maps.Copy(more, s)
	for _, id := range ids {
		more[id] = step
	}
	return more
}

// DroppedSources returns the ids of the lists whose content the change takes out of the file.
func (c Change) DroppedSources() (ids []string) {
	for id, step := range c.Before.Sources {
		if step > c.After.Sources[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

// SourcesOf returns the ids of the lists for what the session last left in a file.
func (l *Ledger) SourcesOf(name string) []string {
	if file := l.Files[name]; file != nil {
		return slices.Collect(maps.Keys(file.Left.Sources))
	}
	return nil
}

// MadeByAgent reports whether a file is a new one that awaits review or is gone again, and that nobody else has
// written. current is asked for its state only if the ledger leaves that open.
func (l *Ledger) MadeByAgent(name string, current func() snapshot.State) bool {
	file := l.Files[name]
	if file == nil {
		return false
	}
	base := cmp.Or(file.Base, &file.Left)
	return base.Kind == snapshot.Absent && file.Left.Edit <= base.Edit && file.Left.Same(current())
}
