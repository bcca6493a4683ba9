// Package history knows which version of each file belongs to each point of a session's tree. It touches no file.
package history

import (
	"slices"

	"archimedes/internal/jsonx"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/session"
)

// EntryType is the customType of the entries that hold a Record.
const EntryType = "archimedes.rewind"

const recordVersion = 1

// Version is a state of a file, with its ancestry.
type Version struct {
	snapshot.State
	// Edit numbers the latest change by someone else that has gone into it. A version with a lower number lacks that
	// change, even if the agent has written the file since.
	Edit int `json:"edit,omitzero"`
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
	// Gap says why a command's changes are not known.
	Gap string `json:"gap,omitzero"`
}

// Encode returns the data of a record's entry.
func Encode(sessionID string, changes []Change, gap string) jsonx.Value {
	return jsonx.MustMarshal(Record{Version: recordVersion, Session: sessionID, Changes: changes, Gap: gap})
}

// Records returns those among some entries. One that cannot be read is a gap.
func Records(entries []*session.Entry) (records []Record) {
	for _, entry := range entries {
		if entry.Kind != session.KindCustom || entry.CustomType != EntryType {
			continue
		}
		var record Record
		if jsonx.Unmarshal(entry.Data, &record) != nil || record.Version != recordVersion {
			record = Record{Gap: "a record is damaged, or from a newer version"}
		}
		records = append(records, record)
	}
	return records
}

// Gaps returns each reason for which changes among some entries are not known, once.
func Gaps(entries []*session.Entry) (gaps []string) {
	for _, record := range Records(entries) {
		if record.Gap != "" && !slices.Contains(gaps, record.Gap) {
			gaps = append(gaps, record.Gap)
		}
	}
	return gaps
}
