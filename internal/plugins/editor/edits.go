package editor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"archimedes/internal/agent/tools/problems"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

// maxComparedBytes is the largest file whose lines are followed through an edit.
const maxComparedBytes = 2 << 20

// What the model is told of a file.
const (
	unsavedNote = "\nThe user has unsaved changes to %s. read and grep show them, but commands do not."
	goneNote    = "\n%s is gone from the disk, but the user has unsaved changes to it, which no moved copy has. " +
		"Their editor keeps them under that name, where read finds them once the file is back. Tell the user."
	clashNote = "\nThe user has unsaved changes to lines of %s that this changed too. Their editor now has both " +
		"versions between conflict markers, for them to choose. Read it before you change it again."
	crossedNote = "\nThe user saved %s while your call or job ran. If that wrote to it, check that it has both changes."
)

// snapshot is how things stood before a call.
type snapshot struct {
	errors []problems.Problem
	// texts are by path.
	texts map[string]string
}

func readAll(unsaved buffers.Unsaved, paths []string) map[string]string {
	texts := map[string]string{}
	for _, path := range paths {
		if data, found := unsaved.Of(path); found {
			texts[path] = string(data)
		} else if data, err := safefile.Read(path, maxComparedBytes); err == nil {
			texts[path] = string(data)
		}
	}
	return texts
}

// watchEdits keeps the buffers and the files in step round each call that may change them, and tells the model of the
// errors that an edit causes.
func (e *editor) watchEdits() {
	var known sync.Map // a call's id → its snapshot
	var writing writers
	watchCommand := func(ctx context.Context, _ plugin.None, other shell.Watcher) (shell.Watcher, error) {
		return shell.Both(other, writing.addCommand(newWriter(ctx, e.bridge))), nil
	}
	plugin.BeforeCommand.Amend(e.host, watchCommand)
	plugin.BeforeCall.On(e.host, func(ctx context.Context, c tool.Call) error {
		if c.Effect == tool.Mutates && !c.Watched && c.Writes == nil {
			w := writing.addCall(ctx, c.ID, newWriter(ctx, e.bridge))
			w.Begin(shell.Command{})
			w.Unwatched(false)
			w.toolStarted()
		}
		if len(c.Writes) == 0 {
			return nil
		}
		before, err := await[[]problems.Problem](ctx, e.bridge, "getErrors", params{"filePaths": c.Writes})
		w := e.bridge.flush(ctx, c.Writes) // after the wait, in which the person may have typed
		writing.addCall(ctx, c.ID, w).toolStarted()
		if err == nil {
			known.Store(c.ID, snapshot{before, readAll(nil, c.Writes)})
			context.AfterFunc(ctx, func() { known.Delete(c.ID) }) // a later guard may refuse it
		}
		return nil
	})
	plugin.AfterCall.Amend(e.host, func(ctx context.Context, c tool.Call, result tool.Result) (tool.Result, error) {
		written, crossed := writing.collect(c.ID)
		result = e.withNotes(result, crossedNote, crossed)
		if c.Effect == tool.Mutates {
			result = e.withNotes(result, clashNote, e.bridge.merge(context.WithoutCancel(ctx), written))
		}
		if before, watched := known.LoadAndDelete(c.ID); watched && !result.IsError {
			result = e.withErrors(ctx, result, c.Writes, before.(snapshot))
		}
		return result, nil
	})
}

// watchUnsaved tells the model, once for each file of the project, that its commands do not see what it reads, and
// that a move or a removal has left the person's text behind.
func (e *editor) watchUnsaved() {
	var told sync.Map // a file's path → the last note on it
	plugin.AfterCall.Amend(e.host, func(ctx context.Context, c tool.Call, result tool.Result) (tool.Result, error) {
		isCommand := c.Name == "bash"
		if !isCommand && c.Effect != tool.Mutates {
			return result, nil
		}
		for _, each := range e.bridge.dirty(ctx) {
			path, note := each.FilePath, unsavedNote
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				note = goneNote
			} else if !isCommand {
				continue
			}
			if last, _ := told.Swap(path, note); last != note && filepath.IsLocal(e.short(path)) {
				result = e.withNotes(result, note, []string{path})
			}
		}
		return result, nil
	})
}

func (e *editor) withNotes(result tool.Result, note string, paths []string) tool.Result {
	for _, path := range paths {
		result.Content = append(slices.Clip(result.Content), llm.Text(fmt.Sprintf(note, e.short(path))))
	}
	return result
}

func (e *editor) withErrors(ctx context.Context, result tool.Result, paths []string, before snapshot) tool.Result {
	after, _ := await[[]problems.Problem](ctx, e.bridge, "getErrors", params{"filePaths": paths, "edited": true})
	changes := map[string]*problems.Change{}
	for path, text := range readAll(e.bridge.Unsaved(ctx), paths) {
		changes[path] = problems.Compare(before.texts[path], text)
	}
	caused := problems.Added(before.errors, after, changes)
	if len(caused) == 0 {
		return result
	}
	const heading = "VS Code reports errors that it did not before this change:"
	return problems.Report(result, heading, e.host.Info().WorkDir, caused)
}

func (e *editor) short(path string) string { return problems.Short(e.host.Info().WorkDir, path) }
