package scripted

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"time"

	"archimedes/internal/sys/jsonx"
)

const (
	defaultChunk  = 32
	bytesPerToken = 4
	pingInterval  = 10 * time.Millisecond
)

type object = map[string]any

func encode(v any) string { return string(jsonx.MustMarshal(v)) }

// reply is a step on its way to a client.
type reply struct {
	Step
	w      http.ResponseWriter
	req    *Request
	serial string
}

func newReply(w http.ResponseWriter, req *Request, step Step, serial string) *reply {
	if step.Usage == nil {
		written := len(step.Thinking) + len(step.Text)
		for _, call := range step.Calls {
			written += len(call.Name) + len(call.arguments())
		}
		step.Usage = &Usage{Input: len(req.Body) / bytesPerToken, Output: written/bytesPerToken + 1}
	}
	return &reply{Step: step, w: w, req: req, serial: serial}
}

func (r *reply) play(ctx context.Context, speech dialect) {
	r.w.Header().Set("Content-Type", r.req.endpoint.framing)
	if r.Raw != "" {
		r.write(r.Raw)
	} else {
		speech.content(r)
	}
	r.flush()
	if r.Hold != nil {
		select {
		case <-r.Hold:
		case <-ctx.Done():
			return
		}
	}
	switch {
	case r.Stall:
		for ctx.Err() == nil {
			speech.ping(r)
			r.flush()
			time.Sleep(pingInterval)
		}
	case r.StreamError:
		speech.streamError(r)
	case !r.Cut && r.Raw == "":
		speech.finish(r)
	}
}

// write and flush ignore errors, because a client may leave whenever it likes.
func (r *reply) write(text string) { _, _ = io.WriteString(r.w, text) }

func (r *reply) flush() { _ = http.NewResponseController(r.w).Flush() }

func (r *reply) data(fields object) { r.write("data: " + encode(fields) + "\n\n") }

// event sends data whose type is also the event's name.
func (r *reply) event(name string, fields object) {
	fields["type"] = name
	r.write("event: " + name + "\n")
	r.data(fields)
}

// pieces cuts text into deltas.
func (r *reply) pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for piece := range slices.Chunk([]rune(text), cmp.Or(r.Chunk, defaultChunk)) {
			if !yield(string(piece)) {
				return
			}
			if r.Pace > 0 {
				r.flush()
				time.Sleep(r.Pace)
			}
		}
	}
}

func (r *reply) callID(prefix string, i int) string {
	return cmp.Or(r.Calls[i].ID, fmt.Sprintf("%s_%s_%d", prefix, r.serial, i))
}

// reason picks among the API's words for why a reply ended.
func (r *reply) reason(done, calls, length string) string {
	switch {
	case r.Length:
		return length
	case len(r.Calls) > 0:
		return calls
	default:
		return done
	}
}

// sign binds a subject to the API and the model. It needs no state, so a session can outlive its server.
func (r *Request) sign(subject string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", r.API, r.Model, subject))
	return base64.StdEncoding.EncodeToString(sum[:])
}
