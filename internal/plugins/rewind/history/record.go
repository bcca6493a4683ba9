// Package history knows which version of each file belongs to each point of a session's tree. It touches no file.
package history

import (
	"maps"
	"slices"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// EntryType is the customType of the entries that hold a Record.
const EntryType = "archimedes.rewind"

// version is that of the records and ledgers that are written. In version 1, who made a change was guessed from its
// time.
const version = 2

// Doubt says that a version's Edit may not be anyone's edit of that file.
type Doubt string

const (
	// Maybe is a change of which nothing tells who made it.
	Maybe Doubt = "maybe"
	// OnlyCopy is a file that may have come by content which is nowhere else.
	OnlyCopy Doubt = "heir"
)

// Version is a state of a file, with its ancestry.
type Version struct {
	snapshot.State
	// Edit numbers the latest change by someone else that has gone into it. A version with a lower number lacks that
	// change, even if the agent has written the file since.
	Edit    int     `json:"edit,omitzero"`
	Doubt   Doubt   `json:"doubt,omitzero"`
	Sources Sources `json:"sources,omitzero"`
	// Guessed says that it was recorded in version 1, so that the way to it may lead over the person's changes.
	Guessed bool `json:"guessed,omitzero"`
}

// With returns a later state of the same ancestry.
func (v Version) With(state snapshot.State) Version {
	later := Version{State: state, Edit: v.Edit, Doubt: v.Doubt}
	if state.Kind != snapshot.Absent {
		later.Sources = v.Sources
	}
	return later
}

// Change is what became of a file. Path is relative to the working directory if it lies in it, with slashes.
type Change struct {
	Path   string  `json:"path"`
	Before Version `json:"before"`
	After  Version `json:"after"`
}

// Record is what changed at one point of a branch.
type Record struct {
	Version int `json:"version"`
	// Session has the copies. It is another one in a fork.
	Session string   `json:"session"`
	Changes []Change `json:"changes,omitzero"`
	// Gaps name the changes that are not known. Version 1 had one Gap.
	Gaps []string `json:"gaps,omitzero"`
	Gap  string   `json:"gap,omitzero"`
}

// Encode returns the data of a record's entry.
func Encode(sessionID string, changes []Change, gaps []string) jsonx.Value {
	return jsonx.MustMarshal(Record{Version: version, Session: sessionID, Changes: changes, Gaps: gaps})
}

// Records returns those among some entries. One that cannot be read is a gap.
func Records(entries []*session.Entry) (records []Record) {
	for _, entry := range entries {
		if entry.Kind != session.KindCustom || entry.CustomType != EntryType {
			continue
		}
		var record Record
		if jsonx.Unmarshal(entry.Data, &record) != nil || record.Version < 1 || record.Version > version {
			record = Record{Gaps: []i18n.ID{"what a damaged or newer record holds"}}
		}
		if record.Version == 1 {
			for i := range record.Changes {
				record.Changes[i].Before.Guessed, record.Changes[i].After.Guessed = true, true
			}
		}
		if record.Gap != "" {
			record.Gaps = []string{Unseen(record.Gap)}
		}
		records = append(records, record)
	}
	return records
}

// Gaps returns each reason for which changes among some entries are not known, once.
func Gaps(entries []*session.Entry) (gaps []string) {
	for _, record := range Records(entries) {
		gaps = WithGaps(gaps, record.Gaps)
	}
	return gaps
}

// WithGaps adds gaps to a list, which has each once, and only the latest few.
func WithGaps(gaps, more []string) []string {
	const most = 8
	for _, gap := range more {
		if !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	return gaps[max(len(gaps)-most, 0):]
}

// Unseen is the gap of a command whose changes could not be found.
func Unseen(reason string) string { return i18n.New(changes.GapUnseen, reason).Text }

// Net returns what some changes, in their order, come to: one for each file that is not as it was, by path.
func Net(changes []Change) (net []Change) {
	byPath := map[string]Change{}
	for _, change := range changes {
		if first, ok := byPath[change.Path]; ok {
			change.Before = first.Before
		}
		byPath[change.Path] = change
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if change := byPath[path]; !change.Before.Same(change.After.State) {
			net = append(net, change)
		}
	}
	return net
}
