package editor

import (
	"context"
	"fmt"
	"sync"

	"archimedes/internal/agent/tools/problems"
	"archimedes/internal/store/safefile"
	"archimedes/plugin"
	"archimedes/tool"
)

// maxComparedBytes is the largest file whose lines are followed through an edit.
const maxComparedBytes = 2 << 20

// snapshot is how things stood before a call.
type snapshot struct {
	errors []problems.Problem
	// texts are by path.
	texts map[string]string
}

func readAll(paths []string) map[string]string {
	texts := map[string]string{}
	for _, path := range paths {
		if data, err := safefile.Read(path, maxComparedBytes); err == nil {
			texts[path] = string(data)
		}
	}
	return texts
}

// watchEdits keeps an edit from clashing with unsaved changes, and tells the model of the errors that it causes.
func (e *editor) watchEdits() {
	var known sync.Map // a call's id → its snapshot
	plugin.BeforeCall.On(e.host, func(ctx context.Context, c tool.Call) error {
		if len(c.Writes) == 0 {
			return nil
		}
		if err := e.saveFirst(ctx, c); err != nil {
			return err
		}
		before, err := call[[]problems.Problem](ctx, e.bridge, "getErrors", params{"filePaths": c.Writes})
		if err == nil {
			known.Store(c.ID, snapshot{before, readAll(c.Writes)})
			context.AfterFunc(ctx, func() { known.Delete(c.ID) }) // a later guard may refuse it
		}
		return nil
	})
	plugin.AfterCall.Amend(e.host, func(ctx context.Context, c tool.Call, result tool.Result) (tool.Result, error) {
		stored, watched := known.LoadAndDelete(c.ID)
		if !watched || result.IsError {
			return result, nil
		}
		before, changes := stored.(snapshot), map[string]*problems.Change{}
		for path, text := range readAll(c.Writes) {
			changes[path] = problems.Compare(before.texts[path], text)
		}
		after, _ := call[[]problems.Problem](ctx, e.bridge, "getErrors", params{"filePaths": c.Writes, "edited": true})
		if caused := problems.Added(before.errors, after, changes); len(caused) > 0 {
			const heading = "VS Code reports errors that it did not before this change:"
			result = problems.Report(result, heading, e.host.Info().WorkDir, caused)
		}
		return result, nil
	})
}

// saveFirst lets the call go on if the editor does not answer: it has no unsaved changes once it is gone.
func (e *editor) saveFirst(ctx context.Context, c tool.Call) error {
	type document struct {
		IsDirty bool `json:"isDirty"`
	}
	for _, path := range c.Writes {
		if now, _ := call[document](ctx, e.bridge, "checkDocumentDirty", params{"filePath": path}); !now.IsDirty {
			continue
		}
		now, err := call[document](ctx, e.bridge, "saveDocument", params{"filePath": path})
		if err != nil || now.IsDirty {
			const remedy = "ask the user to save or discard them"
			return fmt.Errorf("%s has unsaved changes in VS Code, which could not be saved: %s", e.short(path), remedy)
		}
		if c.Name != "edit" { // which leaves the rest of a file as it is
			const remedy = "read it, and keep them"
			return fmt.Errorf("%s had unsaved changes in VS Code, which are saved now: %s", e.short(path), remedy)
		}
	}
	return nil
}

func (e *editor) short(path string) string { return problems.Short(e.host.Info().WorkDir, path) }
