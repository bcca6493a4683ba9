package config

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"archimedes/internal/sys/jsonx"
)

// Update is Set for a value that was read, changed and handed back: what is the same in it stays as it was typed,
// with its comments. Without keys it updates the whole document.
func (d *Document) Update(value jsonx.Value, keys ...string) error {
	if len(keys) == 0 {
		return d.update(&d.root, value, "")
	}
	member := d.member(keys)
	if member == nil {
		return d.Set(value, keys...)
	}
	return d.update(&member.Value, value, indentAfter(member.Name.BeforeExtra, strings.Repeat(d.indent, len(keys))))
}

// update is for a value that starts on a line with the indent.
func (d *Document) update(old *hujson.Value, wanted jsonx.Value, indent string) error {
	if jsonx.Same(plain(*old), wanted) {
		return nil
	}
	if object, ok := old.Value.(*hujson.Object); ok && wanted.Kind() == '{' {
		return d.updateObject(object, wanted, cmp.Or(memberIndent(object), indent+d.indent))
	}
	if list, ok := old.Value.(*hujson.Array); ok && wanted.Kind() == '[' && len(list.Elements) > 0 {
		return d.updateList(list, wanted, indent)
	}
	encoded, err := d.encode(wanted, indent)
	if err == nil {
		old.Value = encoded.Value
	}
	return err
}

func (d *Document) updateObject(object *hujson.Object, wanted jsonx.Value, indent string) error {
	members, _ := jsonx.Members(wanted)
	places := map[string]int{}
	for i, member := range members {
		places[member.Name] = i
	}
	for i, member := range slices.Backward(object.Members) {
		if _, stays := places[nameOf(member)]; !stays {
			d.removeMember(object, i)
		}
	}
	for i, member := range members {
		if old := findMember(object, member.Name); old != nil {
			if err := d.update(&old.Value, member.Value, indent); err != nil {
				return err
			}
			continue
		}
		encoded, err := d.encode(member.Value, indent)
		if err != nil {
			return err
		}
		// Order counts in some objects, such as one of patterns.
		next := slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return places[nameOf(m)] > i })
		if next < 0 {
			d.appendMember(object, member.Name, encoded.Value, indent)
			continue
		}
		object.Members = slices.Insert(object.Members, next, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: hujson.Extra(d.newline + indent), Value: hujson.String(member.Name)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: encoded.Value},
		})
	}
	return nil
}

func (d *Document) updateList(list *hujson.Array, wanted jsonx.Value, outer string) error {
	var elements []jsonx.Value
	if err := jsonx.Unmarshal(wanted, &elements); err != nil {
		return err
	}
	old, origins := list.Elements, originsOf(elements, list.Elements)
	indent := indentAfter(old[0].BeforeExtra, outer)
	gap := hujson.Extra(" ")
	if bytes.Contains(old[0].BeforeExtra, []byte("\n")) {
		gap = hujson.Extra(d.newline + indent)
	}
	list.Elements = nil
	for i, element := range elements {
		kept := hujson.Value{BeforeExtra: gap, Value: hujson.Literal("null")}
		if origins[i] >= 0 {
			kept = old[origins[i]]
		}
		if err := d.update(&kept, element, indent); err != nil {
			return err
		}
		list.Elements = append(list.Elements, kept)
	}
	for i, gone := range slices.Backward(old) {
		if !slices.Contains(origins, i) {
			list.AfterExtra = d.keepComments(gone.BeforeExtra, d.keepComments(gone.AfterExtra, list.AfterExtra))
		}
	}
	if len(elements) > 0 {
		// Anything after the last value makes the library write a trailing comma.
		last := &list.Elements[len(elements)-1]
		list.AfterExtra, last.AfterExtra = d.keepComments(last.AfterExtra, list.AfterExtra), nil
	}
	return nil
}

// originsOf returns the index of the old element that each one was, or -1: one that is the same, or else has its id,
// or else had its place.
func originsOf(elements []jsonx.Value, old []hujson.Value) []int {
	origins, taken := slices.Repeat([]int{-1}, len(elements)), make([]bool, len(old))
	for _, markOf := range []func(int, jsonx.Value) any{
		sameMark, idMark, func(at int, _ jsonx.Value) any { return at },
	} {
		free := map[any][]int{}
		for at, element := range old {
			if mark := markOf(at, plain(element)); !taken[at] && mark != "" {
				free[mark] = append(free[mark], at)
			}
		}
		for i, element := range elements {
			if mark := markOf(i, element); origins[i] < 0 && len(free[mark]) > 0 {
				origins[i], free[mark] = free[mark][0], free[mark][1:]
				taken[origins[i]] = true
			}
		}
	}
	return origins
}

func sameMark(_ int, element jsonx.Value) any {
	element = element.Clone()
	_ = element.Canonicalize(jsonx.Options) // it is valid
	return string(element)
}

func idMark(_ int, element jsonx.Value) any {
	var object struct {
		ID string `json:"id"`
	}
	_ = jsonx.Unmarshal(element, &object) // any other shape has no id
	return object.ID
}

// indentAfter returns the indentation with which a gap ends, or the fallback if it ends no line.
func indentAfter(gap hujson.Extra, fallback string) string {
	at := bytes.LastIndexByte(gap, '\n')
	if at < 0 || len(bytes.Trim(gap[at+1:], " \t")) > 0 {
		return fallback
	}
	return string(gap[at+1:])
}
