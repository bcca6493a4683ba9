package wire

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"archimedes/llm"
)

// decode feeds a stream to a decoder, and returns nil if the reply came to its finish.
func decode(stream io.Reader, exchange *Exchange, reply *Reply, log *trace) error {
	decoder, sse := exchange.Decoder, newEventReader(stream)
	events := Events(sse)
	if exchange.Framing != nil {
		events = exchange.Framing(stream)
	}
	var err error
	for err == nil {
		var name, data []byte
		name, data, err = events.Next()
		if err != nil {
			if reply.StopReason != llm.StopPending && !errors.Is(err, errEventTooLarge) {
				err = io.EOF // At worst the usage is lost.
			}
			break
		}
		log.event(name, data)
		switch {
		case string(name) == "error":
			err = StreamFailure(data)
		case string(data) == "[DONE]":
			err = io.EOF
		case string(name) != "ping" && !isKeepAlive(data):
			err = decoder.Event(data)
			err = cmp.Or(reply.checkSize(), err)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if stray := bytes.TrimSpace(sse.stray); len(stray) > 0 && reply.StopReason == llm.StopPending {
		// A server that does not stream may have sent the whole reply.
		if sse.count > 0 || decoder.Event(stray) != nil || reply.StopReason == llm.StopPending {
			return StrayFailure(stray, sse.count)
		}
	}
	decoder.End()
	if reply.StopReason == llm.StopPending {
		return Failure(llm.Transient, "the reply ended without a finish reason")
	}
	return nil
}

// isKeepAlive reports whether data holds no part of a reply. Proxies send a word or a comment in place of an event.
func isKeepAlive(data []byte) bool {
	const maxWord = 32
	return len(data) <= maxWord && !bytes.ContainsAny(data, "{},")
}
