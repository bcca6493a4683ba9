// Package track follows the files that the agent's calls touch. It keeps what each held before the first touch, and
// notices when someone else writes to one meanwhile. Its cost follows the changes, and not the project.
package track

import (
	"io/fs"
	"maps"
	"sync"

	"archimedes/internal/plugins/rewind/snapshot"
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
	// Head is the commit that was checked out before the changes, or "" if that is not known.
	Head string
	// Held returns what a file held before this or a running step touched it, if one has. It is for use while
	// recording.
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
	// leavingDir is the old name of the last directory that was to be moved with it.
	leavingDir string
	// left is its stamp when it was last reported.
	left string
	// mode has its permissions as the steps left them.
	mode  fs.FileMode
	steps map[*Step]bool
	// declared counts the steps that write it unwatched.
	declared int
	expected expectedEvents
}

// Tracker is that of one session's agents. It is safe for concurrent use.
type Tracker struct {
	store   *snapshot.Store
	project Project

	mu      sync.Mutex
	steps   map[*Step]bool
	entries map[string]*entry
	scratch scratchFiles
	// newDirs has the directories that the running steps made.
	newDirs map[string]bool
	monitor *monitor
	journal journal
	// inTransit is the last file that was reported to be moved away.
	inTransit transit
}

// New touches no file.
func New(store *snapshot.Store, project Project) *Tracker {
	return &Tracker{
		store: store, project: project, journal: journal{store: store},
		steps: map[*Step]bool{}, entries: map[string]*entry{}, scratch: scratchFiles{}, newDirs: map[string]bool{},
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

// End has record store what a step did. Until that returns, the journal answers for it, and other steps wait.
func (t *Tracker) End(s *Step, record func(Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	record(s.collect(nil))
	s.endDeclarations()
	delete(t.steps, s)
	maps.DeleteFunc(t.entries, func(_ string, e *entry) bool {
		delete(e.steps, s)
		return len(e.steps) == 0
	})
	t.scratch.leave(s)
	if len(t.steps) == 0 {
		clear(t.newDirs)
		clear(t.scratch)
	}
	t.compact()
}

// Flush has record store what the running steps have done so far, as a background job needs.
func (t *Tracker) Flush(record func(Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The steps run on, so what they have finished is settled before the files are read.
	t.drainEvents()
	awaited, finished := map[*entry]bool{}, map[*entry]bool{}
	for _, e := range t.entries {
		awaited[e] = e.awaitsCall()
		finished[e] = !awaited[e] && e.expected.closes == 0 && e.declared == 0
	}
	for s := range t.steps {
		record(s.collect(awaited))
	}
	maps.DeleteFunc(t.entries, func(_ string, e *entry) bool { return finished[e] }) // they are the person's again
	t.compact()
}

func (r *Report) add(change Change) {
	// What someone else saved, or what came from elsewhere, may have been copied before it was removed.
	r.Destroyed = r.Destroyed || change.Removed && (change.Shared || change.Imported)
	if !change.Before.Same(change.After) {
		change.Literal = r.Inputs.spellsOut(change.Path)
		r.Changes = append(r.Changes, change)
	}
}

// compact leaves the journal with what is still to be recorded.
func (t *Tracker) compact() {
	if len(t.entries)+len(t.scratch) == 0 && t.monitor != nil {
		t.monitor.close()
		t.monitor = nil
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
