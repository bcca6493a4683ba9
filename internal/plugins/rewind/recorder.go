package rewind

import (
	"context"
	"sync"

	"archimedes/internal/plugin"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/tool"
)

// recorder looks at the files just before and just after each call of one agent's that may change them.
// Inside Pi, those of one reply are all vetted first, and then run together.
type recorder struct {
	keeper *keeper
	agent  plugin.Host
	// finishes has the function that records each call in progress, by its id.
	finishes sync.Map
}

// beforeCall refuses nothing: what it fails to see is recorded as unknown.
func (r *recorder) beforeCall(ctx context.Context, call tool.Call) error {
	if call.Effect != tool.Mutates {
		return nil
	}
	k := r.keeper
	if info := k.host.Info(); info.SessionFile == "" && !info.Attended {
		return nil // nobody could ever ask for these files back
	}
	var watcher *snapshot.Watcher
	if call.Writes == nil {
		watcher = k.watcher(r.agent)
	}
	if watcher == nil && len(call.Writes) == 0 {
		return nil
	}
	w, leave := k.watch(ctx, watcher, call.Writes)
	stop := context.AfterFunc(ctx, leave) // a call that is stopped before it runs gets no afterCall
	r.finishes.Store(call.ID, func() {
		k.settle(context.WithoutCancel(ctx), w) // a command that was interrupted has still changed what it changed
		stop()
		leave()
		k.prune()
	})
	return nil
}

func (r *recorder) afterCall(_ context.Context, call tool.Call, result tool.Result) tool.Result {
	if finish, ok := r.finishes.LoadAndDelete(call.ID); ok {
		finish.(func())()
	}
	return result
}

// record stores a window's changes, or why they are not known. It began after so many records.
// It needs the mu of the windows.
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
	k.windows.records++
	var changes []history.Change
	for _, change := range found {
		name := k.name(change.Path)
		if k.windows.recordOf[name] > began {
			// Another window has recorded this file meanwhile, and that much is not to be counted twice.
			if change.Before = ledger.Files[name].Left.State; change.Before.Same(change.After) {
				continue
			}
		}
		before := ledger.Found(name, change.Before)
		noted := history.Change{Path: name, Before: before, After: history.Version{State: change.After, Edit: before.Edit}}
		ledger.Note(noted)
		changes, k.windows.recordOf[name] = append(changes, noted), k.windows.records
	}
	if len(changes) > 0 || gap != "" {
		k.append(changes, gap)
	}
	k.warn(k.save())
}
