package rewind

import (
	"context"

	"archimedes/internal/plugin"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/safefile"
	"archimedes/internal/tool"
)

// recorder looks at the files just before and just after each call of one agent's that may change them.
// Such calls run one at a time.
type recorder struct {
	keeper *keeper
	agent  plugin.Host
	// compare, if set, finds the changes of the call in progress, which began after so many records.
	compare comparison
	began   int
}

type comparison func(context.Context) ([]snapshot.Change, error)

// beforeCall refuses nothing: what it fails to see is recorded as unknown.
func (r *recorder) beforeCall(ctx context.Context, call tool.Call) error {
	if call.Effect != tool.Mutates {
		return nil
	}
	k := r.keeper
	if info := k.host.Info(); info.SessionFile == "" && !info.Attended {
		r.compare = nil // nobody could ever ask for these files back
		return nil
	}
	k.mu.Lock()
	r.began = k.records
	k.mu.Unlock()
	if call.Writes != nil {
		r.compare = watchFiles(k.store, call.Writes)
	} else {
		r.compare = watchTree(ctx, k.watcher(r.agent))
	}
	return nil
}

func (r *recorder) afterCall(ctx context.Context, call tool.Call, result tool.Result) tool.Result {
	if call.Effect == tool.Mutates && r.compare != nil {
		// A command that was interrupted has still changed what it changed.
		changes, err := r.compare(context.WithoutCancel(ctx))
		r.keeper.record(changes, err, r.began)
		r.keeper.prune()
	}
	return result
}

func watchFiles(store *snapshot.Store, paths []string) comparison {
	var checks []func() (snapshot.Change, bool)
	for _, path := range paths {
		checks = append(checks, store.Watch(safefile.RealPath(path)))
	}
	return func(context.Context) (changes []snapshot.Change, _ error) {
		for _, check := range checks {
			if change, changed := check(); changed {
				changes = append(changes, change)
			}
		}
		return changes, nil
	}
}

func watchTree(ctx context.Context, watcher *snapshot.Watcher) comparison {
	if watcher == nil {
		return nil
	}
	before, err := watcher.Look(ctx)
	return func(ctx context.Context) ([]snapshot.Change, error) {
		if err != nil {
			return nil, err
		}
		return watcher.Since(ctx, before)
	}
}

// record stores a call's changes, or why they are not known. The call began after so many records.
func (k *keeper) record(found []snapshot.Change, failure error, began int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	gap := ""
	if failure != nil && failure.Error() != k.gap {
		gap, k.gap = failure.Error(), failure.Error()
	}
	if len(found) == 0 && gap == "" {
		return
	}
	ledger := k.ledger()
	k.catchUp()
	k.records++
	var changes []history.Change
	for _, change := range found {
		name := k.name(change.Path)
		if k.recordOf[name] > began {
			// Another agent recorded this file while the call ran, and that much is not to be counted twice.
			if change.Before = ledger.Files[name].Left.State; change.Before.Same(change.After) {
				continue
			}
		}
		before := ledger.Found(name, change.Before)
		noted := history.Change{Path: name, Before: before, After: history.Version{State: change.After, Edit: before.Edit}}
		ledger.Note(noted)
		changes, k.recordOf[name] = append(changes, noted), k.records
	}
	if len(changes) > 0 || gap != "" {
		k.append(changes, gap)
	}
	k.warn(k.save())
}
