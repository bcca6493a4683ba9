// Package wire is what the codecs of all wire APIs share: the HTTP exchange, the framing of events, the assembly of
// a reply, and the meaning of errors.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"time"

	"archimedes/internal/llm"
)

const (
	// drainGrace is how long a finished reply's body may take to end before its connection is given up.
	drainGrace = 100 * time.Millisecond
	maxResends = 2
)

// Codec turns a request into an exchange whose decoder fills in the reply.
type Codec func(*llm.Request, *Reply) (*Exchange, error)

// Exchange is one request in an API's own form.
type Exchange struct {
	// BaseURL, unless it is "", replaces the request's.
	BaseURL string
	// Path follows the base URL, and Query joins the base URL's own.
	Path, Query string
	// KeyHeader carries the key. When it is "", the key is a bearer token.
	KeyHeader string
	Header    http.Header
	Body      *Body
	Decoder   Decoder
	// Framing, if set, cuts the reply into events where those are not server-sent events.
	Framing func(io.Reader) Events
}

// Events is a stream of events.
type Events interface {
	// Next returns an event, which is valid until the next call, or io.EOF. One named "error" fails the reply.
	Next() (name, data []byte, err error)
}

// Decoder reads the events of one reply.
type Decoder interface {
	// Event takes the data of an event, which is valid only during the call. It returns io.EOF for the last one.
	Event(data []byte) error
	// End is called when the stream has ended without an error.
	End()
}

// Client implements llm.Client for a codec.
type Client struct {
	http      http.Client
	userAgent string
	codec     Codec
}

// NewClient shares the connections of client, but never follows a redirect to another host.
func NewClient(client *http.Client, userAgent string, codec Codec) *Client {
	c := &Client{http: *client, userAgent: userAgent, codec: codec}
	c.http.CheckRedirect = stayOnHost
	return c
}

// Stream implements llm.Client.
func (c *Client) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := newWatchdog(req.IdleTimeout, cancel)
	defer idle.pause()
	// Only content counts as progress, and the time that its receiver takes is not the server's.
	reply := newReply(req, func(delta llm.Delta) {
		idle.pause()
		emit(delta)
		idle.restart()
	})
	err := c.exchange(watched, req, reply, idle)
	switch {
	case err == nil:
		return reply.complete(), nil
	case ctx.Err() != nil:
		return reply.abandon(llm.StopAborted, "The request was aborted."), ctx.Err()
	case watched.Err() != nil:
		err = context.Cause(watched)
	}
	failure := present(err, req)
	return reply.abandon(llm.StopError, failure.Message), failure
}

func (c *Client) exchange(ctx context.Context, req *llm.Request, reply *Reply, idle *watchdog) error {
	exchange, err := c.codec(req, reply)
	if err != nil {
		return err
	}
	post, err := c.newPost(ctx, req, exchange)
	if err != nil {
		return err
	}
	idle.restart()
	response, err := c.send(post, exchange.Body)
	if err != nil {
		return networkFailure("cannot reach "+post.URL.Host, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return responseFailure(response)
	}
	if err := decode(response.Body, exchange, reply); err != nil {
		return err
	}
	if response.ProtoMajor == 1 {
		// The connection serves the next turn only if this body is read to its end.
		impatience := time.AfterFunc(drainGrace, func() { idle.cancel(nil) })
		_, _ = io.Copy(io.Discard, response.Body)
		impatience.Stop()
	}
	return nil
}

// send posts again when a kept connection fails before any response, which package http does not do for a POST.
// llama-server closes one after every stream, just as a quick tool's result is on its way.
func (c *Client) send(post *http.Request, body *Body) (*http.Response, error) {
	for resends := 0; ; resends++ {
		var kept bool
		trace := &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) { kept = conn.Reused }}
		attempt := post.WithContext(httptrace.WithClientTrace(post.Context(), trace))
		attempt.Body = body.open()
		response, err := c.http.Do(attempt)
		if err == nil || !kept || resends == maxResends || post.Context().Err() != nil {
			return response, err
		}
	}
}

func (c *Client) newPost(ctx context.Context, req *llm.Request, exchange *Exchange) (*http.Request, error) {
	target, err := url.Parse(cmp.Or(exchange.BaseURL, BaseURL(req)))
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, fmt.Errorf("the baseUrl of %s is no http or https address: correct it in models.json", req.Model)
	}
	target = target.JoinPath(exchange.Path)
	target.RawQuery = strings.Trim(target.RawQuery+"&"+exchange.Query, "&")
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), nil)
	if err != nil {
		return nil, err
	}
	post.ContentLength = exchange.Body.size()
	post.GetBody = func() (io.ReadCloser, error) { return exchange.Body.open(), nil }
	post.Header, err = headers(req, exchange, c.userAgent)
	if err == nil && req.Access.Sign != nil {
		err = req.Access.Sign(post, exchange.Body.open())
	}
	return post, err
}

// decode feeds a stream to a decoder, and returns nil if the reply came to its finish.
func decode(stream io.Reader, exchange *Exchange, reply *Reply) error {
	decoder, sse := exchange.Decoder, newEventReader(stream)
	events := Events(sse)
	if exchange.Framing != nil {
		events = exchange.Framing(stream)
	}
	var err error
	for err == nil {
		var name, data []byte
		if name, data, err = events.Next(); err != nil {
			if reply.StopReason != llm.StopPending && !errors.Is(err, errEventTooLarge) {
				err = io.EOF // At worst the usage is lost.
			}
			break
		}
		switch {
		case string(name) == "error":
			err = StreamFailure(data)
		case string(data) == "[DONE]":
			err = io.EOF
		case string(name) != "ping" && len(data) > 0:
			err = decoder.Event(data)
			err = cmp.Or(reply.checkSize(), err)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if stray := bytes.TrimSpace(sse.stray); len(stray) > 0 && reply.StopReason == llm.StopPending {
		return strayFailure(stray, sse.count)
	}
	if decoder.End(); reply.StopReason == llm.StopPending {
		return Failure(llm.Transient, "the reply ended without a finish reason")
	}
	return nil
}

// watchdog cancels an exchange that makes no progress.
type watchdog struct {
	limit  time.Duration
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

func newWatchdog(limit time.Duration, cancel context.CancelCauseFunc) *watchdog {
	w := &watchdog{limit: limit, cancel: cancel}
	w.timer = time.AfterFunc(time.Hour, func() {
		cancel(Failure(llm.Transient, "timed out: the model sent nothing for %v", limit))
	})
	w.pause()
	return w
}

func (w *watchdog) pause() { w.timer.Stop() }

func (w *watchdog) restart() {
	if w.limit > 0 {
		w.timer.Reset(w.limit)
	}
}
