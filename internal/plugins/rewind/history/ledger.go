package history

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
)

// Ledger is what a session has done to the disk. Unlike the conversation, the disk has no branches: its files are
// those of the entry At, but for the ones that have Diverged.
type Ledger struct {
	Version int `json:"version"`
	// At is "" for the start of the session.
	At    string           `json:"at"`
	Files map[string]*File `json:"files"`
	// Edits is the highest Version.Edit so far.
	Edits int `json:"edits,omitzero"`
	// Steps counts the agent's calls that changed files.
	Steps int `json:"steps,omitzero"`
	// Gaps name the changes that are not on record, since all was last accepted.
	Gaps []string `json:"gaps,omitzero"`
	// Restoring is written down before files are put back, so that a crash leaves a trail. Undoing says that it
	// takes back the last of Undos.
	Restoring []Change `json:"restoring,omitzero"`
	Undoing   bool     `json:"undoing,omitzero"`
	// Undos has the rewinds, reverts and redos that were done, and Redos the undos.
	Undos Stack `json:"undos,omitzero"`
	Redos Stack `json:"redos,omitzero"`
	// Restored is version 1's only undo.
	Restored []Change `json:"restored,omitzero"`
	// Unreported has the files that went back since the model last heard.
	Unreported []string `json:"untold,omitzero"`
}

// File is one that the session has changed.
type File struct {
	// ID is short, and stays the file's.
	ID int `json:"id"`
	// Left is what the session last left there.
	Left Version `json:"left"`
	// Base is what a revert goes back to. It is nil if no change awaits review.
	Base *Version `json:"base,omitzero"`
	// Diverged, if set, is the version at the ledger's entry, where that is not Left.
	Diverged *Version `json:"strayed,omitzero"`
	// Step is the same for files that the agent changed at once, and between which content may have moved.
	Step int `json:"step,omitzero"`
	// Gone says that the agent deleted Base, or moved it away.
	Gone bool `json:"gone,omitzero"`
	// Head is the commit that was checked out when Base was, or "" until that is known.
	Head string `json:"head,omitzero"`
}

// ParseLedger reads one that was stored as JSON.
func ParseLedger(text []byte) (*Ledger, error) {
	l := new(Ledger)
	if err := jsonx.Unmarshal(text, l); err != nil {
		return nil, err
	}
	if l.Files == nil || slices.Contains(slices.Collect(maps.Values(l.Files)), nil) {
		return nil, errors.New("its files are missing")
	}
	if l.Version < version {
		for _, file := range l.Files {
			for _, target := range []*Version{file.Base, file.Diverged} {
				if target != nil {
					target.Guessed = true
				}
			}
		}
		l.Undos.Push(l.Restored)
		l.Version, l.Restored = version, nil
	}
	return l, nil
}

// Inherit returns the ledger of a session that has records but no ledger, as a fork has. Nothing awaits review.
func Inherit(leafID string, records []Record) *Ledger {
	l := &Ledger{Version: version, At: leafID, Files: map[string]*File{}}
	for _, record := range records {
		for _, change := range record.Changes {
			l.file(change.Path, change.After).Left = change.After.With(change.After.State)
			l.Edits = max(l.Edits, change.After.Edit)
			for _, step := range change.After.Sources {
				l.Steps = max(l.Steps, step)
			}
		}
	}
	return l
}

// file returns a path's line in the ledger, which starts from a version if it is new.
func (l *Ledger) file(path string, first Version) *File {
	if l.Files[path] == nil {
		l.Files[path] = &File{ID: len(l.Files) + 1, Left: first}
	}
	return l.Files[path]
}

// Found returns the version of a state that was found on disk. If the session did not leave it, someone else did.
func (l *Ledger) Found(path string, state snapshot.State) Version {
	left := l.file(path, Version{State: state}).Left
	if left.Same(state) || !left.Known() && !state.Known() {
		return left.With(state)
	}
	return l.edited(state, "")
}

func (l *Ledger) edited(state snapshot.State, doubt Doubt) Version {
	l.Edits++
	return Version{State: state, Edit: l.Edits, Doubt: doubt}
}

// Note enters a change that has happened on disk, and the head before it. It has diverged from the tree until
// Recorded says otherwise.
func (l *Ledger) Note(change Change, head string) {
	file := l.file(change.Path, change.Before)
	if file.Diverged == nil {
		file.Diverged = new(file.Left)
	}
	if file.Base == nil {
		file.Head, file.Gone, file.Step = "", false, 0
	}
	file.Head = cmp.Or(file.Head, head)
	if file.Base == nil || file.Base.Same(change.Before.State) {
		file.Base = &change.Before
	}
	file.Left = change.After.With(change.After.State)
	if file.Base.Same(file.Left.State) {
		file.Base = nil
	}
	if file.Diverged.Same(file.Left.State) {
		file.Diverged = nil
	}
}

// Route is the way from the ledger's entry to another: back along one branch, and forward along the other.
type Route struct {
	To            string
	Back, Forward []*session.Entry
}

// Between returns the route from the end of one branch to the end of another.
func Between(from, to []*session.Entry) (route Route) {
	shared := 0
	for shared < min(len(from), len(to)) && from[shared].ID == to[shared].ID {
		shared++
	}
	if len(to) > 0 {
		route.To = to[len(to)-1].ID
	}
	route.Back, route.Forward = from[shared:], to[shared:]
	return route
}

// Plan returns the changes, by path, that take the files from what the session left to the end of a route.
func (l *Ledger) Plan(route Route) (plan []Change) {
	wanted := map[string]Version{}
	for path, file := range l.Files {
		if file.Diverged != nil {
			wanted[path] = *file.Diverged
		}
	}
	for _, record := range slices.Backward(Records(route.Back)) {
		for _, change := range record.Changes {
			l.file(change.Path, change.After)
			wanted[change.Path] = change.Before
		}
	}
	for _, record := range Records(route.Forward) {
		for _, change := range record.Changes {
			l.file(change.Path, change.Before)
			wanted[change.Path] = change.After
		}
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if left := l.Files[path].Left; !left.Same(wanted[path].State) {
			plan = append(plan, Change{path, left, wanted[path]})
		}
	}
	return plan
}

// Follow moves the ledger along a route, and no file with it.
func (l *Ledger) Follow(route Route) {
	plan := l.Plan(route)
	l.Recorded(route.To)
	for _, change := range plan {
		l.Files[change.Path].Diverged = &change.After
	}
}

// Recorded says that the branch up to an entry accounts for every file as the session left it.
func (l *Ledger) Recorded(entryID string) {
	l.At = entryID
	for _, file := range l.Files {
		file.Diverged = nil
	}
}

// Pending returns the changes, by path, that would revert all that awaits review.
func (l *Ledger) Pending() (plan []Change) {
	for _, path := range slices.Sorted(maps.Keys(l.Files)) {
		if file := l.Files[path]; file.Base != nil {
			plan = append(plan, Change{path, file.Left, *file.Base})
		}
	}
	return plan
}

// Reversed returns the changes that take some back.
func Reversed(changes []Change) (reversed []Change) {
	for _, change := range changes {
		reversed = append(reversed, Change{change.Path, change.After, change.Before})
	}
	return reversed
}
