package lsp

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"sync"
	"time"

	"archimedes/internal/agent/tools/problems"
	"archimedes/internal/store/safefile"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

// editPatience is how long the result of an edit waits for its errors.
const editPatience = 3 * time.Second

// watcher follows one agent's calls.
type watcher struct {
	*agent
	// planned has, by a call's id, its edits without their outcome.
	planned sync.Map
	// told has the places of the errors that an editor has reported, which need not be told again.
	told sync.Map
}

func watchEdits(a *agent) {
	w := &watcher{agent: a}
	plugin.BeforeCall.On(a.host, w.before)
	plugin.AfterCall.Amend(a.host, w.after)
	plugin.BeforeRun.On(a.host, func(context.Context, *llm.Message) error {
		w.expectChanges()
		return nil
	})
	plugin.BeforeSettle.Amend(a.host, w.settle)
}

func (w *watcher) expectChanges() {
	for _, s := range w.pool.running(w.root()) {
		s.stale.Store(true)
	}
}

// serving returns a file's real path and its server, which is nil unless it is one of the project's sources.
func (w *watcher) serving(path string) (string, *server) {
	path = safefile.RealPath(path)
	if !within(w.root(), path) {
		return path, nil
	}
	s, _ := w.serverFor(path) // most files have none
	return path, s
}

func (w *watcher) before(ctx context.Context, call tool.Call) error {
	edits := map[*edit]*server{}
	for _, path := range call.Writes {
		path, s := w.serving(path)
		if s == nil {
			continue
		}
		if text, err := readText(path); err == nil || errors.Is(err, fs.ErrNotExist) {
			edits[&edit{path: path, before: text, isNew: err != nil}] = s
		}
	}
	if len(edits) > 0 {
		w.planned.Store(call.ID, edits)
		context.AfterFunc(ctx, func() { w.planned.Delete(call.ID) }) // it may never run
	}
	return nil
}

func (w *watcher) after(ctx context.Context, call tool.Call, result tool.Result) (tool.Result, error) {
	planned, _ := w.planned.LoadAndDelete(call.ID)
	edits, _ := planned.(map[*edit]*server)
	switch {
	case call.Name == "read" && !result.IsError:
		w.warmUp(call.Reads)
	case call.Effect != tool.Reads && len(edits) == 0:
		w.expectChanges()
	}
	for _, p := range problems.Reported(result) {
		w.told.Store(placeOf(p), true)
	}
	cause := "an earlier edit"
	if w.check(ctx, edits) {
		cause = "this change"
	}
	for name, found := range w.untold(ctx) {
		result = problems.Report(result, heading(name, cause), w.workDir(), found)
	}
	return result, nil
}

func heading(server, cause string) string {
	return server + " reports errors that it did not before " + cause + ":"
}

func placeOf(p problems.Problem) string { return p.Path + ":" + strconv.Itoa(p.Line) }

// warmUp starts a server with a file, by which some find the project to load.
func (w *watcher) warmUp(paths []string) {
	for _, path := range paths {
		path, s := w.serving(path)
		if s == nil || s.warm.Swap(true) {
			continue
		}
		s.submit(&job{author: w.agent, do: func(_ context.Context, files *documents) error { return files.load(path) }})
	}
}

// check hands the edits to their servers, and reports whether all was checked in time.
func (w *watcher) check(ctx context.Context, edits map[*edit]*server) (checked bool) {
	ctx, cancel := context.WithTimeout(ctx, editPatience)
	defer cancel()
	jobs := map[*job]*server{}
	for e, s := range edits {
		var err error
		e.after, err = readText(e.path)
		if err == nil && (e.isNew || e.after != e.before) {
			s.warm.Store(true)
			jobs[s.submit(&job{author: w.agent, edit: e})] = s
		}
	}
	checked = len(jobs) > 0
	for j, s := range jobs {
		if s.late.Load() {
			return false
		}
		select {
		case <-j.done:
		case <-ctx.Done():
			s.late.Store(s.hasJob(func(other *job) bool { return other == j }))
			return false
		}
	}
	return checked
}

func (w *watcher) isOwnEdit(j *job) bool { return j.author == w.agent && j.edit != nil }

// untold yields the agent's new errors by server. Those of a server that has yet to see an edit may be mended already.
func (w *watcher) untold(ctx context.Context) iter.Seq2[string, []problems.Problem] {
	return func(yield func(string, []problems.Problem) bool) {
		for _, s := range w.pool.running(w.root()) {
			if s.hasJob(w.isOwnEdit) {
				continue
			}
			found := s.ledger.take(w.agent)
			if len(found) == 0 {
				continue
			}
			withheld := w.withheld(ctx)
			found = slices.DeleteFunc(found, func(p problems.Problem) bool {
				place := placeOf(problems.Problem{Path: problems.Short(w.workDir(), p.Path), Line: p.Line})
				_, told := w.told.LoadAndDelete(place)
				return told || withheld(p.Path)
			})
			if len(found) > 0 && !yield(s.spec.Name, found) {
				return
			}
		}
	}
}

// settle keeps the model from finishing before it has heard of errors that came after its last call.
func (w *watcher) settle(ctx context.Context, _ *llm.Message, next plugin.Continuation) (plugin.Continuation, error) {
	waiting, cancel := context.WithTimeout(ctx, editPatience)
	defer cancel()
	for _, s := range w.pool.running(w.root()) {
		if j := s.lastJob(w.isOwnEdit); j != nil {
			select {
			case <-j.done:
			case <-waiting.Done():
			}
		}
	}
	for name, found := range w.untold(ctx) {
		text := w.host.Secrets().Mask(problems.Describe(heading(name, "an earlier edit"), w.workDir(), found))
		next.Messages = append(next.Messages, &llm.Message{
			Role: llm.RoleCustom, CustomType: "new-errors", Display: true, Content: llm.Content{llm.Text(text)},
			Timestamp: llm.Now(),
		})
	}
	return next, nil
}
