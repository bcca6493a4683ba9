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

// Set stores a value under a path of keys, creating the objects on the way.
func (d *Document) Set(value any, keys ...string) error {
	object, depth := d.deepestObject(keys)
	value = nest(value, keys[depth+1:])
	indent := cmp.Or(memberIndent(object), strings.Repeat(d.indent, depth+1))
	parsed, err := d.encode(value, indent)
	if err != nil {
		return err
	}
	if member := findMember(object, keys[depth]); member != nil {
		if depth == len(keys)-1 || member.Value.Value.Kind() == 'n' {
			member.Value.Value = parsed.Value
			return nil
		}
		return fmt.Errorf("%s: %s is not an object", d.path, strings.Join(keys[:depth+1], "."))
	}
	d.appendMember(object, keys[depth], parsed.Value, indent)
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
	list := member.Value.Value.(*hujson.Array)
	element.BeforeExtra = d.keepComments(list.AfterExtra, hujson.Extra(d.newline+outer+d.indent))
	list.Elements = append(list.Elements, element)
	list.AfterExtra = hujson.Extra(d.newline + outer)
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

// Delete removes the value under a path of keys, if there is one. Comments around it stay.
func (d *Document) Delete(keys ...string) {
	object, depth := d.deepestObject(keys)
	if depth < len(keys)-1 {
		return
	}
	for i, member := range slices.Backward(object.Members) {
		if nameOf(member) == keys[depth] {
			d.removeMember(object, i)
		}
	}
}

// Rename gives a member of the object under parents another key. It keeps its place and its comments.
func (d *Document) Rename(key, to string, parents ...string) {
	if member := d.member(append(slices.Clip(parents), key)); member != nil {
		member.Name.Value = hujson.String(to)
	}
}

func (d *Document) removeMember(object *hujson.Object, at int) {
	gone := object.Members[at]
	object.Members = slices.Delete(object.Members, at, at+1)
	if at < len(object.Members) {
		next := &object.Members[at].Name
		next.BeforeExtra = d.keepComments(gone.Name.BeforeExtra,
			d.keepComments(gone.Value.AfterExtra, next.BeforeExtra))
		return
	}
	object.AfterExtra = d.keepComments(gone.Name.BeforeExtra, d.keepComments(gone.Value.AfterExtra, object.AfterExtra))
	if at > 0 {
		// Anything after the last value makes the library write a trailing comma, which Pi's parser refuses.
		last := &object.Members[at-1].Value
		object.AfterExtra, last.AfterExtra = d.keepComments(last.AfterExtra, object.AfterExtra), nil
	}
}

// keepComments puts the comments of a gap that is going away in front of the gap that follows.
func (d *Document) keepComments(going, following hujson.Extra) hujson.Extra {
	comments := bytes.TrimRight(going, whiteSpace)
	if len(comments) == 0 {
		return following
	}
	endsLine := bytes.Contains(going[len(comments):], []byte("\n"))
	if endsLine && !bytes.HasPrefix(bytes.TrimLeft(following, " \t\r"), []byte("\n")) {
		return slices.Concat(comments, []byte(d.newline), following)
	}
	return slices.Concat(comments, following)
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

// appendMember adds a member on a line of its own, after any comment that ends the object.
func (d *Document) appendMember(object *hujson.Object, key string, value hujson.ValueTrimmed, indent string) {
	object.Members = append(object.Members, hujson.ObjectMember{
		Name: hujson.Value{
			BeforeExtra: d.keepComments(object.AfterExtra, hujson.Extra(d.newline+indent)), Value: hujson.String(key),
		},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	})
	object.AfterExtra = hujson.Extra(d.newline + strings.TrimSuffix(indent, d.indent))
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
