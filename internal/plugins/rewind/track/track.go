// Package track follows the files that the agent's calls touch. It keeps what each held before the first touch, and
// notices when someone else writes to one meanwhile. Its cost follows the changes, and not the project.
package track

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/shell"
)

// Change is what a step did to a file.
type Change struct {
	snapshot.Change
	// Shared says that someone else wrote to the file meanwhile, or may have.
	Shared bool
	// Removed says that the file was deleted or moved away, even if another has taken its name since.
	Removed bool
	// Imported says that its content was moved here from a place that is not on record.
	Imported bool
	// Literal says that all of its content stands in the command's script.
	Literal bool
}

// Report is what is to be recorded of a step.
type Report struct {
	Changes []Change
	// Gaps name the changes that are not on record.
	Gaps []string
	// Destroyed says that those took away content, which may now live on only in the changed files.
	Destroyed bool
	// Originals may now live on only in what this step or an earlier one wrote.
	Originals Originals
	Inputs    Inputs
	// Head is the commit that was checked out before the changes.
	Head string
	// Held returns what a file held before this or a running step touched it, if one has. It is for use while recording.
	Held func(path string) (snapshot.State, bool)
}

// Matters reports whether there is anything to record.
func (r *Report) Matters() bool { return len(r.Changes)+len(r.Gaps)+len(r.Originals) > 0 }

// entry is a file that running steps have touched.
type entry struct {
	before snapshot.State
	// These are as in a Change.
	shared, removed, imported bool
	// moved says that another file was moved here, and written that a step has written the one that is here.
	moved, written bool
	// left is its stamp when it was last heard of.
	left string
	// mode has its permissions as the steps left them.
	mode  fs.FileMode
	steps map[*Step]bool
	// declared counts the steps that write it unwatched.
	declared int
	awaited  awaited
}

// Tracker is that of one session's agents. It is safe for concurrent use.
type Tracker struct {
	store   *snapshot.Store
	project Project

	mu      sync.Mutex
	steps   map[*Step]bool
	entries map[string]*entry
	// newDirs has the directories that the running steps made.
	newDirs map[string]bool
	witness *witness
	journal journal
	// inTransit is the last file that was heard to be moved away.
	inTransit transit
}

// New touches no file.
func New(store *snapshot.Store, project Project) *Tracker {
	return &Tracker{
		store: store, project: project, journal: journal{store: store},
		steps: map[*Step]bool{}, entries: map[string]*entry{}, newDirs: map[string]bool{},
	}
}

// HandOver is for a reload, which background jobs outlast. If a step is running, the tracker goes on with another
// store, and taken is called before any more is recorded.
func (t *Tracker) HandOver(store *snapshot.Store, project Project, taken func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.steps) > 0 {
		t.store, t.journal.store, t.project = store, store, project
		taken()
	}
}

// Step is one command, or one call of a tool.
type Step struct {
	tracker *Tracker
	ctx     context.Context
	began   time.Time
	// report has all but the changes.
	report Report
	// pending is a gap that holds only if the step never ends.
	pending string
	scope   scope
	// inputs is for a command, and declared for a tool that says which files it writes.
	inputs   inputFinder
	declared map[string]declaration
}

// Begin starts a step, which must be passed to End.
func (t *Tracker) Begin(ctx context.Context) *Step {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &Step{tracker: t, ctx: context.WithoutCancel(ctx), began: time.Now(), declared: map[string]declaration{}}
	s.scope.unrecorded = map[string]bool{}
	t.steps[s] = true
	return s
}

// Runs says that the step is a command.
func (s *Step) Runs(command shell.Command) { s.inputs = inputFinder{step: s, command: command} }

// Miss notes a gap.
func (s *Step) Miss(gap string) {
	s.tracker.mu.Lock()
	defer s.tracker.mu.Unlock()
	s.miss(gap)
}

// MissIfKilled notes a gap for the next start to find, if this process dies before the step ends.
func (s *Step) MissIfKilled(gap string) {
	t := s.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	s.pending = gap
	t.journal.add(line{Gap: gap})
}

func (s *Step) miss(gap string) {
	if !slices.Contains(s.report.Gaps, gap) {
		s.report.Gaps = append(s.report.Gaps, gap)
		s.tracker.journal.add(line{Gap: gap})
	}
}

