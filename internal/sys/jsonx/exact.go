package jsonx

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// UnmarshalExact is Unmarshal, but a number in an interface becomes a Value, and so keeps all its digits.
func UnmarshalExact(data []byte, v any) error {
	keepNumber := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, target *any) error {
		if decoder.PeekKind() != jsontext.KindNumber {
			return errors.ErrUnsupported
		}
		number, err := decoder.ReadValue()
		*target = number.Clone()
		return err
	})
	return json.Unmarshal(data, v, Options, json.WithUnmarshalers(keepNumber))
}
