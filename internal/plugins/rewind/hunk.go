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
func (k *keeper) review(file string) (review, error) {
	if file == "" {
		return review{}, errWhichFile
	}
	plan, err := k.chosen(file)
	if err != nil {
		return review{}, err
	}
	return review{plan[0], k.stored(plan[0].After.State), k.onDisk(plan[0].Path)}, nil
}

// patch is empty for a file that awaits no review, as diff is.
func (k *keeper) patch(_ context.Context, file string) (any, error) {
	k.mu.Lock()
	r, err := k.review(file)
	k.mu.Unlock()
	if errors.Is(err, errWhichFile) {
		return nil, err
	}
	return changes.Unify(r.base, r.present), nil
}

func (k *keeper) baseline(_ context.Context, file string) (any, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	r, err := k.review(file)
	return changes.Before(r.base, r.present), err
}

// hunk finds a choice in the diff as it is now. It needs mu.
func (k *keeper) hunk(choice changes.Choice) (review, changes.Hunk, error) {
	r, err := k.review(choice.File)
	if err != nil {
		return r, changes.Hunk{}, err
	}
	hunks := changes.Hunks(r.base, r.present)
	at := slices.IndexFunc(hunks, func(h changes.Hunk) bool { return h.ID == choice.Hunk })
	if at < 0 || !changes.Divisible(r.base, r.present) {
		k.listing.expire()
		return r, changes.Hunk{}, errStale
	}
	return r, hunks[at], nil
}

// acceptHunk moves the baseline, and touches no file of the project.
func (k *keeper) acceptHunk(choice changes.Choice) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	r, hunk, err := k.hunk(choice)
	if err != nil {
		return err
	}
	base, err := k.store.Revise(r.base.State, hunk.Accepted(r.base, r.present))
	if err != nil {
		return fmt.Errorf("the hunk was not accepted: %w", err)
	}
	file := k.ledger().Files[r.revert.Path]
	if file.Base = (&history.Version{State: base, Edit: file.Base.Edit}); base.Same(r.present.State) || base.Same(file.Left.State) {
		file.Base = nil
	}
	return k.save()
}

// revertHunk asks first if the file is in conflict: the hunk may hold what someone else wrote.
func (k *keeper) revertHunk(ctx context.Context, choice changes.Choice) (any, error) {
	k.mu.Lock()
	r, hunk, err := k.hunk(choice)
	k.mu.Unlock()
	if err != nil {
		return nil, err
	}
	wanted := changes.Side{Content: hunk.Reverted(r.base, r.present)}
	if wanted.State, err = k.store.Revise(r.present.State, wanted.Content); err != nil {
		return nil, fmt.Errorf("no file was touched: %w", err)
	}
	s := step{Change: r.revert, present: r.present.State, conflict: conflicts(r.revert, r.present.State), partial: !wanted.Same(r.base.State)}
	s.After.State = wanted.State
	s.difference, _ = changes.Compare(r.present, wanted)
	return k.putBack(ctx, []step{s}, false)
}
