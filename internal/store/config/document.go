package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"archimedes/internal/sys/jsonx"
)

const (
	// maxContainers bounds the objects and lists in a file, and so the depth of the parser's recursion.
	maxContainers = 100_000
	// maxValues bounds the parser's memory, which is hundreds of bytes for each.
	maxValues = 500_000
)

const whiteSpace = " \t\r\n"

// Document is a JSON object that remembers its comments and layout.
type Document struct {
	path    string
	root    hujson.Value
	newline string
	indent  string
}

// ParseDocument reads a JSON object, which may have comments and trailing commas. Errors call it by path.
func ParseDocument(path string, text []byte) (*Document, error) {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxContainers {
		return nil, fmt.Errorf("%s holds more than the limit of %d objects and lists", path, maxContainers)
	}
	if bytes.Count(text, []byte(",")) > maxValues {
		return nil, fmt.Errorf("%s holds more than the limit of %d values", path, maxValues)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	doc := &Document{path: path, newline: "\n", indent: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		doc.newline = "\r\n"
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, doc.newline...) // a closing // comment needs it
	}
	var err error
	doc.root, err = hujson.Parse(text)
	if err != nil {
		// The text may be nothing but blank lines and comments.
		var stillWrong error
		doc.root, stillWrong = hujson.Parse(slices.Concat(text, []byte("{}"+doc.newline)))
		if stillWrong != nil ||
			doc.root.StartOffset != len(text) {
			return nil, fmt.Errorf("%s: %s", path, describeSyntaxError(err))
		}
	}
	object, ok := doc.root.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("%s: %s: expected an object", path, position(text, doc.root.StartOffset))
	}
	doc.indent = cmp.Or(memberIndent(object), doc.indent)
	return doc, nil
}

// Decode stores the document in v. A value of the wrong type is reported with its place and key.
func (d *Document) Decode(v any) error {
	standard := d.root.Clone()
	standard.Standardize() // keeps every offset
	text := standard.Pack()
	err := jsonx.Unmarshal(text, v)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s: %s: %s %s", d.path, position(text, int(wrong.ByteOffset)), keyOf(wrong),
			describeError(wrong))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.path, err)
	}
	return nil
}

// Get returns the value under a path of keys as plain JSON, or nil if there is none.
func (d *Document) Get(keys ...string) jsonx.Value {
	if len(keys) == 0 {
		return plain(d.root)
	}
	if member := d.member(keys); member != nil {
		return plain(member.Value)
	}
	return nil
}

func plain(value hujson.Value) jsonx.Value {
	value = value.Clone()
	value.Minimize()
	return value.Pack()
}

func (d *Document) member(keys []string) *hujson.ObjectMember {
	if object, depth := d.deepestObject(keys); depth == len(keys)-1 {
		return findMember(object, keys[depth])
	}
	return nil
}

// Set stores a value under a path of keys, creating the objects on the way. What is the same in the value that was
// there stays as it was typed, and so does every comment.
func (d *Document) Set(value any, keys ...string) error {
	object, depth := d.deepestObject(keys)
	old := findMember(object, keys[depth])
	if old != nil && depth < len(keys)-1 && old.Value.Value.Kind() != 'n' {
		return fmt.Errorf("%s: %s is not an object", d.path, strings.Join(keys[:depth+1], "."))
	}
	wanted, err := json.Marshal(nest(value, keys[depth+1:]), jsonx.Options)
	if err != nil {
		return err
	}
	indent := cmp.Or(memberIndent(object), strings.Repeat(d.indent, depth+1))
	members := d.layoutOf(object)
	member := jsonx.Member{Name: keys[depth], Value: wanted}
	if err := d.setMember(members, member, len(members.items), indent); err != nil {
		return err
	}
	members.storeIn(object)
	return nil
}

// Append adds a value to the list under a path of keys, whose other elements stay as they were typed.
func (d *Document) Append(value any, keys ...string) error {
	object, depth := d.deepestObject(keys)
	member := findMember(object, keys[depth])
	if depth < len(keys)-1 || member == nil || member.Value.Value.Kind() != '[' {
		return d.Set([]any{value}, keys...)
	}
	outer := cmp.Or(memberIndent(object), strings.Repeat(d.indent, depth+1))
	element, err := d.encode(value, outer+d.indent)
	if err != nil {
		return err
	}
	list := d.layoutOf(member.Value.Value)
	list.append(item{value: element}, outer+d.indent, outer)
	list.storeIn(member.Value.Value)
	return nil
}

// encode lays a value out for a line that has the indent.
func (d *Document) encode(value any, indent string) (hujson.Value, error) {
	text, err := json.Marshal(value, jsonx.Options, jsontext.WithIndent(d.indent), jsontext.WithIndentPrefix(indent))
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(d.newline)))
}

// Delete removes the value under a path of keys, if there is one, with the comments inside it. Those around it stay.
func (d *Document) Delete(keys ...string) {
	d.removeMember(keys, func(item) [][]byte { return nil })
}

// Unset is Delete for a setting that goes back to its default. Every comment stays, and each object on the way goes
// too if it is left with neither a member nor a comment.
func (d *Document) Unset(keys ...string) {
	if d.member(keys) == nil {
		return
	}
	d.removeMember(keys, item.comments)
	if parents := keys[:len(keys)-1]; len(parents) > 0 {
		if object := d.member(parents).Value.Value.(*hujson.Object); len(object.Members) == 0 &&
			commentsInside(object) == nil {
			d.Unset(parents...)
		}
	}
}

// Rename gives a member of the object under parents another key. It keeps its place and its comments.
func (d *Document) Rename(key, to string, parents ...string) {
	if member := d.member(append(slices.Clip(parents), key)); member != nil {
		member.Name.Value = hujson.String(to)
	}
}

func (d *Document) removeMember(keys []string, keptComments func(item) [][]byte) {
	if d.member(keys) == nil {
		return
	}
	object, depth := d.deepestObject(keys)
	members := d.layoutOf(object)
	for i, member := range slices.Backward(object.Members) {
		if nameOf(member) == keys[depth] {
			members.remove(i, keptComments(members.items[i]))
		}
	}
	members.storeIn(object)
}

// deepestObject follows all keys but the last for as long as they name objects, and says how many it followed.
func (d *Document) deepestObject(keys []string) (*hujson.Object, int) {
	object := d.root.Value.(*hujson.Object)
	for depth, key := range keys[:len(keys)-1] {
		member := findMember(object, key)
		if member == nil || member.Value.Value.Kind() != '{' {
			return object, depth
		}
		object = member.Value.Value.(*hujson.Object)
	}
	return object, len(keys) - 1
}

// findMember returns the last member of that name, which is the one that counts.
func findMember(object *hujson.Object, key string) *hujson.ObjectMember {
	for i, member := range slices.Backward(object.Members) {
		if nameOf(member) == key {
			return &object.Members[i]
		}
	}
	return nil
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// memberIndent returns the indentation of an object's first member, or "" if that does not start a line.
func memberIndent(object *hujson.Object) string {
	if len(object.Members) == 0 {
		return ""
	}
	return indentAfter(object.Members[0].Name.BeforeExtra, "")
}

// nest wraps a value in one object for each key.
func nest(value any, keys []string) any {
	for _, key := range slices.Backward(keys) {
		value = map[string]any{key: value}
	}
	return value
}
