package rewind

import (
	"context"
	"errors"
	"slices"
	"sync"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/plugin"
	"archimedes/protocol"
)

// listing is the published list of changed files. It is worked out beside the agent, which never waits for a diff.
type listing struct {
	*changeLog

	// publishing is taken before the change log's mu.
	publishing sync.Mutex
	state      changes.State
	// differences has those of the last list, by the states that were compared.
	differences map[[2]snapshot.State]changes.Difference
}

// keepPublished runs for as long as the session is open.
func (l *listing) keepPublished(ctx context.Context) {
	defer l.store.Close()
	for ctx.Err() == nil {
		commitFollower{l.changeLog}.acceptCommitted(ctx)
		_, _ = l.list(ctx, changes.Choice{}) // fails only when ctx ends
		select {
		case <-l.stale:
		case <-ctx.Done():
		}
	}
}

// list holds what awaits review against the files as they are, and publishes it.
func (l *listing) list(ctx context.Context, _ changes.Choice) (changes.State, error) {
	l.publishing.Lock()
	defer l.publishing.Unlock()
	l.mu.Lock()
	ledger := l.ledger()
	pending := ledger.Pending()
	ids := l.ids(pending)
	state := changes.State{
		Files: []changes.File{}, Gaps: slices.Clone(ledger.Gaps), Undos: len(ledger.Undos), Redos: len(ledger.Redos),
		Unrecorded: changes.DescribeGaps(ledger.Gaps),
	}
	returning := map[int]bool{}
	for _, revert := range pending {
		returning[revert.After.Edit] = returning[revert.After.Edit] || revert.After.Kind != snapshot.Absent
	}
	l.mu.Unlock()

	differences := map[[2]snapshot.State]changes.Difference{}
	var unmarked []history.Change
	now := l.present(ctx)
	for i, revert := range pending {
		if err := ctx.Err(); err != nil {
			return changes.State{}, err
		}
		base, present := revert.After.State, now(revert.Path)
		if present.Same(base) {
			continue
		}
		compared := [2]snapshot.State{base, present.State}
		difference, known := l.differences[compared]
		if !known {
			difference, _ = changes.Compare(l.stored(base), present)
		}
		differences[compared] = difference
		mark := conflictOf(revert, present.State)
		if !present.Known() || mark == onlyCopy && returning[revert.Before.Edit] {
			mark = ""
		}
		if mark == "" {
			unmarked = append(unmarked, revert)
		}
		state.Files = append(state.Files, changes.File{
			ID: ids[i], Path: revert.Path, Difference: difference, Conflict: mark != "", Caution: string(mark),
			NoteParts: difference.DescribeNote(), Edition: changes.Edition(base, present.State),
		})
	}
	lastCopies := l.lastCopies(ctx, unmarked)
	for i, file := range state.Files {
		if lastCopies[file.Path] {
			state.Files[i].Conflict, state.Files[i].Caution = true, string(onlyCopy)
		}
	}
	// A session that changes no file publishes nothing.
	if !state.IsZero() || !l.state.IsZero() {
		changes.Published.Publish(l.host, state)
	}
	l.state, l.differences = state, differences
	return state, nil
}

// diff yields an empty preview for a file that awaits no review: a view may ask just as it is accepted.
func (l *listing) diff(ctx context.Context, choice changes.Choice) (changes.Preview, error) {
	if choice.File == "" {
		return changes.Preview{}, errors.New("a diff needs the id or path of a file")
	}
	l.publishing.Lock()
	defer l.publishing.Unlock()
	l.mu.Lock()
	plan, _ := l.chosen(choice.File)
	ids := l.ids(plan)
	l.mu.Unlock()
	if len(plan) == 0 {
		return changes.Preview{}, nil
	}
	_, preview := changes.Compare(l.stored(plan[0].After.State), l.present(ctx)(plan[0].Path))
	preview.ID = ids[0]
	state := l.state
	state.Preview = &preview
	changes.Published.Publish(l.host, state)
	return preview, nil
}

// ids needs mu.
func (l *listing) ids(plan []history.Change) (ids []int) {
	for _, change := range plan {
		ids = append(ids, l.ledger().Files[change.Path].ID)
	}
	return ids
}

func (l *listing) notifyList(ctx context.Context, all changes.Choice) (plugin.None, error) {
	state, err := l.list(ctx, all)
	if err != nil {
		return plugin.None{}, err
	}
	if l.host.Info().Running {
		state.Gaps = append(slices.Clip(state.Gaps), "what a command changes, until it ends")
	}
	l.host.Notify(protocol.SeverityInfo, describeList(state))
	return plugin.None{}, nil
}
