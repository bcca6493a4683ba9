package track

import (
	"os"
	"time"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/shell/watch"
)

// The kernel tells that a file was written, but not by whom. Each watched call says which events it will cause, so
// an event that none accounts for is someone else's.

// drainPause lets events gather, so that a command that writes without end costs little.
const drainPause = 5 * time.Millisecond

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

// expectedEvents counts the events that watched calls have yet to cause.
type expectedEvents struct {
	closes, truncations, creations, departures, arrivals int
	// saves counts the writes that were declared, and dirty says that the file has been modified since it was last
	// closed.
	saves int
	dirty bool
	chmod bool
}

// explains reports whether an event is the agent's. declared says that a tool is writing the file, in a way of its own.
func (x *expectedEvents) explains(kind eventKind, declared bool) bool {
	wasDirty := x.dirty
	x.dirty = kind == modified || kind == created
	if declared && kind == closed && !wasDirty || x.accounts(kind) {
		return true
	}
	if !declared || kind == departed || !x.dirty && x.saves == 0 {
		return false
	}
	if !x.dirty {
		x.saves--
	}
	return true
}

func (x *expectedEvents) expect(op watch.Op, existed bool) {
	switch op {
	case watch.Write:
		x.closes++
	case watch.Truncate:
		x.truncations++
	case watch.Chmod:
		x.chmod = true
	case watch.Remove:
		x.departures++
	}
	if !existed {
		x.creations++
	}
}

// accounts reports whether an event was expected, and counts it off.
func (x *expectedEvents) accounts(kind eventKind) bool {
	if x.closes > 0 && (kind == modified || kind == created && x.creations == 0) {
		return true
	}
	count := [...]*int{
		modified: &x.truncations, closed: &x.closes, created: &x.creations, departed: &x.departures,
		arrived: &x.arrivals,
	}[kind]
	if *count == 0 {
		return false
	}
	*count--
	return true
}

// monitorDir reports whether the events of a directory will be reported, under the name that it has or is about to get.
func (t *Tracker) monitorDir(dir, name string) bool {
	if t.monitor == nil {
		m := newMonitor()
		if m == nil {
			return false
		}
		t.monitor = m
		go func() {
			for m.wait() {
				t.mu.Lock()
				t.drainEvents()
				if t.journal.lines > maxSpareLines+len(t.entries) {
					t.compact()
				}
				t.mu.Unlock()
				time.Sleep(drainPause)
			}
		}()
	}
	return t.monitor.add(dir, name)
}

// drainEvents takes the events so far, and journals how the steps have left each file. It needs mu.
func (t *Tracker) drainEvents() {
	if t.monitor == nil {
		return
	}
	changed := map[string]*entry{}
	for _, ev := range t.monitor.events() {
		if ev.kind == overflowed {
			for path, e := range t.entries {
				e.shared = true
				changed[path] = e
			}
		}
		t.scratch.notice(ev)
		e := t.entries[ev.path]
		if e == nil {
			continue
		}
		foreign := e.isForeign(ev)
		if ev.kind != modified || foreign && !e.shared {
			e.shared = e.shared || foreign
			changed[ev.path] = e
		}
		// A file that is moved while it is open is closed under its new name.
		if ev.kind == departed && ev.move != 0 {
			t.inTransit = transit{ev.move, e.expected.closes}
			e.expected.closes = 0
		} else if ev.kind == arrived && ev.move == t.inTransit.move {
			e.expected.closes += t.inTransit.closes
		}
	}
	for path, e := range changed {
		e.left = snapshot.Stamp(path)
		t.journal.add(e.line(path))
	}
}

// awaitsCall reports whether a call that was let through may have yet to change the file.
func (e *entry) awaitsCall() bool {
	if x := e.expected; x.truncations+x.creations+x.departures+x.arrivals > 0 || x.chmod {
		return true
	}
	if e.leavingDir == "" {
		return false
	}
	_, err := os.Lstat(e.leavingDir) // a file has no event for its directory's move
	return err == nil
}

// isForeign reports whether an event is someone else's doing, and counts it off if not.
func (e *entry) isForeign(ev event) bool {
	if ev.kind != altered && !e.expected.explains(ev.kind, e.declared > 0) {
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
	foreign := ev.kind == altered && !e.expected.chmod && info.Mode().Perm() != e.mode && info.Mode().IsRegular()
	e.mode = info.Mode().Perm()
	if ev.kind == altered {
		e.expected.chmod = false
	}
	return foreign
}

type transit struct {
	move   uint32
	closes int
}
