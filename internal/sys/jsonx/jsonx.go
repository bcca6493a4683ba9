// Package jsonx is JSON with the options that the whole program agrees on.
package jsonx

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value is encoded JSON, passed along without being decoded.
type Value = jsontext.Value

// Options sorts map keys, because a prompt cache needs the same bytes each time, and accepts what JavaScript
// accepts: a repeated key, and broken Unicode, which becomes U+FFFD.
var Options = json.JoinOptions(
	json.Deterministic(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
)

// Marshal encodes v on one line.
func Marshal(v any) (Value, error) {
	return json.Marshal(v, Options)
}

// Append is Marshal into a buffer that the caller reuses. After an error the buffer is as it was.
func Append(out []byte, v any) ([]byte, error) {
	longer := appender(out)
	if err := json.MarshalWrite(&longer, v, Options); err != nil {
		return out, err
	}
	return longer, nil
}

// appender is no bytes.Buffer, which the encoder grows again after each value.
type appender []byte

func (a *appender) Write(text []byte) (int, error) {
	*a = append(*a, text...)
	return len(text), nil
}

// MustMarshal encodes a value whose type cannot fail to encode.
func MustMarshal(v any) Value {
	data, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Unmarshal decodes data into v, leaving alone the fields that data lacks.
func Unmarshal(data []byte, v any) error {
	return json.Unmarshal(data, v, Options)
}
