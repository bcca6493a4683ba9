package rewind

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
)

var (
	errConflict  = errors.New("it has changes that are not the agent's")
	errRespelled = errors.New("only the case of its name has changed")
	errMeanwhile = errors.New("it changed just now")
)

// step is a change that is planned, held against the disk.
type step struct {
	history.Change
	present    snapshot.State
	difference changes.Difference
	// conflict says that the step would take away what someone else did.
	conflict bool
	// refusal says why it cannot be taken, or could not be undone.
	refusal error
	// partial says that After is the present with a hunk taken back, so it still has what someone else did elsewhere.
	partial bool
}

// survey leaves out the files that are as they should be already.
func (k *keeper) survey(plan []history.Change) (steps []step) {
	spellings := map[string]string{}
	for _, change := range plan {
		if change.After.Kind != snapshot.Absent {
			spellings[strings.ToLower(change.Path)] = change.Path
		}
	}
	for _, change := range plan {
		present, wanted := k.onDisk(change.Path), k.stored(change.After.State)
		if present.Same(wanted.State) {
			continue
		}
		s := step{Change: change, present: present.State, refusal: cmp.Or(wanted.Missing, present.Missing)}
		if wanted.Kind == snapshot.Absent && k.isRespelled(change.Path, spellings[strings.ToLower(change.Path)]) {
			s.refusal = errRespelled
		}
		s.conflict = s.refusal == nil && conflicts(change, s.present)
		s.difference, _ = changes.Compare(present, wanted)
		steps = append(steps, s)
	}
	return steps
}

// isRespelled reports whether two names are one file, as they are after a change of letter case on macOS and Windows.
// To remove it under its new name would remove it under the old one too.
func (k *keeper) isRespelled(name, other string) bool {
	if other == "" {
		return false
	}
	first, _ := os.Lstat(k.path(name))
	second, _ := os.Lstat(k.path(other))
	return os.SameFile(first, second)
}

// conflicts reports whether someone else has changed the file since the session did, or between its changes.
func conflicts(planned history.Change, present snapshot.State) bool {
	return !present.Same(planned.Before.State) || planned.Before.Edit > planned.After.Edit
}

func (k *keeper) onDisk(name string) (side changes.Side) {
	if side.State, side.Content = snapshot.Read(k.path(name)); !side.Known() {
		side.Missing = errors.New("no copy can be made: " + side.Why)
	}
	return side
}

func (k *keeper) stored(state snapshot.State) changes.Side {
	content, err := k.store.Content(state)
	return changes.Side{State: state, Content: content, Missing: err}
}

// restore takes the steps, those in conflict only if it is to overwrite. It touches no file before all that it will
// replace is safe on disk, and after an error it has touched none. It needs mu.
func (k *keeper) restore(steps []step, overwrite, undoing bool) (result Outcome, err error) {
	ledger := k.ledger()
	var planned []history.Change
	var work []snapshot.Change
	for _, s := range steps {
		if s.conflict && !overwrite {
			s.refusal = errConflict
		}
		path := k.path(s.Path)
		if s.refusal == nil {
			if present := k.store.KeepDurably(path); !present.Known() {
				s.refusal = errors.New("no copy can be made: " + present.Why)
			} else if !present.Same(s.present) {
				s.refusal = errMeanwhile
			}
		}
		if s.refusal != nil {
			result.leave(s.Path, s.refusal)
			continue
		}
		found := ledger.Found(s.Path, s.present)
		if s.partial {
			s.After.Edit = found.Edit
		}
		planned = append(planned, history.Change{Path: s.Path, Before: found, After: s.After})
		work = append(work, snapshot.Change{Path: path, Before: s.present, After: s.After.State})
	}
	if len(planned) == 0 {
		return result, nil
	}
	ledger.Restoring, ledger.Undoing = planned, undoing
	if err := k.save(); err != nil {
		ledger.Restoring, ledger.Undoing = nil, false
		return Outcome{}, fmt.Errorf("no file was touched: %w", err)
	}
	failures := k.store.Restore(work)
	var done []history.Change
	for _, change := range planned {
		if failure := failures[k.path(change.Path)]; failure != nil {
			result.leave(change.Path, failure)
		} else {
			done, result.Restored = append(done, change), append(result.Restored, change.Path)
		}
	}
	k.finish(done, true)
	return result, nil
}

// finish enters what a restoration got done. It needs mu, and the caller saves.
func (k *keeper) finish(done []history.Change, undoable bool) {
	ledger := k.ledger()
	for _, change := range done {
		ledger.Note(change)
		ledger.Untold = append(ledger.Untold, change.Path)
	}
	if undoable && len(done) > 0 {
		ledger.Restored = done
	}
	ledger.Restoring, ledger.Undoing, ledger.Untold = nil, false, slices.Compact(slices.Sorted(slices.Values(ledger.Untold)))
}

// recover finds out how far a restoration got before its process died. It needs mu.
func (k *keeper) recover() {
	ledger := k.ledger()
	planned := len(ledger.Restoring)
	if planned == 0 {
		return
	}
	done := slices.DeleteFunc(ledger.Restoring, func(change history.Change) bool { return !k.onDisk(change.Path).Same(change.After.State) })
	advice := "takes that back"
	if ledger.Undoing {
		advice = "finishes it"
	}
	if len(done) > 0 {
		k.warn(fmt.Errorf("putting files back was cut short after %d of %d; /rewind-undo %s", len(done), planned, advice))
	}
	k.finish(done, !ledger.Undoing)
	k.warn(k.save())
}
