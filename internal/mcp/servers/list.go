package servers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// People paste two kinds of list: the usual one, and VS Code's.
const (
	usualKey  = "mcpServers"
	vsCodeKey = "servers"
)

// MaxServers bounds the processes that one file can start.
const MaxServers = 1000

// List is the servers of one file.
type List struct {
	// Entries has VS Code's first, so that the usual list outranks it.
	Entries []jsonx.Member
	// Key and vsCodeKey are as the file spells them, or would.
	Key, vsCodeKey string
}

// Has reports whether there is an entry of that name.
func (l List) Has(name string) bool {
	return slices.ContainsFunc(l.Entries, func(entry jsonx.Member) bool { return entry.Name == name })
}

// KeyOf returns the key of the list that holds an entry, or would.
func (l List) KeyOf(doc *config.Document, name string) string {
	if doc.Get(l.Key, name) == nil && doc.Get(l.vsCodeKey, name) != nil {
		return l.vsCodeKey
	}
	return l.Key
}

// ReadList takes a missing file for an empty one.
func ReadList(path string) (List, error) {
	var top jsonx.Value
	if err := config.ReadJSON(path, &top); err != nil {
		return List{}, err
	}
	return parseList(path, top)
}

// ListIn returns the list of a file that is being edited.
func ListIn(path string, doc *config.Document) (List, error) {
	var top jsonx.Value
	if err := doc.Decode(&top); err != nil {
		return List{}, err
	}
	return parseList(path, top)
}

func parseList(path string, top jsonx.Value) (List, error) {
	members, _ := jsonx.Members(top)
	var list List
	spelled := map[string]string{}
	for _, key := range []string{vsCodeKey, usualKey} {
		for _, member := range members {
			if !sameKey(key, member.Name) {
				continue
			}
			entries, ok := jsonx.Members(member.Value)
			if !ok {
				return List{}, fmt.Errorf("%s: %s must be an object, with a member for each server", path, member.Name)
			} else if spelled[key] != "" {
				return List{}, fmt.Errorf("%s has %s twice; join the two", path, key)
			}
			list.Entries = append(list.Entries, entries...)
			spelled[key] = member.Name
		}
	}
	if len(spelled) == 0 &&
		slices.ContainsFunc(members, func(member jsonx.Member) bool { return defines(member.Value) }) {
		return List{}, fmt.Errorf(`%s: the servers must stand inside {"%s": {…}}`, path, usualKey)
	}
	if len(list.Entries) > MaxServers {
		return List{}, fmt.Errorf("%s defines more than the limit of %d servers", path, MaxServers)
	}
	list.Key = cmp.Or(spelled[usualKey], usualKey)
	list.vsCodeKey = cmp.Or(spelled[vsCodeKey], vsCodeKey)
	return list, nil
}

// sameKey takes snake_case, and any letter case, for a key in camelCase.
func sameKey(key, typed string) bool {
	return strings.EqualFold(key, strings.ReplaceAll(typed, "_", ""))
}

// defines reports whether an entry says how its server is reached.
func defines(entry jsonx.Value) bool {
	members, _ := jsonx.Members(entry)
	return slices.ContainsFunc(members, func(m jsonx.Member) bool {
		return sameKey("command", m.Name) || sameKey("url", m.Name)
	})
}
