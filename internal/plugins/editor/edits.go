package editor

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

const (
	maxErrorsTold  = 20
	maxMessageSize = 400
)

// problem is an error that the editor shows. Its line counts from 0.
type problem struct {
	FilePath string `json:"filePath"`
	Message  string `json:"message"`
	Line     int    `json:"line"`
}

// watchEdits keeps an edit from clashing with unsaved changes, and tells the model of the errors that it causes.
func (e *editor) watchEdits() {
	var known sync.Map // a call's id → the errors before it
	plugin.BeforeCall.On(e.host, func(ctx context.Context, c tool.Call) error {
		if len(c.Writes) == 0 {
			return nil
		}
		if err := e.saveFirst(ctx, c); err != nil {
			return err
		}
		if before, err := call[[]problem](ctx, e.bridge, "getErrors", params{"filePaths": c.Writes}); err == nil {
			known.Store(c.ID, before)
			context.AfterFunc(ctx, func() { known.Delete(c.ID) }) // a later guard may refuse it
		}
		return nil
	})
	plugin.AfterCall.Amend(e.host, func(ctx context.Context, c tool.Call, result tool.Result) (tool.Result, error) {
		before, watched := known.LoadAndDelete(c.ID)
		if !watched || result.IsError {
			return result, nil
		}
		after, _ := call[[]problem](ctx, e.bridge, "getErrors", params{"filePaths": c.Writes, "edited": true})
		if caused := added(before.([]problem), after); len(caused) > 0 {
			result.Content = append(result.Content, llm.Text(e.describe(caused)))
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

// added compares without lines, since an edit moves the errors below it.
func added(before, after []problem) (caused []problem) {
	known := map[problem]int{}
	for _, p := range before {
		known[problem{FilePath: p.FilePath, Message: p.Message}]++
	}
	for _, p := range after {
		key := problem{FilePath: p.FilePath, Message: p.Message}
		known[key]--
		if known[key] < 0 {
			caused = append(caused, p)
		}
	}
	return caused
}

func (e *editor) describe(caused []problem) string {
	var text strings.Builder
	text.WriteString("\nVS Code reports errors that it did not before this change:")
	for _, p := range caused[:min(len(caused), maxErrorsTold)] {
		message := strings.Join(strings.Fields(p.Message), " ")
		fmt.Fprintf(&text, "\n%s:%d: %.*s", e.short(p.FilePath), p.Line+1, maxMessageSize, message)
	}
	if more := len(caused) - maxErrorsTold; more > 0 {
		fmt.Fprintf(&text, "\nand %d more", more)
	}
	return text.String()
}

func (e *editor) short(path string) string {
	if inside, err := filepath.Rel(e.host.Info().WorkDir, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}
