package jsonx

import (
	"errors"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ForLongText is Options for input that is mostly strings. The decoder would unescape each into garbage of its size.
var ForLongText = sync.OnceValue(func() json.Options {
	scratch := sync.Pool{New: func() any { return new([]byte) }}
	return json.JoinOptions(Options, json.WithUnmarshalers(json.UnmarshalFromFunc(
		func(decoder *jsontext.Decoder, text *string) error {
			if decoder.PeekKind() != jsontext.KindString {
				return errors.ErrUnsupported
			}
			quoted, err := decoder.ReadValue()
			if err != nil {
				return err
			}
			buffer := scratch.Get().(*[]byte)
			defer scratch.Put(buffer)
			*buffer, _ = jsontext.AppendUnquote((*buffer)[:0], quoted) // broken Unicode becomes U+FFFD
			*text = string(*buffer)
			return nil
		})))
})
