package rewind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/store/safefile"
	"archimedes/plugin"
	"archimedes/protocol"
)

// reviewer accepts or reverts what awaits review.
type reviewer struct{ *changeLog }

// chosen returns the changes that would revert a file and the other end of its move, or all files. It needs mu.
func (log *changeLog) chosen(file string) ([]history.Change, error) {
	ledger := log.ledger()
	pending := ledger.Pending()
	if len(pending) == 0 {
		return nil, errors.New(changes.State{Gaps: ledger.Gaps}.Empty())
	}
	if file == "" {
		return pending, nil
	}
	path := log.host.Shell("").Env.Abs(log.workDir, strings.Trim(strings.TrimPrefix(file, "@"), `"'`))
	for _, matches := range []func(history.Change) bool{
		func(change history.Change) bool { return strconv.Itoa(ledger.Files[change.Path].ID) == file },
		func(change history.Change) bool { return change.Path == file || change.Path == log.name(path) },
		func(change history.Change) bool { return change.Path == log.name(safefile.RealPath(path)) },
	} {
		if at := slices.IndexFunc(pending, matches); at >= 0 {
			return ledger.WithOtherEnd(pending[at]), nil
		}
	}
	return nil, fmt.Errorf("no changed file has the id or path %q; /rewind-list shows them", file)
}

func (r reviewer) accept(ctx context.Context, choice changes.Choice) (plugin.None, error) {
	if choice.Hunk != "" {
		return plugin.None{}, r.acceptHunk(ctx, choice)
	}
	return plugin.None{}, r.acceptFile(choice.File)
}

func (r reviewer) acceptFile(file string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	plan, err := r.chosen(file)
	if ledger := r.ledger(); err != nil && file == "" && len(ledger.Gaps) > 0 {
		ledger.Gaps = nil
		r.host.Notify(protocol.SeverityInfo, "Accepted the files as they are.")
		return r.save()
	} else if err != nil {
		return err
	}
	var names []string
	for _, change := range plan {
		names = append(names, change.Path)
	}
	r.ledger().Accept(names...)
	if file == "" {
		r.ledger().Gaps = nil
	}
	if err := r.save(); err != nil {
		return err
	}
	r.host.Notify(protocol.SeverityInfo, "Accepted "+nameOrCount(names)+".")
	return nil
}

func (r reviewer) revert(ctx context.Context, choice changes.Choice) (changes.Outcome, error) {
	if choice.Hunk != "" {
		return r.revertHunk(ctx, choice)
	}
	r.mu.Lock()
	plan, err := r.chosen(choice.File)
	r.mu.Unlock()
	if err != nil {
		return changes.Outcome{}, err
	}
	return restorer(r).confirmAndRestore(ctx, planner(r).check(ctx, plan), restoring)
}
