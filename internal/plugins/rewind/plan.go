package rewind

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/i18n"
)

var errRespelled = errors.New("only the case of its name has changed")

// conflict says why a step is taken only after a question. It is the mark that a list shows.
type conflict string

const (
	editedSince = conflict(i18n.ID("edited since"))
	maybeYours  = conflict(i18n.ID("maybe yours"))
	onlyCopy    = conflict(i18n.ID("maybe the only copy"))
)

func (c conflict) reason() error {
	return errors.New(map[conflict]string{
		editedSince: "it has changes that are not the agent's",
		maybeYours:  "the change may not be the agent's",
		onlyCopy:    "it may hold the only copy of something that the agent did not make",
	}[c])
}

// conflictOf says whether someone else has changed the file since the session did, or between its changes, or may have.
func conflictOf(planned history.Change, present snapshot.State) conflict {
	switch lacks := planned.Before.Edit > planned.After.Edit; {
	case !present.Same(planned.Before.State), lacks && planned.Before.Doubt == "":
		return editedSince
	case lacks && planned.Before.Doubt == history.Maybe, planned.After.Guessed:
		return maybeYours
	case lacks && present.Kind != snapshot.Absent:
		return onlyCopy
	}
	return ""
}

// step is a planned change, checked against the file as it is.
type step struct {
	history.Change
	present    snapshot.State
	difference changes.Difference
	conflict   conflict
	// refusal says why it cannot be taken, or could not be undone.
	refusal error
	// partial says that After is the present with a hunk taken back, so it still has what someone else did elsewhere.
	partial bool
}

func (s step) clear() bool { return s.conflict == "" && s.refusal == nil }

// planner checks what a revert, a rewind or an undo would do.
type planner struct{ *changeLog }

// check leaves out the files that are as they should be already. It must not have mu.
func (p planner) check(ctx context.Context, plan []history.Change) (steps []step) {
	spellings, leaving := map[string]string{}, map[string]bool{}
	for _, change := range plan {
		if change.After.Kind != snapshot.Absent {
			spellings[strings.ToLower(change.Path)] = change.Path
		}
		if change.Before.Large() && p.onDisk(change.Path).Hash == change.Before.Hash {
			leaving[change.Before.Hash] = true
		}
	}
	now := p.present(ctx)
	for _, change := range plan {
		present, wanted := now(change.Path), p.stored(change.After.State)
		if present.Same(wanted.State) {
			continue
		}
		if leaving[wanted.Hash] {
			wanted.Missing = nil // it is moved back
		}
		s := step{Change: change, present: present.State, refusal: cmp.Or(wanted.Missing, present.Missing)}
		if wanted.Kind == snapshot.Absent && p.isRespelled(change.Path, spellings[strings.ToLower(change.Path)]) {
			s.refusal = errRespelled
		}
		if s.refusal == nil {
			s.conflict = conflictOf(change, s.present)
		}
		s.difference, _ = changes.Compare(present, wanted)
		steps = append(steps, s)
	}
	releaseReturningEdits(steps)
	p.holdCopiesOfLostSources(ctx, steps)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holdLastCopies(steps)
	return steps
}

func (p planner) holdCopiesOfLostSources(ctx context.Context, steps []step) {
	var unmarked []history.Change
	for _, s := range steps {
		if s.clear() {
			unmarked = append(unmarked, s.Change)
		}
	}
	lastCopies := p.lastCopies(ctx, unmarked)
	for i, s := range steps {
		if lastCopies[s.Path] {
			steps[i].conflict = onlyCopy
		}
	}
}

// releaseReturningEdits lets a file go if the edit that it may hold comes back in another.
func releaseReturningEdits(steps []step) {
	returning := map[int]bool{}
	for _, s := range steps {
		if s.clear() && s.After.Kind != snapshot.Absent {
			returning[s.After.Edit] = true
		}
	}
	for i, s := range steps {
		if s.conflict == onlyCopy && returning[s.Before.Edit] {
			steps[i].conflict = ""
		}
	}
}

// holdLastCopies keeps what the agent wrote as it deleted a file, if that file is not brought back. It needs mu.
func (p planner) holdLastCopies(steps []step) {
	ledger := p.ledger()
	back, content := map[string]bool{}, map[string]bool{}
	for _, s := range steps {
		if s.clear() && s.After.Kind != snapshot.Absent {
			back[s.Path], content[s.After.Hash] = true, true
		}
	}
	orphaned := map[int]bool{}
	for _, revert := range ledger.Pending() {
		file := ledger.Files[revert.Path]
		if file.Gone && file.Step != 0 && !back[revert.Path] && !p.onDisk(revert.Path).Same(revert.After.State) {
			orphaned[file.Step] = true
		}
	}
	lost := slices.ContainsFunc(steps, func(s step) bool { return s.refusal != nil && s.After.Kind != snapshot.Absent })
	for i, s := range steps {
		if !s.clear() || s.present.Kind == snapshot.Absent || content[s.present.Hash] {
			continue
		}
		file := ledger.Files[s.Path]
		if lost && s.After.Kind == snapshot.Absent ||
			orphaned[file.Step] && file.Base != nil && file.Base.Same(s.After.State) {
			steps[i].conflict = onlyCopy
		}
	}
}

// isRespelled reports whether two names are one file, as they are after a change of letter case on macOS and Windows.
// To remove it under its new name would remove it under the old one too.
func (p planner) isRespelled(name, other string) bool {
	if other == "" {
		return false
	}
	first, _ := os.Lstat(p.path(name))
	second, _ := os.Lstat(p.path(other))
	return os.SameFile(first, second)
}
