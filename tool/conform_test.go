package tool

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
)

// conformCases have the schema of a member v, its value, and what that becomes: "" if it is left out.
var conformCases = [][3]string{
	{`{"type":"integer"}`, `" 12 "`, `12`},
	{`{"type":"integer"}`, `"3.0"`, `3`},
	{`{"type":"integer"}`, `"3.5"`, `"3.5"`},
	{`{"type":"integer"}`, `"007"`, `"007"`},
	{`{"type":"integer"}`, `"18446744073709551615"`, `18446744073709551615`},
	{`{"type":"number"}`, `"-1.50"`, `-1.50`},
	{`{"type":"number"}`, `"NaN"`, `"NaN"`},
	{`{"type":"boolean"}`, `"True"`, `true`},
	{`{"type":"boolean"}`, `"maybe"`, `"maybe"`},
	{`{"type":"string"}`, `18446744073709551615`, `"18446744073709551615"`},
	{`{"type":"string"}`, `"[1]"`, `"[1]"`},
	{`{"type":"string"}`, `""`, `""`},
	{`{"type":"string"}`, `null`, ``},
	{`{"type":"integer"}`, `""`, ``},
	{`{"type":"string","nullable":true}`, `null`, `null`},
	{`{"type":["integer","string"]}`, `"5"`, `"5"`},
	{`{"type":["null","integer"]}`, `"5"`, `5`},
	{`{"type":["null","integer"]}`, `null`, `null`},
	{`{"enum":[1,2]}`, `"2"`, `2`},
	{`{"enum":[2,"2"]}`, `"2"`, `"2"`},
	{`{"const":"2"}`, `2`, `"2"`},
	{`{}`, `"5"`, `"5"`},
	{`{"type":"array","items":{"type":"integer"}}`, `"[\"1\", 2]"`, `[1,2]`},
	{`{"type":"array"}`, `"[\"a\nb\\d\"]"`, `["a\u000ab\\d"]`},
	{`{"type":"array"}`, `"[1, 2"`, `"[1, 2"`},
	{`{"prefixItems":[{"type":"string"}],"items":{"type":"boolean"}}`, `[1,"true"]`, `["1",true]`},
	{`{"items":[{"type":"string"}]}`, `[1,2]`, `["1",2]`},
	{`{"type":"object","additionalProperties":{"type":"number"}}`, `"{\"b\":\"1\",\"a\":null}"`, `{"b":1,"a":null}`},
	{`{"patternProperties":{"^s":{}},"additionalProperties":{"type":"number"}}`, `{"s":"1"}`, `{"s":"1"}`},
	{`{"properties":{"n":{"type":"integer"}},"additionalProperties":false}`, `{"x":"1","n":"1"}`, `{"x":"1","n":1}`},
	{`{"properties":{"n":{"type":"integer"}},"required":["n"]}`, `{"n":null}`, `{"n":null}`},
	{`{"$ref":"#/$defs/a~1tree"}`, `{"size":"1","kids":[{"size":"2"}]}`, `{"size":1,"kids":[{"size":2}]}`},
	{`{"$ref":"#/missing"}`, `"1"`, `"1"`},
	{`{"anyOf":[{"type":"integer"},{"type":"string"}]}`, `"5"`, `"5"`},
	{`{"anyOf":[{"type":"null"},{"$ref":"#/$defs/a~1tree"}]}`, `"{\"size\":\"1\"}"`, `{"size":1}`},
	{
		`{"allOf":[{"properties":{"a":{"type":"integer"}}},{"properties":{"b":{"type":"string"}}}]}`, `{"a":"1","b":1}`,
		`{"a":1,"b":"1"}`,
	},
	{
		`{"oneOf":[{"properties":{"k":{"const":"name"},"id":{"type":"string"}}},{"properties":{"k":{"const":"row"},"id":{"type":"integer"}}}]}`,
		`{"k":"row","id":"4"}`, `{"k":"row","id":4}`,
	},
}

func withV(schema string) string {
	const tree = `{"type":"object","properties":{"size":{"type":"integer"},"kids":{"items":{"$ref":"#/$defs/a~1tree"}}}}`
	return `{"type":"object","properties":{"v":` + schema + `},"$defs":{"a/tree":` + tree + `}}`
}

func TestValuesTakeTheTypesOfTheirSchema(t *testing.T) {
	for _, c := range conformCases {
		want := `{"v":` + c[2] + `}`
		if c[2] == "" {
			want = "{}"
		}
		assert.Equal(t, want, string(Conform(jsonx.Value(withV(c[0])), jsonx.Value(`{"v":`+c[1]+`}`))), "%s", c)
	}
}

func TestASchemaWithoutEndChangesNothing(t *testing.T) {
	endless := withV(`{"allOf":[` + strings.Repeat(`{"$ref":"#/properties/v"},`, 5) + `{"type":"integer"}]}`)
	assert.Equal(t, `{"v":"1"}`, string(Conform(jsonx.Value(endless), jsonx.Value(`{"v":"1"}`))))
}

// FuzzConform has a real validator say what must stay as it is.
func FuzzConform(f *testing.F) {
	for _, c := range conformCases {
		f.Add(c[0], c[1])
		f.Add(c[0], c[2])
	}
	f.Fuzz(func(t *testing.T, member, value string) {
		schema, args := jsonx.Value(withV(member)), jsonx.Value(`{"v":`+value+`}`)
		got := Conform(schema, args)
		if !args.IsValid() || !schema.IsValid() {
			return
		}
		require.True(t, got.IsValid(), "%s", got)
		var parsed jsonschema.Schema
		var instance any
		// The validator would never return from a schema that is its own, and it ignores the tuples of older drafts.
		if strings.Contains(strings.ReplaceAll(member, "#/$defs/a~1tree", ""), "#") || strings.Contains(member, `""`) ||
			strings.Contains(string(jsonx.MustMarshal(schema)), `"items":[`) ||
			json.Unmarshal(schema, &parsed) != nil || json.Unmarshal(args, &instance) != nil {
			return
		}
		if resolved, err := parsed.Resolve(nil); err == nil && resolved.Validate(instance) == nil {
			require.Equal(t, strings.TrimSpace(string(args)), string(got))
		}
	})
}
