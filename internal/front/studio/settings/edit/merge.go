package edit

import (
	"errors"
	"fmt"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// Merge makes the changes from was to mine in theirs. Where both changed a value, mine wins and there is a clash.
// A value that is absent is nil.
func Merge(was, mine, theirs jsonx.Value) (merged jsonx.Value, clash bool) {
	switch {
	case jsonx.Same(was, theirs):
		return mine, false
	case jsonx.Same(was, mine) || jsonx.Same(mine, theirs):
		return theirs, false
	}
	var names []string
	var sides [3]map[string]jsonx.Value
	for i, side := range []jsonx.Value{mine, theirs, was} {
		if side != nil && side.Kind() != '{' {
			return mine, true
		}
		members, _ := jsonx.Members(side)
		sides[i] = map[string]jsonx.Value{}
		for _, member := range members {
			has := func(side map[string]jsonx.Value) bool { return side[member.Name] != nil }
			if !slices.ContainsFunc(sides[:], has) {
				names = append(names, member.Name)
			}
			sides[i][member.Name] = member.Value
		}
	}
	var members []jsonx.Member
	for _, name := range names {
		value, clashed := Merge(sides[2][name], sides[0][name], sides[1][name])
		clash = clash || clashed
		if value != nil {
			members = append(members, jsonx.Member{Name: name, Value: value})
		}
	}
	if len(members) == 0 && (mine == nil || theirs == nil) {
		return nil, clash
	}
	return jsonx.Object(members), clash
}

// Entry is a named member of a file's list, such as a provider, with its keys hidden.
type Entry struct {
	Name  string      `json:"name"`
	Value jsonx.Value `json:"value"`
}

// EntryChange is an entry to save or, without Entry, to delete.
type EntryChange struct {
	// Was is the entry as it was listed, and nil for a new one.
	Was   *Entry `json:"was,omitzero"`
	Entry *Entry `json:"entry,omitzero"`
	// Overwrite makes the person's changes although the entry is no longer as it Was.
	Overwrite bool `json:"overwrite,omitzero"`
}

// Entries hides the keys of a list's members. Of two with one name, the later counts.
func (f Files) Entries(members []jsonx.Member) (entries []Entry) {
	for i, member := range members {
		if !slices.ContainsFunc(members[i+1:], func(later jsonx.Member) bool { return later.Name == member.Name }) {
			entries = append(entries, Entry{member.Name, f.Secrets.Hide(member.Value)})
		}
	}
	return entries
}

// Apply makes a change in the object under a key. Finish gets the old value, if any, and the new one with its keys
// restored, and returns the one to write.
func (f Files) Apply(doc *config.Document, path, key string, change EntryChange,
	finish func(old, value jsonx.Value) (jsonx.Value, error),
) error {
	var old jsonx.Value
	if change.Was != nil {
		old = doc.Get(key, change.Was.Name)
		if !change.Overwrite && !jsonx.Same(f.Secrets.Hide(old), change.Was.Value) {
			return Changed(path)
		}
	}
	if change.Entry == nil {
		if change.Was != nil {
			doc.Delete(key, change.Was.Name)
		}
		return nil
	}
	name, value := change.Entry.Name, change.Entry.Value
	if value.Kind() != '{' {
		return errors.New("an entry must be an object")
	}
	if (old == nil || change.Was.Name != name) && doc.Get(key, name) != nil {
		return fmt.Errorf("%s has %q already", path, name)
	}
	if old != nil {
		value, _ = Merge(change.Was.Value, value, f.Secrets.Hide(old))
		doc.Rename(change.Was.Name, name, key)
	}
	value, err := f.Restore(value, old)
	if err != nil {
		return err
	}
	value, err = finish(old, value)
	if err != nil {
		return err
	}
	return doc.Update(value, key, name)
}

// Renames reports whether the entry is new, or gets another name.
func (c EntryChange) Renames() bool {
	return c.Entry != nil && (c.Was == nil || c.Was.Name != c.Entry.Name)
}
