package history

import (
	"maps"
	"path"
	"slices"
	"strings"

	"archimedes/internal/plugins/rewind/snapshot"
)

// Finding is what became of a file in a step of the agent's.
type Finding struct {
	Path          string
	Before, After snapshot.State
	// Doubt is set unless the change is the agent's alone, and of its own making.
	Doubt Doubt
	// Removed says that Before was deleted or moved away, and Lost that there is no copy of it.
	Removed, Lost bool
	// Sources has the ids of the lists of what the step may have copied into the file.
	Sources []string
}

// Enter notes a step, and returns its changes. destroyed says that it took away content of which it has no finding.
//
// Content moves between files in ways that cannot be followed, as in `gzip log`. So where a step takes away content
// that a revert or rewind would not bring back, the files that it wrote may be the only copy, and go only after a
// question.
func (l *Ledger) Enter(findings []Finding, destroyed bool, head string) (changes []Change) {
	l.Steps++
	earlier := l.writtenBefore(findings)
	for _, f := range findings {
		before := l.Found(f.Path, f.Before)
		changes = append(changes, Change{f.Path, before, before.With(f.After)})
	}
	removed := removalsOf(findings, changes, earlier, destroyed)
	for i, f := range findings {
		change := &changes[i]
		if f.Doubt != "" {
			change.After = l.edited(f.After, f.Doubt)
		} else if f.After.Kind != snapshot.Absent {
			change.After = l.markIfOnlyCopy(change.After, removed)
		}
		change.After.Sources = change.Before.With(f.After).Sources.with(f.Sources, l.Steps)
		l.Note(*change, head)
		file := l.Files[f.Path]
		if len(removed.taken) > 0 {
			l.join(file)
		}
		file.Gone = file.Base != nil && file.Base.Kind != snapshot.Absent && (file.Gone || removed.taken[f.Path])
	}
	// As after `cp a b` or `gzip -k a` in one step, and `rm a` in a later one.
	for _, revert := range earlier {
		file := l.Files[revert.Path]
		isCopy := removed.hashes[revert.Before.Hash] ||
			removed.taken[strings.TrimSuffix(revert.Path, path.Ext(revert.Path))]
		if isCopy {
			l.join(file)
		}
		if isCopy || removed.deleted && revert.After.Kind == snapshot.Absent {
			file.Left = l.markIfOnlyCopy(file.Left, removed)
		}
	}
	return changes
}

// writtenBefore returns the reverts of the other files that await review, and exist.
func (l *Ledger) writtenBefore(findings []Finding) []Change {
	own := map[string]bool{}
	for _, f := range findings {
		own[f.Path] = true
	}
	return slices.DeleteFunc(l.Pending(), func(revert Change) bool {
		return own[revert.Path] || !revert.Before.Filled()
	})
}

// removals are what a step took away.
type removals struct {
	// taken has the files whose content was deleted or moved, and hashes that content.
	taken, hashes map[string]bool
	// edits has the numbers of the person's edits in it, by its hash.
	edits map[string]int
	// destroyed says that there is no copy of some of it, and deleted that some is in no file as it was.
	destroyed, deleted bool
}

func removalsOf(findings []Finding, changes, earlier []Change, destroyed bool) removals {
	removed := removals{
		taken: map[string]bool{}, hashes: map[string]bool{}, edits: map[string]int{}, destroyed: destroyed,
	}
	written := map[string]bool{}
	for _, f := range findings {
		written[f.After.Hash] = true
	}
	for _, revert := range earlier {
		written[revert.Before.Hash] = true
	}
	for i, f := range findings {
		if !f.Before.Filled() || f.Before.Known() && f.Before.Hash == f.After.Hash {
			continue
		}
		moved := f.Before.Known() && written[f.Before.Hash]
		if !moved && !f.Removed && !f.Lost && f.After.Kind != snapshot.Absent {
			continue
		}
		removed.taken[f.Path], removed.hashes[f.Before.Hash] = true, true
		removed.destroyed = removed.destroyed || f.Lost && !moved
		removed.deleted = removed.deleted || !moved && (f.Lost || f.After.Kind == snapshot.Absent)
		if edit := changes[i].Before.Edit; edit > 0 {
			removed.edits[f.Before.Hash] = edit
		}
	}
	return removed
}

// join counts a file to this step, with those of its last one, as after `mv a b` and then `mv b c`.
func (l *Ledger) join(file *File) {
	if last := file.Step; last != 0 && last != l.Steps {
		for _, other := range l.Files {
			if other.Step == last {
				other.Step = l.Steps
			}
		}
	}
	file.Step = l.Steps
}

// markIfOnlyCopy gives a version the number of the one edit that it may hold, so that it can go unasked whenever that
// comes back elsewhere. Where that does not say it all, it gets a number that nothing else has.
func (l *Ledger) markIfOnlyCopy(v Version, removed removals) Version {
	edit, exact := removed.edits[v.Hash]
	if !exact && len(removed.edits) == 1 {
		edit = slices.Collect(maps.Values(removed.edits))[0]
	}
	switch {
	case !removed.destroyed && (len(removed.edits) == 0 || edit != 0 && edit == v.Edit):
		return v
	case !removed.destroyed && edit != 0 && v.Edit == 0:
		return Version{State: v.State, Edit: edit, Doubt: OnlyCopy, Sources: v.Sources}
	}
	return l.edited(v.State, OnlyCopy)
}

// Accept takes some files off the list. What was written as one of them was deleted may now be its only copy.
func (l *Ledger) Accept(names ...string) {
	orphaned := map[int]bool{}
	for _, name := range names {
		file := l.Files[name]
		orphaned[file.Step] = orphaned[file.Step] || file.Gone
		file.Base, file.Gone = nil, false
	}
	for _, change := range l.Pending() {
		if orphaned[l.Files[change.Path].Step] {
			l.MarkOnlyCopy(change.Path)
		}
	}
}

// MarkOnlyCopy has a file that awaits review go only after a question.
func (l *Ledger) MarkOnlyCopy(name string) {
	if file := l.Files[name]; file.Left.Kind != snapshot.Absent && file.Left.Edit <= file.Base.Edit {
		file.Left = l.edited(file.Left.State, OnlyCopy)
	}
}

// WithOtherEnd returns the change that reverts a file and, if that is one end of a move, the one for the other.
func (l *Ledger) WithOtherEnd(revert Change) []Change {
	file := l.Files[revert.Path]
	for _, other := range l.Pending() {
		end := l.Files[other.Path]
		if end == file || end.Step != file.Step {
			continue
		}
		if end.Gone && other.After.Hash == revert.Before.Hash ||
			file.Gone && other.After.Kind == snapshot.Absent && other.Before.Hash == revert.After.Hash {
			return []Change{revert, other}
		}
	}
	return []Change{revert}
}

// Commit makes what was committed of a file its baseline. sure says that this has all of the person's work in it.
func (l *Ledger) Commit(name string, committed snapshot.State, sure bool) {
	file := l.Files[name]
	base := file.Left.With(committed)
	base.Sources = file.Base.Sources
	file.Base = &base
	if !sure {
		file.Left = l.edited(file.Left.State, Maybe)
	}
}
