package bedrock

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	// maxFrameBytes is the format's own limit on a frame, rounded up. Any text reads as a greater length.
	maxFrameBytes = 32 << 20
	maxStrayBytes = 64 << 10
)

// frames reads AWS's binary event stream. It gives each event as an object of one member, named after its type.
type frames struct {
	stream        *bufio.Reader
	decoder       *eventstream.Decoder
	payload, data []byte
}

func newFrames(stream io.Reader) wire.Events {
	return &frames{stream: bufio.NewReader(stream), decoder: eventstream.NewDecoder()}
}

// Next implements wire.Events.
func (f *frames) Next() (name, data []byte, err error) {
	switch length, err := f.stream.Peek(4); {
	case len(length) == 0 && errors.Is(err, io.EOF):
		return nil, nil, io.EOF
	case err != nil:
		return nil, nil, brokeOff(err)
	case binary.BigEndian.Uint32(length) > maxFrameBytes:
		stray, _ := io.ReadAll(io.LimitReader(f.stream, maxStrayBytes))
		return nil, nil, wire.StrayFailure(stray, 0)
	}
	frame, err := f.decoder.Decode(f.stream, f.payload)
	if err != nil {
		return nil, nil, brokeOff(err)
	}
	header := func(name string) string {
		value, _ := frame.Headers.Get(name).(eventstream.StringValue)
		return string(value)
	}
	f.payload = frame.Payload
	switch {
	case header(":message-type") == "exception":
		return nil, nil, exception(header(":exception-type"), frame.Payload)
	case header(":message-type") == "error":
		return nil, nil, exception(header(":error-code"), []byte(header(":error-message")))
	case len(frame.Payload) == 0:
		return nil, nil, nil
	}
	f.data = fmt.Appendf(f.data[:0], "{%s:%s}", jsonx.MustMarshal(header(":event-type")), frame.Payload)
	return nil, f.data, nil
}

// brokeOff does not wrap its cause, which may be an io.EOF in the middle of a frame.
func brokeOff(cause error) error {
	return wire.Failure(llm.Transient, "the reply broke off: %v", cause)
}

func exception(kind string, payload []byte) error {
	failure, _ := errors.AsType[*llm.Error](wire.StreamFailure(payload))
	judge(failure, kind)
	failure.Message = kind + ": " + failure.Message
	return failure
}

// refine reads the type of an error, which says more than its status.
func refine(failure *llm.Error, header http.Header) {
	kind, _, _ := strings.Cut(header.Get("X-Amzn-Errortype"), ":")
	judge(failure, kind)
}

// judge corrects the fault that the words of an error suggest by its type. A frame spells that in camel case.
func judge(failure *llm.Error, kind string) {
	switch strings.TrimSuffix(strings.ToLower(kind), "exception") {
	case "throttling", "servicequotaexceeded":
		// "Too many tokens" is a rate here, not the size of the prompt.
		failure.Fault = llm.RateLimited
		if strings.Contains(failure.Message, "per day") {
			failure.Fault = llm.Billing
		}
	case "internalserver", "serviceunavailable", "modelerror", "modelstreamerror", "modeltimeout", "modelnotready":
		if failure.Fault != llm.Overflow {
			failure.Fault = llm.Transient
		}
	case "validation", "resourcenotfound":
		if failure.Fault == llm.Transient {
			failure.Fault = llm.Rejected
		}
	case "accessdenied", "expiredtoken", "unrecognizedclient", "invalidsignature":
		failure.Fault = llm.Unauthorized
	}
}
