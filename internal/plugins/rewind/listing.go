package rewind

import (
	"context"
	"errors"
	"sync"

	"archimedes/internal/jsonx"
	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/protocol"
)

// listing is the published list of changed files. It is worked out beside the agent, which never waits for a diff.
type listing struct {
	stale chan struct{}

	// mu is taken before the keeper's.
	mu    sync.Mutex
	state changes.State
	// differences has those of the last list, by the states that were compared.
	differences map[[2]snapshot.State]changes.Difference
}

func (l *listing) expire() {
	select {
	case l.stale <- struct{}{}:
	default:
	}
}

// keepPublished runs for as long as the session is open.
func (k *keeper) keepPublished(ctx context.Context) {
	defer k.store.Close()
	for ctx.Err() == nil {
		_, _ = k.list(ctx, "") // fails only when ctx ends
		select {
		case <-k.listing.stale:
		case <-ctx.Done():
		}
	}
}

// list holds what awaits review against the disk, and publishes it.
func (k *keeper) list(ctx context.Context, _ string) (any, error) {
	l := &k.listing
	l.mu.Lock()
	defer l.mu.Unlock()
	k.mu.Lock()
	pending := k.ledger().Pending()
	ids := k.ids(pending)
	k.mu.Unlock()

	state, differences := changes.State{Files: []changes.File{}}, map[[2]snapshot.State]changes.Difference{}
	for i, revert := range pending {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		base, present := revert.After.State, k.onDisk(revert.Path)
		if present.Same(base) {
			continue
		}
		compared := [2]snapshot.State{base, present.State}
		difference, known := l.differences[compared]
		if !known {
			difference, _ = changes.Compare(k.stored(base), present)
		}
		differences[compared] = difference
		state.Files = append(state.Files, changes.File{
			ID: ids[i], Path: revert.Path, Difference: difference, Conflict: present.Known() && conflicts(revert, present.State),
			Edition: changes.Edition(base, present.State),
		})
	}
	// A session that changes no file publishes nothing.
	if len(state.Files)+len(l.state.Files) > 0 {
		k.host.Publish(jsonx.MustMarshal(state))
	}
	l.state, l.differences = state, differences
	return state, nil
}

// diff yields an empty preview for a file that awaits no review: a view may ask just as it is accepted.
func (k *keeper) diff(_ context.Context, file string) (any, error) {
	if file == "" {
		return nil, errors.New("a diff needs the id or path of a file")
	}
	l := &k.listing
	l.mu.Lock()
	defer l.mu.Unlock()
	k.mu.Lock()
	plan, _ := k.chosen(file)
	ids := k.ids(plan)
	k.mu.Unlock()
	if len(plan) == 0 {
		return changes.Preview{}, nil
	}
	_, preview := changes.Compare(k.stored(plan[0].After.State), k.onDisk(plan[0].Path))
	preview.ID = ids[0]
	k.host.Publish(jsonx.MustMarshal(changes.State{Files: l.state.Files, Preview: &preview}))
	return preview, nil
}

// ids needs the keeper's mu.
func (k *keeper) ids(plan []history.Change) (ids []int) {
	for _, change := range plan {
		ids = append(ids, k.ledger().Files[change.Path].ID)
	}
	return ids
}

func (k *keeper) tellList(ctx context.Context, _ string) (any, error) {
	state, err := k.list(ctx, "")
	if err == nil {
		k.host.Notify(protocol.SeverityInfo, describeList(state.(changes.State)))
	}
	return nil, err
}
