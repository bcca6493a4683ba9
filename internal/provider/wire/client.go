// Package wire is what the codecs of all wire APIs share: the HTTP exchange, the framing of events, the assembly of
// a reply, and the meaning of errors.
package wire

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"archimedes/llm"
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
	// Refine, if set, corrects the error of a response that is no success by what its headers say.
	Refine func(*llm.Error, http.Header)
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
	// lessons holds a lesson for each *llm.Model whose provider has asked for amendments.
	lessons sync.Map
}

// NewClient shares the connections of client, but never follows a redirect to another host.
func NewClient(client *http.Client, userAgent string, codec Codec) *Client {
	c := &Client{http: *client, userAgent: userAgent, codec: codec}
	c.http.CheckRedirect = stayOnHost
	return c
}

// Stream implements llm.Client.
func (c *Client) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	amended := c.recall(req)
	for tries := 0; ; tries++ {
		reply, err := c.attempt(ctx, amended, emit)
		if err == nil {
			c.remember(req.Model, amended)
			return reply, nil
		}
		if tries == maxAmendments || len(reply.Content) > 0 || !amended.answer(err) {
			return reply, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, amended *amended, emit func(llm.Delta)) (*llm.Message, error) {
	req := amended.request()
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle, log := newWatchdog(req.IdleTimeout, cancel), newTrace(req)
	defer idle.pause()
	// The time that the receiver of content takes is not the server's.
	reply := newReply(req, func(delta llm.Delta) {
		idle.pause()
		log.content()
		emit(delta)
		idle.progress()
	})
	exchange, err := c.codec(req, reply)
	if err == nil {
		exchange.Body.omit(amended.omitted)
		amended.sent = exchange.Body.fields
		tapOf(ctx).apply(exchange)
		err = c.exchange(watched, req, exchange, reply, idle, log)
	}
	switch {
	case err == nil:
		return log.end(reply.complete()), nil
	case ctx.Err() != nil:
		return log.end(reply.abandon(llm.StopAborted, "The request was aborted.")), ctx.Err()
	case watched.Err() != nil:
		err = context.Cause(watched)
	}
	failure := present(err, req)
	reply.Fault = failure.Fault
	return log.end(reply.abandon(llm.StopError, failure.Message)), failure
}

func (c *Client) exchange(
	ctx context.Context, req *llm.Request, exchange *Exchange, reply *Reply, idle *watchdog, log *trace,
) error {
	post, err := c.newPost(ctx, req, exchange)
	if err != nil {
		return err
	}
	log.request(post, exchange.Body)
	idle.progress()
	response, err := c.send(post, exchange.Body)
	if err != nil {
		return networkFailure("cannot reach "+post.URL.Host, err)
	}
	defer response.Body.Close()
	log.response(response)
	if see := tapOf(ctx).Response; see != nil {
		see(response)
	}
	if response.StatusCode/100 != 2 {
		failure := responseFailure(response)
		if exchange.Refine != nil {
			exchange.Refine(failure, response.Header)
		}
		return failure
	}
	if err := decode(&gathering{body: watched{response.Body, idle}}, exchange, reply, log); err != nil {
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
	if edit := tapOf(ctx).Header; err == nil && edit != nil {
		edit(post.Header)
	}
	if err == nil && req.Access.Sign != nil {
		err = req.Access.Sign(post, exchange.Body.open())
	}
	return post, err
}
