package rewind

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

const withOverwrite = "Overwrite"

var (
	errWorking     = i18n.NewError("the agent or a subagent is working: put files back when it is done")
	errJustChanged = errors.New("it changed just now")
)

// direction says what a restoration does to the history of them.
type direction int

const (
	restoring direction = iota
	undoing
	redoing
)

// restorer puts files back.
type restorer struct{ *changeLog }

func (r restorer) undo(ctx context.Context, _ changes.Choice) (changes.Outcome, error) {
	return r.undoOrRedo(ctx, undoing)
}

func (r restorer) redo(ctx context.Context, _ changes.Choice) (changes.Outcome, error) {
	return r.undoOrRedo(ctx, redoing)
}

func (r restorer) undoOrRedo(ctx context.Context, way direction) (changes.Outcome, error) {
	r.mu.Lock()
	stack, none := r.ledger().Undos, i18n.ID("there is no rewind or revert to undo")
	if way == redoing {
		stack, none = r.ledger().Redos, "there is no undo to take back"
	}
	plan := history.Reversed(stack.Top())
	r.mu.Unlock()
	if len(plan) == 0 {
		return changes.Outcome{}, i18n.NewError(none)
	}
	return r.confirmAndRestore(ctx, planner(r).check(ctx, plan), way)
}

// confirmAndRestore asks only about conflicts. With nobody there, it leaves those files alone.
func (r restorer) confirmAndRestore(ctx context.Context, steps []step, way direction) (changes.Outcome, error) {
	if r.host.Info().Running {
		return changes.Outcome{}, errWorking
	}
	title := [...]i18n.ID{"Revert", "Undo", "Redo"}[way]
	verb := [...]string{"Reverted", "Brought back", "Reverted"}[way]
	if len(steps) == 1 && steps[0].partial {
		verb = "Reverted a hunk of"
	}
	overwrite, err := r.confirm(ctx, title, steps, way)
	if errors.Is(err, plugin.ErrDismissed) {
		return changes.Outcome{Cancelled: true}, nil
	} else if err != nil {
		return changes.Outcome{}, err
	}

	// A run that starts after this check waits for the lock in beforeRun.
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.host.Info().Running {
		return changes.Outcome{}, errWorking
	}
	result, err := r.restore(ctx, steps, overwrite, way)
	if err != nil {
		return changes.Outcome{}, err
	}
	r.warn(r.save())
	r.report(verb, result, way)
	return result, nil
}

// confirm reports whether the steps that are in conflict are to be taken too.
func (r restorer) confirm(ctx context.Context, title i18n.ID, steps []step, way direction) (overwrite bool, err error) {
	conflicting := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.conflict == "" })
	if len(conflicting) == 0 {
		return false, nil
	}
	chosen, err := r.ask(ctx, conflictForm(title, conflicting, len(steps), way))
	if errors.Is(err, plugin.ErrNobody) {
		return false, nil
	}
	return chosen == withOverwrite, err
}

// restore takes the steps, those in conflict only if it is to overwrite. It touches no file before all that it will
// replace is safe on disk, and after an error it has touched none. It needs mu.
func (r restorer) restore(
	ctx context.Context, steps []step, overwrite bool, way direction,
) (result changes.Outcome, err error) {
	settle := plugin.BuffersOf(ctx, r.host.Bus()).Change(ctx, r.pathsToChange(steps, overwrite))
	defer settle()

	ledger, head := r.ledger(), r.repo().Head(ctx)
	var planned []history.Change
	var work []snapshot.Change
	var skipped []string
	for _, s := range r.backUp(steps, overwrite) {
		if s.refusal != nil {
			result.Leave(s.Path, s.refusal)
			if s.conflict != "" {
				skipped = append(skipped, s.Path)
			}
			continue
		}
		found, wanted := ledger.Found(s.Path, s.present), s.After.With(s.After.State)
		if s.partial {
			wanted = found.With(s.After.State)
		}
		planned = append(planned, history.Change{Path: s.Path, Before: found, After: wanted})
		work = append(work, snapshot.Change{Path: r.path(s.Path), Before: s.present, After: s.After.State})
	}
	ledger.Restoring, ledger.Undoing = planned, way == undoing
	if err := r.save(); err != nil {
		ledger.Restoring, ledger.Undoing = nil, false
		return changes.Outcome{}, fmt.Errorf("no file was touched: %w", err)
	}
	failures := r.store.Restore(work)
	var done []history.Change
	for _, change := range planned {
		if failure := failures[r.path(change.Path)]; failure != nil {
			result.Leave(change.Path, failure)
			skipped = append(skipped, change.Path)
		} else {
			done = append(done, change)
			result.Restored = append(result.Restored, change.Path)
		}
	}
	switch way {
	case undoing:
		ledger.Undos.Pop(skipped)
	case redoing:
		ledger.Redos.Pop(skipped)
	}
	ledger.Finish(done, head)
	return result, nil
}

func (r restorer) pathsToChange(steps []step, overwrite bool) (paths []string) {
	for _, s := range steps {
		if s.refusal == nil && (s.conflict == "" || overwrite) {
			paths = append(paths, r.path(s.Path))
		}
	}
	return paths
}

// backUp keeps what each step will replace, and refuses the steps that are not to be taken.
func (r restorer) backUp(steps []step, overwrite bool) []step {
	steps = slices.Clone(steps)
	failed := false
	for i := range steps {
		s := &steps[i]
		if s.conflict != "" && !overwrite {
			s.refusal = s.conflict.reason()
		}
		if s.refusal != nil || s.present.Large() && s.present.Hash == s.After.Hash {
			continue
		}
		if present := r.store.KeepDurably(r.path(s.Path)); !present.Known() {
			s.refusal = i18n.NewError("no copy can be made: " + present.Why)
		} else if !present.Same(s.present) {
			s.refusal = errJustChanged
		}
		failed = failed || s.refusal != nil && s.present.Kind == snapshot.Absent
	}
	for i, s := range steps {
		if failed && s.refusal == nil && s.After.Kind == snapshot.Absent {
			steps[i].refusal = onlyCopy.reason()
			r.store.Unshare(r.path(s.Path), s.present)
		}
	}
	return steps
}

// recover finds out how far a restoration got before its process died. It needs mu.
func (r restorer) recover() {
	ledger := r.ledger()
	planned := len(ledger.Restoring)
	if planned == 0 {
		return
	}
	var paths []string
	for _, change := range ledger.Restoring {
		paths = append(paths, r.path(change.Path))
	}
	snapshot.Sweep(paths)
	done := slices.DeleteFunc(ledger.Restoring, func(change history.Change) bool {
		r.store.Unshare(r.path(change.Path), change.Before.State)
		return !r.onDisk(change.Path).Same(change.After.State)
	})
	advice := "/rewind-undo takes that back"
	if ledger.Undoing {
		advice = "/rewind-undo finishes it"
	}
	if len(done) > 0 {
		r.warn(fmt.Errorf("putting files back was cut short after %d of %d; %s", len(done), planned, advice))
	}
	ledger.Finish(done, "")
	r.warn(r.save())
}
