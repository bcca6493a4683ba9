package rewind

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
)

var (
	errWhichFile = errors.New("that needs the id or path of a file")
	errStale     = errors.New("the file has changed since this diff was made, so nothing was done")
)

// review is a file that awaits review, as it is now.
type review struct {
	// revert is the change that would revert all of it.
	revert        history.Change
	base, present changes.Side
}

// review needs mu.
func (v reviewer) review(now presentFiles, file string) (review, error) {
	if file == "" {
		return review{}, errWhichFile
	}
	plan, err := v.chosen(file)
	if err != nil {
		return review{}, err
	}
	return review{plan[0], v.stored(plan[0].After.State), now(plan[0].Path)}, nil
}

// patch is empty for a file that awaits no review, as diff is.
func (v reviewer) patch(ctx context.Context, choice changes.Choice) (changes.Patch, error) {
	now := v.present(ctx)
	v.mu.Lock()
	r, err := v.review(now, choice.File)
	v.mu.Unlock()
	if errors.Is(err, errWhichFile) {
		return changes.Patch{}, err
	}
	patch := changes.Unify(r.base, r.present, choice.Context())
	if err == nil && !r.present.Same(r.revert.Before.State) {
		agents := changes.Hunks(r.base, v.stored(r.revert.Before.State), 0)
		patch.Others = changes.Apart(changes.Hunks(r.base, r.present, choice.Context()), agents)
	}
	return patch, nil
}

func (v reviewer) baseline(ctx context.Context, choice changes.Choice) (*string, error) {
	now := v.present(ctx)
	v.mu.Lock()
	defer v.mu.Unlock()
	r, err := v.review(now, choice.File)
	return changes.Before(r.base, r.present), err
}

// hunk finds a choice in the diff as it is now. It needs mu.
func (v reviewer) hunk(now presentFiles, choice changes.Choice) (review, changes.Hunk, error) {
	r, err := v.review(now, choice.File)
	if err != nil {
		return r, changes.Hunk{}, err
	}
	hunks := changes.Hunks(r.base, r.present, choice.Context())
	at := slices.IndexFunc(hunks, func(h changes.Hunk) bool { return h.ID == choice.Hunk })
	if at < 0 || !changes.Divisible(r.base, r.present) {
		v.invalidate()
		return r, changes.Hunk{}, errStale
	}
	return r, hunks[at], nil
}

// acceptHunk moves the baseline, and touches no file of the project.
func (v reviewer) acceptHunk(ctx context.Context, choice changes.Choice) error {
	now := v.present(ctx)
	v.mu.Lock()
	defer v.mu.Unlock()
	r, hunk, err := v.hunk(now, choice)
	if err != nil {
		return err
	}
	return v.moveBaseline(r, hunk.Accepted(r.base, r.present))
}

// moveBaseline needs mu.
func (v reviewer) moveBaseline(r review, content []byte) error {
	base, err := v.store.Revise(r.base.State, content)
	if err != nil {
		return fmt.Errorf("the hunk was not accepted: %w", err)
	}
	file := v.ledger().Files[r.revert.Path]
	baseline := *file.Base
	baseline.State = base
	file.Base = &baseline
	if base.Same(r.present.State) || base.Same(file.Left.State) {
		file.Base = nil
	}
	return v.save()
}

// revertHunk asks first if the file is in conflict: the hunk may hold what someone else wrote.
func (v reviewer) revertHunk(ctx context.Context, choice changes.Choice) (changes.Outcome, error) {
	now := v.present(ctx)
	v.mu.Lock()
	r, hunk, err := v.hunk(now, choice)
	v.mu.Unlock()
	if err != nil {
		return changes.Outcome{}, err
	}
	wanted := changes.Side{Content: hunk.Reverted(r.base, r.present)}
	wanted.State, err = v.store.Revise(r.present.State, wanted.Content)
	if err != nil {
		return changes.Outcome{}, fmt.Errorf("no file was touched: %w", err)
	}
	s := step{
		Change: r.revert, present: r.present.State, conflict: conflictOf(r.revert, r.present.State),
		partial: !wanted.Same(r.base.State),
	}
	if s.conflict == "" && v.lastCopies(ctx, []history.Change{r.revert})[r.revert.Path] {
		s.conflict = onlyCopy
	}
	s.After.State = wanted.State
	s.difference, _ = changes.Compare(r.present, wanted)
	outcome, err := restorer(v).confirmAndRestore(ctx, []step{s}, restoring)
	if len(outcome.Restored) > 0 && !r.present.Same(r.revert.Before.State) {
		r.present = wanted
		v.warn(v.acceptOthers(r))
	}
	return outcome, err
}

// acceptOthers takes what someone else changed, apart from the agent's lines, out of the review. Now that the session
// has written the file again, that would pass for the agent's.
func (v reviewer) acceptOthers(r review) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if base := v.ledger().Files[r.revert.Path].Base; base == nil || !base.Same(r.base.State) {
		return nil
	}
	hunks, base := changes.Hunks(r.base, r.present, 0), r.base
	others := changes.Apart(hunks, changes.Hunks(r.base, v.stored(r.revert.Before.State), 0))
	for _, hunk := range slices.Backward(hunks) {
		if slices.Contains(others, hunk.ID) {
			base.Content = hunk.Accepted(base, r.present)
		}
	}
	return v.moveBaseline(r, base.Content)
}
