package wire

import (
	"bytes"
	"context"
	"net/http"

	"archimedes/internal/sys/jsonx"
)

// Tap sees an exchange as it passes, and may change the request. Any of its functions may be nil.
type Tap struct {
	Body     func(jsonx.Value) jsonx.Value
	Header   func(http.Header)
	Response func(*http.Response)
	// Event gets those of a reply that are JSON, which are valid only during the call.
	Event func(jsonx.Value)
}

type tapKey struct{}

// WithTap puts a tap on the requests that are made with the context.
func WithTap(ctx context.Context, tap Tap) context.Context {
	return context.WithValue(ctx, tapKey{}, tap)
}

func tapOf(ctx context.Context) Tap {
	tap, _ := ctx.Value(tapKey{}).(Tap)
	return tap
}

func (t Tap) apply(exchange *Exchange) {
	if t.Body != nil {
		exchange.Body.pieces = [][]byte{t.Body(bytes.Join(exchange.Body.pieces, nil))}
	}
	if t.Event != nil {
		exchange.Decoder = tappedDecoder{exchange.Decoder, t.Event}
	}
}

type tappedDecoder struct {
	Decoder
	see func(jsonx.Value)
}

func (d tappedDecoder) Event(data []byte) error {
	if jsonx.Value(data).IsValid(jsonx.Options) {
		d.see(data)
	}
	return d.Decoder.Event(data)
}
