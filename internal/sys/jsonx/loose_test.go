package jsonx

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type loose struct {
	Text  string  `json:"text"`
	Count int     `json:"count"`
	Index *int    `json:"index"`
	Price float64 `json:"price"`
	On    bool    `json:"on"`
	List  []loose `json:"list"`
	Inner *loose  `json:"inner"`
	Raw   Value   `json:"raw"`
	Any   any     `json:"any"`
}

func TestValuesOfAnotherTypeAreConvertedOrPassedOver(t *testing.T) {
	for text, want := range map[string]loose{
		`{"text":41,"count":"7","index":2.0,"price":"0.5","on":"true"}`: {Text: "41", Count: 7, Index: new(2), Price: 0.5, On: true},
		`{"text":{"id":9007199254740993},"raw":[1],"any":"x"}`:          {Text: `{"id":9007199254740993}`, Raw: Value("[1]"), Any: "x"},
		`{"list":{"text":"false","count":1.0},"text":false}`:            {List: []loose{{Text: "false", Count: 1}}},
		`{"count":"many","list":"","inner":[],"text":"kept"}`:           {Text: "kept", Inner: &loose{}},
		"{\"text\":\"a\tb\",\"count\":1e99}":                            {Text: "a\tb"},
	} {
		var got loose
		require.NoError(t, UnmarshalLoosely([]byte(text), &got), text)
		assert.Equal(t, want, got, text)
	}
	require.Error(t, UnmarshalLoosely([]byte(`{"text":"cut`), new(loose)))
}

func FuzzAnObjectAlwaysDecodesLoosely(f *testing.F) {
	f.Add(`{"text":[1],"list":[{"inner":3,"on":1}],"index":"x"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var got loose
		if err := UnmarshalLoosely([]byte(text), &got); Unmarshal([]byte(text), new(map[string]any)) == nil {
			require.NoError(t, err)
		}
	})
}
