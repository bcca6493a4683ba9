package track

import (
	"os"
	"time"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/shell/watch"
)

// The kernel tells that a file was written, but not by whom. Each watched call says which events it will cause, so
// an event that none accounts for is someone else's.

// hearingPause lets events gather, so that a command that writes without end costs little.
const hearingPause = 5 * time.Millisecond

// maxSpareLines keeps a job that runs for hours from filling the disk with its journal.
const maxSpareLines = 50_000

type eventKind int

const (
	modified eventKind = iota
	closed
	created
	// departed is a removal, or a move away.
	departed
	arrived
	// altered is a change of permissions, times or other attributes.
	altered
	// overflowed stands for events that were lost.
	overflowed
)

type event struct {
	kind eventKind
	path string
	// move is the same number for both ends of a rename, and 0 otherwise.
	move uint32
}

// awaited counts the events that watched calls have yet to cause.
type awaited struct {
	closes, truncations, creations, departures, arrivals int
	// saves counts the writes that were declared, and dirty says that the file has been modified since it was last closed.
	saves int
	dirty bool
	chmod bool
}

// explains reports whether an event is the agent's. declared says that a tool is writing the file, in a way of its own.
func (a *awaited) explains(kind eventKind, declared bool) bool {
	wasDirty := a.dirty
	a.dirty = kind == modified || kind == created
	if declared && kind == closed && !wasDirty || a.accounts(kind) {
		return true
	}
	if !declared || kind == departed || !a.dirty && a.saves == 0 {
		return false
	}
	if !a.dirty {
		a.saves--
	}
	return true
}

func (a *awaited) expect(op watch.Op, existed bool) {
	switch op {
	case watch.Write:
		a.closes++
	case watch.Truncate:
		a.truncations++
	case watch.Chmod:
		a.chmod = true
	case watch.Remove:
		a.departures++
	}
	if !existed {
		a.creations++
	}
}

// accounts reports whether an event was awaited, and counts it off.
func (a *awaited) accounts(kind eventKind) bool {
	if a.closes > 0 && (kind == modified || kind == created && a.creations == 0) {
		return true
	}
	count := [...]*int{modified: &a.truncations, closed: &a.closes, created: &a.creations, departed: &a.departures, arrived: &a.arrivals}[kind]
	if *count == 0 {
		return false
	}
	*count--
	return true
}

// observe reports whether the events of a directory will be heard, under the name that it has or is about to get.
func (t *Tracker) observe(dir, name string) bool {
	if t.witness == nil {
		w := newWitness()
		if w == nil {
			return false
		}
		t.witness = w
		go func() {
			for w.wait() {
				t.mu.Lock()
				if t.hear(); t.journal.lines > maxSpareLines+len(t.entries) {
					t.tidy()
				}
				t.mu.Unlock()
				time.Sleep(hearingPause)
			}
		}()
	}
	return t.witness.add(dir, name)
}

// hear takes the events so far, and journals how the steps have left each file. It needs mu.
func (t *Tracker) hear() {
	if t.witness == nil {
		return
	}
	heard := map[string]*entry{}
	for _, ev := range t.witness.events() {
		if ev.kind == overflowed {
			for path, e := range t.entries {
				e.shared, heard[path] = true, e
			}
		}
		e := t.entries[ev.path]
		if e == nil {
			continue
		}
		foreign := e.isForeign(ev)
		if ev.kind != modified || foreign && !e.shared {
			e.shared, heard[ev.path] = e.shared || foreign, e
		}
		// A file that is moved while it is open is closed under its new name.
		if ev.kind == departed && ev.move != 0 {
			t.inTransit, e.awaited.closes = transit{ev.move, e.awaited.closes}, 0
		} else if ev.kind == arrived && ev.move == t.inTransit.move {
			e.awaited.closes += t.inTransit.closes
		}
	}
	for path, e := range heard {
		e.left = snapshot.Stamp(path)
		t.journal.add(e.line(path))
	}
}

// isForeign reports whether an event is someone else's doing, and counts it off if not.
func (e *entry) isForeign(ev event) bool {
	if ev.kind != altered && !e.awaited.explains(ev.kind, e.declared > 0) {
		return true
	}
	if ev.kind != altered && ev.kind != created && ev.kind != arrived {
		return false
	}
	info, err := os.Lstat(ev.path)
	if err != nil {
		return false
	}
	// Times and owners are not restored, so only another mode counts.
	foreign := ev.kind == altered && !e.awaited.chmod && info.Mode().Perm() != e.mode && info.Mode().IsRegular()
	e.mode = info.Mode().Perm()
	if ev.kind == altered {
		e.awaited.chmod = false
	}
	return foreign
}

type transit struct {
	move   uint32
	closes int
}