func (s *Step) destroy() {
	if !s.report.Destroyed {
		s.report.Destroyed = true
		s.tracker.journal.add(line{Destroyed: true})
	}
}

func (s *Step) noteHead() {
	if s.report.Head == "" {
		s.report.Head = s.tracker.project.Repo().Head(s.ctx)
		s.tracker.journal.add(line{Head: s.report.Head})
	}
}

// touch returns a file's entry, once what it holds is kept and journalled.
func (s *Step) touch(path string) *entry {
	t := s.tracker
	s.noteHead()
	e := t.entries[path]
	if e == nil {
		e = &entry{before: t.store.Keep(path), steps: map[*Step]bool{}}
		e.mode = e.before.Mode
		if e.before.Kind == snapshot.Absent {
			dir := filepath.Dir(path)
			for range e.before.NewDirs {
				dir = filepath.Dir(dir)
			}
			for ; t.newDirs[dir]; dir = filepath.Dir(dir) {
				e.before.NewDirs++
			}
		}
		t.entries[path] = e
		t.journal.add(e.line(path))
	}
	e.steps[s] = true
	return e
}

// End has record store what a step did. Until that returns, the journal answers for it, and other steps wait.
func (t *Tracker) End(s *Step, record func(Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	record(s.collect())
	s.endDeclarations()
	delete(t.steps, s)
	maps.DeleteFunc(t.entries, func(_ string, e *entry) bool {
		delete(e.steps, s)
		return len(e.steps) == 0
	})
	if len(t.steps) == 0 {
		clear(t.newDirs)
	}
	t.tidy()
}

// Flush has record store what the running steps have done so far, as a background job needs.
func (t *Tracker) Flush(record func(Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for s := range t.steps {
		record(s.collect())
	}
	// A file that nobody has open is the person's again.
	maps.DeleteFunc(t.entries, func(_ string, e *entry) bool { return e.awaited.closes == 0 && e.declared == 0 })
	t.tidy()
}

// collect reports the step's files, and starts them afresh for any step that goes on.
func (s *Step) collect() Report {
	t := s.tracker
	report := s.report
	report.Inputs = s.inputs.found
	s.report = Report{}
	var changes []Change
	for path, e := range t.entries {
		if e.steps[s] {
			changes = append(changes, Change{Change: snapshot.Change{Path: path, Before: e.before}})
		}
	}
	changes = s.withoutOutputs(changes, &report)
	held := map[string]snapshot.State{}
	report.Held = func(path string) (snapshot.State, bool) {
		before, known := held[path]
		if e := t.entries[path]; e != nil && !known {
			return e.before, true
		}
		return before, known
	}
	for i := range changes {
		changes[i].After = t.store.Keep(changes[i].Path)
	}
	t.hear() // after the reading, so that no save can slip in between
	for _, change := range changes {
		e := t.entries[change.Path]
		held[change.Path] = e.before
		change.Shared = e.shared || s.differsFromDeclared(change.Change)
		change.Removed, change.Imported = e.removed, e.imported
		e.before, e.shared, e.removed, e.imported, e.written = change.After, false, false, false, false
		t.store.Unshare(change.Path, change.After)
		report.add(change)
	}
	report.sort()
	return report
}

func (r *Report) add(change Change) {
	// What someone else saved, or what came from elsewhere, may have been copied before it was removed.
	r.Destroyed = r.Destroyed || change.Removed && (change.Shared || change.Imported)
	if !change.Before.Same(change.After) {
		change.Literal = r.Inputs.spellsOut(change.Path)
		r.Changes = append(r.Changes, change)
	}
}

// tidy leaves the journal with what is still to be recorded.
func (t *Tracker) tidy() {
	if len(t.entries) == 0 && t.witness != nil {
		t.witness.close()
		t.witness = nil
	}
	var lines []line
	for s := range t.steps {
		destroyed := s.report.Destroyed || len(s.report.Originals) > 0
		if s.report.Head != "" || destroyed || s.pending != "" {
			lines = append(lines, line{Head: s.report.Head, Destroyed: destroyed, Gap: s.pending})
		}
		if !s.inputs.found.empty() {
			lines = append(lines, line{Inputs: s.inputs.found})
		}
		for _, gap := range s.report.Gaps {
			lines = append(lines, line{Gap: gap})
		}
	}
	for path, e := range t.entries {
		lines = append(lines, e.line(path))
	}
	t.journal.replace(lines)
}
