package track

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell"
)

// Step is one command, or one call of a tool.
type Step struct {
	tracker *Tracker
	ctx     context.Context
	began   time.Time
	// report has all but the changes.
	report Report
	// askedHead keeps a git that fails from being run again for each file.
	askedHead bool
	// pending is a gap that holds only if the step never ends.
	pending string
	scope   scope
	// scratchDirs has the directories in which it has written off the record.
	scratchDirs map[string]bool
	// inputs is for a command, and declared for a tool that says which files it writes.
	inputs   inputFinder
	declared map[string]declaration
}

// Begin starts a step, which must be passed to End.
func (t *Tracker) Begin(ctx context.Context) *Step {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &Step{tracker: t, ctx: context.WithoutCancel(ctx), began: time.Now(), declared: map[string]declaration{}}
	s.scope = newScope(s)
	s.scratchDirs = map[string]bool{}
	t.steps[s] = true
	return s
}

// Runs says that the step is a command.
func (s *Step) Runs(command shell.Command) {
	s.tracker.mu.Lock()
	defer s.tracker.mu.Unlock()
	s.inputs = inputFinder{step: s, command: command}
}

// AddGap notes a gap.
func (s *Step) AddGap(gap string) {
	s.tracker.mu.Lock()
	defer s.tracker.mu.Unlock()
	s.addGap(gap)
}

// AddGapIfKilled notes a gap for the next start to find, if this process dies before the step ends.
func (s *Step) AddGapIfKilled(gap string) {
	t := s.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	s.pending = gap
	t.journal.add(line{Gap: gap})
}

func (s *Step) addGap(gap i18n.ID) {
	if !slices.Contains(s.report.Gaps, gap) {
		s.report.Gaps = append(s.report.Gaps, gap)
		s.tracker.journal.add(line{Gap: gap})
	}
}

func (s *Step) markDestroyed() {
	if !s.report.Destroyed {
		s.report.Destroyed = true
		s.tracker.journal.add(line{Destroyed: true})
	}
}

func (s *Step) noteHead() {
	if !s.askedHead {
		s.askedHead = true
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

// collect reports the step's files, and starts them afresh for any step that goes on. What is known of a call that
// is awaited is kept for the report that will have its change.
func (s *Step) collect(awaited map[*entry]bool) Report {
	t := s.tracker
	t.drainEvents() // which may add to the inputs
	report := s.report
	report.Inputs = s.inputs.found
	s.report, s.askedHead = Report{}, false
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
	t.drainEvents() // after the reading, so that no save can slip in between
	for _, change := range changes {
		e := t.entries[change.Path]
		held[change.Path] = e.before
		change.Shared = e.shared || s.differsFromDeclared(change.Change)
		change.Removed, change.Imported = e.removed, e.imported
		e.before = change.After
		if !awaited[e] {
			e.shared, e.removed, e.imported, e.written = false, false, false, false
			t.store.Unshare(change.Path, change.After)
		}
		report.add(change)
	}
	report.sort()
	return report
}
