package config

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/sys/jsonx"
)

type object = map[string]any

func TestEditsKeepTheLayout(t *testing.T) {
	set := func(value any, keys ...string) func(*Document) {
		return func(d *Document) { require.NoError(t, d.Set(value, keys...)) }
	}
	remove := func(keys ...string) func(*Document) { return func(d *Document) { d.Delete(keys...) } }
	add := func(d *Document) { require.NoError(t, d.Append(2, "a")) }
	for _, c := range []struct {
		before, after string
		edit          func(*Document)
	}{
		{"", "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n", set(1, "a", "b")},
		{"// none yet", "// none yet\n{\n  \"a\": 1\n}\n", set(1, "a")},
		{"{ \"a\" : 1.50, \"b\" : 1 /* why */ }\n", "{ \"a\" : 1.50, \"b\" : 2 /* why */ }\n", set(2, "b")},
		{
			"{\r\n\t\"a\": 1 // why\r\n}\r\n", "{\r\n\t\"a\": 1, // why\r\n\t\"b\": [\r\n\t\t2\r\n\t]\r\n}\r\n",
			set([]int{2}, "b"),
		},
		{"{\n  \"a\": 1, // why\n  \"b\": 2\n}\n", "{\n  \"a\": 1 // why\n}\n", remove("b")},
		{"{ \"a\": 1\n, \"b\": 2\n}\n", "{ \"a\": 1\n}\n", remove("b")},
		{"{\"a\": 1, \"b\": 2, \"a\": 3}\n", "{ \"b\": 2}\n", remove("a")},
		{"{\n  \"a\": [\n    1 // why\n  ]\n}\n", "{\n  \"a\": [\n    1, // why\n    2\n  ]\n}\n", add},
		{"{\r\n\t\"a\": [1,]\r\n}\r\n", "{\r\n\t\"a\": [1,\r\n\t\t2\r\n\t]\r\n}\r\n", add},
		{"", "{\n  \"a\": [\n    2\n  ]\n}\n", add},
	} {
		doc, err := ParseDocument("f", []byte(c.before))
		require.NoError(t, err)
		c.edit(doc)
		assert.Equal(t, c.after, string(doc.root.Pack()))
	}
}

// checkEdit sets a value, or deletes one if it is nil, and compares with the same change to a plain map.
// It returns the new text.
func checkEdit(t require.TestingT, doc *Document, value any, keys []string) string {
	var want, got object
	require.NoError(t, doc.Decode(&want))
	before := doc.root.Pack()

	parent := want
	for _, key := range keys[:len(keys)-1] {
		if parent != nil && parent[key] == nil && value != nil {
			parent[key] = object{}
		}
		parent, _ = parent[key].(object)
	}
	switch last := keys[len(keys)-1]; {
	case value == nil:
		delete(parent, last)
		doc.Delete(keys...)
	case parent == nil:
		require.ErrorContains(t, doc.Set(value, keys...), "is not an object")
	default:
		parent[last] = value
		require.NoError(t, doc.Set(value, keys...))
	}

	after := doc.root.Pack()
	reread, err := ParseDocument("f", after)
	require.NoError(t, err, "%s", after)
	require.NoError(t, reread.Decode(&got))
	require.Equal(t, want, got, "%s", after)
	require.True(t, jsonx.Value(after).IsValid(jsonx.Options) ||
		!jsonx.Value(before).IsValid(jsonx.Options), "no longer strict: %s", after)
	return string(after)
}

// typist writes JSON with any spacing. It numbers its comments, and notes the member that each lies inside.
type typist struct {
	t        *rapid.T
	strict   bool
	comments []string
}

func (w *typist) gap(inside string) string {
	gaps := []string{"", " ", "\n", "\n\t", "\n\n   ", " // #\n", "/* # */", " /* #\n*/ ", "\n  // #\n  "}
	if w.strict {
		gaps = gaps[:5]
	}
	w.comments = append(w.comments, inside)
	return strings.Replace(rapid.SampledFrom(gaps).Draw(w.t, "gap"), "#", fmt.Sprintf("#%d#", len(w.comments)-1), 1)
}

func (w *typist) object(path string) string {
	var members []string
	for _, key := range rapid.SliceOfNDistinct(anyKey(), 0, 3, rapid.ID).Draw(w.t, "keys") {
		own := path + key + "/"
		value := rapid.SampledFrom([]string{"{", "1", "null", `"// text"`, "[", "[1, {}]"}).Draw(w.t, "value")
		if value == "[" {
			var elements []string
			for _, element := range rapid.SliceOfN(anyKey(), 0, 3).Draw(w.t, "elements") {
				elements = append(elements, w.gap(own)+`"`+element+`"`+w.gap(own))
			}
			value += strings.Join(elements, ",") + w.gap(own) + "]"
		}
		if value == "{" {
			value = "{}"
			if len(own) < 6 {
				value = w.object(own)
			}
		}
		members = append(members, w.gap(path)+`"`+key+`"`+w.gap(own)+":"+w.gap(own)+value+w.gap(path))
	}
	if !w.strict && len(members) > 0 && rapid.Bool().Draw(w.t, "trailing comma") {
		members = append(members, "")
	}
	return "{" + strings.Join(members, ",") + w.gap(path) + "}"
}

func anyKey() *rapid.Generator[string] { return rapid.SampledFrom([]string{"a", "b", "c"}) }

func TestAnEditChangesOnlyItsValue(t *testing.T) {
	bareLineFeed := regexp.MustCompile(`[^\r]\n`)
	require.NoError(t, flag.Set("rapid.checks", "2000"))
	rapid.Check(t, func(t *rapid.T) {
		w := &typist{t: t, strict: rapid.Bool().Draw(t, "strict")}
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		before := strings.ReplaceAll(w.gap("")+w.object("")+"\n", "\n", newline)
		doc, err := ParseDocument("f", []byte(before))
		require.NoError(t, err)
		keys := rapid.SliceOfN(anyKey(), 1, 3).Draw(t, "path")
		value := rapid.SampledFrom([]any{nil, nil, "two\nlines", object{"x": []any{true}}}).Draw(t, "value")

		after := checkEdit(t, doc, value, keys)
		for n, inside := range w.comments {
			mark := fmt.Sprintf("#%d#", n)
			if strings.Contains(before, mark) && !strings.HasPrefix(inside, strings.Join(keys, "/")+"/") {
				require.Contains(t, after, mark)
			}
		}
		require.False(t, newline == "\r\n" && bareLineFeed.MatchString(after), "%q", after)
	})
}

func FuzzEdit(f *testing.F) {
	f.Add("{\"a\": {\"b\": 1 , \"c\": 2}, // why\r\n\"d\": null,}", "a.c", true)
	f.Add("/* only */", "a.b", false)
	f.Add(`{"\u0061":1}`, "a", false)
	f.Fuzz(func(t *testing.T, text, path string, deletes bool) {
		doc, err := ParseDocument("f", []byte(text))
		if err != nil || doc.Decode(new(object)) != nil {
			return
		}
		plain := doc.root.Clone()
		plain.Standardize()
		if !jsonx.Value(plain.Pack()).IsValid() {
			return // a plain map is no model for repeated keys and broken Unicode
		}
		var value any
		if !deletes {
			value = []any{"new"}
		}
		checkEdit(t, doc, value, strings.Split(strings.ToValidUTF8(fmt.Sprintf("%.100s", path), ""), "."))
	})
}
