package structured

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func answer(t testing.TB, schema, text string) string {
	s, err := Parse(jsonx.Value(schema))
	require.NoError(t, err, schema)
	value, _ := s.read(&llm.Message{Content: llm.Content{llm.Text(text)}})
	return string(value)
}

func TestTheValueIsFoundInWhatModelsPutAroundIt(t *testing.T) {
	for text, want := range map[string]string{
		" [ 1, 12345678901234567890 ]\n":                    "[1,12345678901234567890]",
		"Here:\r\n```json\r\n[1]\r\n```\r\nAnything else?":  "[1]",
		"```\n[1]\n```\nNo, rather:\n```JSON\n[2]\n```":     "[2]",
		"```json [1] ```":                                   "[1]",
		"The answer: [1]":                                   "[1]",
		"```\n[1]\n```\nNo, rather:\n```json\n[\"a\"]\n```": "",
		"As [1] shows, I cannot say.":                       "",
		"[[1], [2":                                          "",
		"[1.5]":                                             "",
	} {
		assert.Equal(t, want, answer(t, `{"type": "array", "items": {"type": "integer"}}`, text), text)
	}
	assert.Empty(t, answer(t, `{"properties": {"a": {"const": 2}}}`, `{"a": 1, "a": 2}`))
	assert.Equal(t, "\"```\"", answer(t, `{"type": "string"}`, "\"```\""))
}

func TestEveryDraftIsEnforced(t *testing.T) {
	for _, schema := range []string{
		`{"$schema": "http://json-schema.org/draft-04/schema#", "items": {"$ref": "#/definitions/n"},
			"definitions": {"n": {"type": "number"}}}`,
		`{"$schema": "http://json-schema.org/draft-07/schema", "items": [{"type": "number"}]}`,
		`{"$schema": "https://json-schema.org/draft/2019-09/schema", "items": {"type": "number"}}`,
		`{"items": [{"type": "number"}]}`, `{"prefixItems": [{"type": "number"}]}`,
		`{"type": ["array", "number"], "items": {"$ref": "#"}}`,
	} {
		assert.Equal(t, "[1]", answer(t, schema, "[1]"), schema)
		assert.Empty(t, answer(t, schema, `["a"]`), schema)
	}
}

func TestASchemaThatCannotBeEnforcedIsRefused(t *testing.T) {
	for schema, want := range map[string]string{
		`{"properties": {"a": {"type": "text"}}}`:           `"text" is no type`,
		`{"$ref": "other.json"}`:                            "must point into the same file",
		`{"$ref": "#/$defs/gone"}`:                          "gone",
		`{"anyOf": [{"$ref": "#"}]}`:                        "leads back to itself",
		`{"$defs": {"a": {"$ref": "#/$defs/a"}}}`:           "leads back to itself",
		`{"pattern": "(?=a)"}`:                              "pattern",
		`{"required": "a"}`:                                 "required",
		`{"properties": {"a": {"$ref": "#/properties/a"}}}`: "leads back to itself",
		`{"$anchor": "top", "allOf": [{"$ref": "#top"}]}`:   "leads back to itself",
	} {
		_, err := Parse(jsonx.Value(schema))
		assert.ErrorContains(t, err, want, schema)
	}
}

func FuzzAnAnswerIsValidOrRefused(f *testing.F) {
	f.Add("Here:\n```json\n{\"a\": [1]}\n```")
	f.Fuzz(func(t *testing.T, text string) {
		if value := answer(t, `{}`, text); value != "" {
			assert.True(t, jsonx.Value(value).IsValid())
		}
	})
}
