package config

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"archimedes/internal/sys/jsonx"
)

// Update is Set for a value that was read, changed and handed back. Without keys it updates the whole document.
func (d *Document) Update(value jsonx.Value, keys ...string) error {
	if len(keys) > 0 {
		return d.Set(value, keys...)
	}
	if value.Kind() != '{' {
		return fmt.Errorf("%s must hold an object", d.path)
	}
	return d.updateObject(d.root.Value.(*hujson.Object), value, d.indent)
}

// update changes the value of an item that starts on a line with the indent.
func (d *Document) update(in *layout, old *item, wanted jsonx.Value, indent string) error {
	if old.value.Value != nil && jsonx.Same(plain(old.value), wanted) {
		return nil
	}
	inside := commentsInside(old.value.Value)
	switch value := old.value.Value.(type) {
	case *hujson.Object:
		if wanted.Kind() == '{' {
			return d.updateObject(value, wanted, cmp.Or(memberIndent(value), indent+d.indent))
		}
	case *hujson.Array:
		if wanted.Kind() == '[' && (inside != nil || len(value.Elements) > 0 && string(wanted) != "[]") {
			return d.updateList(value, wanted, indent)
		}
	}
	encoded, err := d.encode(wanted, indent)
	if err == nil {
		old.above, old.value.Value = in.addComments(old.above, inside), encoded.Value
	}
	return err
}

func (d *Document) updateObject(object *hujson.Object, wanted jsonx.Value, indent string) error {
	members, _ := jsonx.Members(wanted)
	places := map[string]int{}
	for i, member := range members {
		places[member.Name] = i
	}
	l := d.layoutOf(object)
	for i, old := range slices.Backward(object.Members) {
		if _, stays := places[nameOf(old)]; !stays {
			l.remove(i, l.items[i].comments())
		}
	}
	for i, member := range members {
		// Order counts in some objects, such as one of patterns.
		next := slices.IndexFunc(l.items, func(it item) bool { return places[it.key()] > i })
		if next < 0 {
			next = len(l.items)
		}
		if err := d.setMember(l, member, next, indent); err != nil {
			return err
		}
	}
	l.storeIn(object)
	return nil
}

// setMember updates the member that counts, or else inserts one at an index.
func (d *Document) setMember(l *layout, member jsonx.Member, at int, indent string) error {
	for i, old := range slices.Backward(l.items) {
		if old.key() == member.Name {
			return d.update(l, &l.items[i], member.Value, indentAfter(old.above, indent))
		}
	}
	added := item{
		above: hujson.Extra(d.newline + indent), name: hujson.Value{Value: hujson.String(member.Name)},
		value: hujson.Value{BeforeExtra: hujson.Extra(" ")},
	}
	if err := d.update(l, &added, member.Value, indent); err != nil {
		return err
	}
	if at == len(l.items) {
		l.append(added, indent, strings.TrimSuffix(indent, d.indent))
	} else {
		l.items = slices.Insert(l.items, at, added)
	}
	return nil
}

func (it item) key() string { return it.name.Value.(hujson.Literal).String() }

func (d *Document) updateList(list *hujson.Array, wanted jsonx.Value, outer string) error {
	var elements []jsonx.Value
	if err := jsonx.Unmarshal(wanted, &elements); err != nil {
		return err
	}
	l, origins := d.layoutOf(list), originsOf(elements, list.Elements)
	indent, first, between := outer+d.indent, hujson.Extra(nil), hujson.Extra(" ")
	if len(l.items) > 0 {
		indent = indentAfter(l.items[0].above, outer)
	}
	if len(l.items) == 0 || bytes.Contains(l.items[0].above, []byte("\n")) {
		first = hujson.Extra(d.newline + indent)
		between = first
	}
	survivors := slices.DeleteFunc(slices.Sorted(slices.Values(origins)), func(at int) bool { return at < 0 })
	for i := range slices.Backward(list.Elements) {
		if _, stays := slices.BinarySearch(survivors, i); !stays {
			l.remove(i, l.items[i].comments())
		}
	}
	items := make([]item, len(elements))
	for i, element := range elements {
		it := &items[i]
		if at, stays := slices.BinarySearch(survivors, origins[i]); stays {
			*it = l.items[at]
		}
		// Only the first element of a line has no space before it.
		if moved := origins[i] < 0 || (origins[i] == 0) != (i == 0); moved && commentsIn(it.above) == nil {
			it.above = between
			if i == 0 {
				it.above = first
			}
		}
		if err := d.update(l, it, element, indent); err != nil {
			return err
		}
	}
	l.items = items
	l.storeIn(list)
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
