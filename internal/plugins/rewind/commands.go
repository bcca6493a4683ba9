package rewind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/jsonx"
	"archimedes/internal/plugin"
	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/protocol"
	"archimedes/internal/safefile"
)

const withOverwrite = "Overwrite"

var (
	errWorking   = errors.New("the agent or a subagent is working: put files back when it has settled")
	errNoChanges = errors.New("there are no changed files")
)

// operation works on the file that an id or a path names, or on all if there is none.
type operation func(ctx context.Context, file string) (any, error)

func (k *keeper) offerCommands() {
	for name, do := range map[string]operation{
		changes.List: k.list, changes.Diff: k.diff, changes.Accept: k.accept, changes.Revert: k.revert, changes.Undo: k.undo,
		changes.Unified: k.patch, changes.Baseline: k.baseline,
	} {
		k.host.AddAction(name, func(ctx context.Context, data jsonx.Value) (any, error) {
			var choice changes.Choice
			if data != nil && jsonx.Unmarshal(data, &choice) != nil {
				return nil, errors.New(`data must be like {"file": "an id or a path"}`)
			}
			switch {
			case choice.Hunk != "" && name == changes.Accept:
				return nil, k.acceptHunk(choice)
			case choice.Hunk != "" && name == changes.Revert:
				return k.revertHunk(ctx, choice)
			}
			return do(ctx, choice.File)
		})
	}
	k.addCommand("rewind-list", "List the files that the agent changed", k.tellList)
	k.addCommand("rewind-accept", "Keep the agent's changes to all files", k.accept)
	k.addCommand("rewind-accept-file", "Keep the changes to one file, by id or path", k.accept)
	k.addCommand("rewind-revert", "Revert the agent's changes to all files", k.revert)
	k.addCommand("rewind-revert-file", "Revert the changes to one file, by id or path", k.revert)
	k.addCommand("rewind-undo", "Undo the last rewind or revert", k.undo)
}

func (k *keeper) addCommand(name, description string, do operation) {
	k.host.AddCommand(plugin.Command{Name: name, Description: description, Run: func(ctx context.Context, arguments string) error {
		var err error
		switch file, takesFile := strings.TrimSpace(arguments), strings.HasSuffix(name, "-file"); {
		case takesFile && file == "":
			err = fmt.Errorf("/%s needs an id or a path; /rewind-list shows them", name)
		case !takesFile && file != "":
			err = fmt.Errorf("/%s takes no argument", name)
		default:
			_, err = do(ctx, file)
		}
		k.warn(err)
		return nil
	}})
}

// chosen returns the changes that would revert a file, or all files. It needs mu.
func (k *keeper) chosen(file string) ([]history.Change, error) {
	ledger := k.ledger()
	pending := ledger.Pending()
	if len(pending) == 0 {
		return nil, errNoChanges
	}
	if file == "" {
		return pending, nil
	}
	path := k.host.Shell("").Env.Abs(k.workDir, strings.Trim(strings.TrimPrefix(file, "@"), `"'`))
	for _, matches := range []func(history.Change) bool{
		func(change history.Change) bool { return strconv.Itoa(ledger.Files[change.Path].ID) == file },
		func(change history.Change) bool { return change.Path == file || change.Path == k.name(path) },
		func(change history.Change) bool { return change.Path == k.name(safefile.RealPath(path)) },
	} {
		if at := slices.IndexFunc(pending, matches); at >= 0 {
			return pending[at : at+1], nil
		}
	}
	return nil, fmt.Errorf("no changed file has the id or path %q; /rewind-list shows them", file)
}

func (k *keeper) accept(_ context.Context, file string) (any, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	plan, err := k.chosen(file)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, change := range plan {
		k.ledger().Files[change.Path].Base, names = nil, append(names, change.Path)
	}
	if err := k.save(); err != nil {
		return nil, err
	}
	k.host.Notify(protocol.SeverityInfo, "Accepted "+nameOrCount(names)+".")
	return nil, nil
}

func (k *keeper) revert(ctx context.Context, file string) (any, error) {
	k.mu.Lock()
	plan, err := k.chosen(file)
	k.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return k.putBack(ctx, k.survey(plan), false)
}

func (k *keeper) undo(ctx context.Context, _ string) (any, error) {
	k.mu.Lock()
	plan := history.Reversed(k.ledger().Restored)
	k.mu.Unlock()
	if len(plan) == 0 {
		return nil, errors.New("there is no rewind or revert to undo")
	}
	return k.putBack(ctx, k.survey(plan), true)
}

// putBack asks only about conflicts. With nobody there, it leaves those files alone.
func (k *keeper) putBack(ctx context.Context, steps []step, undoing bool) (any, error) {
	if k.host.Info().Running {
		return nil, errWorking
	}
	title, verb := "Revert", "Reverted"
	if undoing {
		title, verb = "Undo", "Brought back"
	} else if len(steps) == 1 && steps[0].partial {
		verb = "Reverted a hunk of"
	}
	chosen := ""
	if conflicting := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !s.conflict }); len(conflicting) > 0 {
		var err error
		if chosen, err = k.ask(ctx, title, conflictQuestion(conflicting, len(steps))); errors.Is(err, plugin.ErrDismissed) {
			return Outcome{Cancelled: true}, nil
		} else if err != nil && !errors.Is(err, plugin.ErrNobody) {
			return nil, err
		}
	}

	// A run that starts after this check waits for the lock in beforeRun.
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.host.Info().Running {
		return nil, errWorking
	}
	result, err := k.restore(steps, chosen == withOverwrite, undoing)
	if err != nil {
		return nil, err
	}
	k.warn(k.save())
	k.report(verb, result)
	return result, nil
}
