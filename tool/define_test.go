package tool

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

type paging struct {
	Offset int `json:"offset,omitzero" jsonschema:"First \"line\""`
}

type sampleArgs struct {
	Path string `json:"path" alias:"file_path,file"`
	paging
	Edits []struct {
		Old string `json:"oldText" alias:"old_string"`
		New string `json:"newText" alias:"new_string"`
	} `json:"edits,omitzero"`
	Wait   *float64       `json:"wait,omitzero"`
	Force  bool           `json:"force,omitzero"`
	Modes  []string       `json:"modes,omitzero" enum:"in-progress,done"`
	Counts map[string]int `json:"counts,omitzero"`
	Extra  jsonx.Value    `json:"extra,omitzero"`
	Hidden string         `json:"-"`
}

func (a sampleArgs) Validate() error {
	if a.Offset < 0 {
		return errors.New("offset is negative")
	}
	return nil
}

// sample answers with the arguments that it was run with.
func sample() Tool {
	return Define(Tool{Tool: llm.Tool{Name: "sample"}},
		func(_ context.Context, _ Call, args sampleArgs) (Result, error) {
			return Text(string(jsonx.MustMarshal(args))), nil
		})
}

func TestSchemaIsPlainAndInFieldOrder(t *testing.T) {
	assert.Equal(t, `{"type":"object","properties":{"path":{"type":"string"},`+
		`"offset":{"type":"integer","description":"First \"line\""},`+
		`"edits":{"type":"array","items":{"type":"object","properties":{"oldText":{"type":"string"},"newText":{"type":"string"}},"required":["oldText","newText"]}},`+
		`"wait":{"type":"number"},"force":{"type":"boolean"},`+
		`"modes":{"type":"array","items":{"type":"string","enum":["in-progress","done"]}},`+
		`"counts":{"type":"object"},"extra":{}},"required":["path"]}`, string(sample().Parameters))
}

func TestToolWithoutArgumentsTakesNone(t *testing.T) {
	bare := Define(Tool{}, func(context.Context, Call, struct{}) (Result, error) { return Result{}, nil })
	assert.Equal(t, `{"type":"object","properties":{}}`, string(bare.Parameters))
	for _, given := range []string{"", "null", `{"x":1}`} {
		args, err := bare.Prepare(jsonx.Value(given))
		require.NoError(t, err)
		assert.Equal(t, "{}", string(args))
	}
}

func TestRecursiveTypeIsAProgrammingError(t *testing.T) {
	type node struct{ Children []node }
	assert.Panics(t, func() { Define[node](Tool{}, nil) })
}

const oneEdit = `{"path":"a","edits":[{"oldText":"x","newText":""}]}`

var repairs = map[string]string{
	`{"offset":"5", "path":"a", "why":"x"}`:                        `{"path":"a","offset":5}`,
	`{"path":"a","offset":null,"wait":"","force":"null"}`:          `{"path":"a"}`,
	`{"path":7,"offset":5.0,"wait":" 1.50","force":"True"}`:        `{"path":"7","offset":5,"wait":1.5,"force":true}`,
	`"{\"path\":\"\\u0061\"}"`:                                     `{"path":"a"}`,
	`{"filePath":"a","OFFSET":1}`:                                  `{"path":"a","offset":1}`,
	`{"file":"b","path":"a","Path":"c"}`:                           `{"path":"a"}`,
	`{"file":"a","path":null}`:                                     `{"path":"a"}`,
	`{"path":"b","path":"a"}`:                                      `{"path":"a"}`,
	`{"path":"[1]","modes":"In Progress"}`:                         `{"path":"[1]","modes":["in-progress"]}`,
	`{"path":"a","counts":{"b":"2","a":1},"extra":{"z":1, "y":2}}`: `{"path":"a","counts":{"a":1,"b":2},"extra":{"y":2,"z":1}}`,

	`{"path":"a","edits":{"oldText":"x","newText":"","note":1}}`:                      oneEdit,
	`{"path":"a","edits":" [{\"oldText\":\"x\",\"newText\":\"\"}]"}`:                  oneEdit,
	`{"path":"a","edits":["{\"old_text\":\"x\",\"new_text\":\"\"}"]}`:                 oneEdit,
	`{"file_path":"a","old_string":"x","new_string":"","all":false}`:                  oneEdit,
	`{"path":"a","oldText":"x","newText":"","edits":[]}`:                              oneEdit,
	`{"path":"a","oldText":"","newText":"","edits":[{"oldText":"x","newText":""}]}`:   oneEdit,
	`{"path":"a","oldText":"y","newText":"z","edits":[{"oldText":"x","newText":""}]}`: `{"path":"a","edits":[{"oldText":"x","newText":""},{"oldText":"y","newText":"z"}]}`,
}

func TestPlainMeaningIsRepairedAndRunSeesJustThat(t *testing.T) {
	sample := sample()
	for given, want := range repairs {
		args, err := sample.Prepare(jsonx.Value(given))
		require.NoError(t, err, given)
		assert.Equal(t, want, string(args), given)
		result, err := sample.Run(t.Context(), Call{Args: args})
		require.NoError(t, err)
		assert.Equal(t, want, result.Content.Text())
	}
}

func TestUnclearMeaningIsRefusedWithAdvice(t *testing.T) {
	for given, want := range map[string]string{
		`{}`:                                     `path is missing. Call sample again with {"path": string, "offset"?: integer, "edits"?: [{"oldText": string, "newText": string}],`,
		`[1]`:                                    "the arguments must be an object, not [1]",
		`{"path":"a"`:                            "not valid JSON",
		`{"path":["a"]}`:                         `path must be a string, not ["a"]`,
		`{"path":"a","offset":1.5}`:              "offset must be an integer, not 1.5",
		`{"path":"a","offset":1e30}`:             "offset must be an integer",
		`{"path":"a","wait":"NaN"}`:              "wait must be a number",
		`{"path":"a","modes":["later"]}`:         `modes[0] must be one of "in-progress" | "done", not "later"`,
		`{"path":"a","edits":[{"oldText":"x"}]}`: "edits[0].newText is missing",
		`{"path":"a","edits":"[{\"oldText\":"}`:  "edits[0] must be an object",
		`{"file":"a","file_path":"b"}`:           "path is given twice",
		`{"path":"a","offset":-1}`:               "offset is negative",
	} {
		_, err := sample().Prepare(jsonx.Value(given))
		assert.ErrorContains(t, err, want, given)
	}
}

func FuzzPreparedArgumentsAreCanonical(f *testing.F) {
	for given := range repairs {
		f.Add([]byte(given))
	}
	sample := sample()
	f.Fuzz(func(t *testing.T, given []byte) {
		args, err := sample.Prepare(given)
		if err != nil {
			return
		}
		require.True(t, args.IsValid(), "%s has no repeated names or broken Unicode", args)
		again, err := sample.Prepare(args)
		require.NoError(t, err)
		require.Equal(t, string(args), string(again))
	})
}
