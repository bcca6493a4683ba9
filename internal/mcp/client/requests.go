package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/mcp/signin"
)

const (
	// progressEvery is how often a caller hears of progress at most.
	progressEvery = 100 * time.Millisecond
	// expiryPatience is how long the other requests of a forgotten session have to be turned away too.
	expiryPatience = 2 * time.Second
)

// Caller takes what a server sends while it works on a request. Its functions may be nil.
type Caller struct {
	Progress func(text string)
	// Ask puts a server's question to the person.
	Ask func(ctx context.Context, question *mcp.ElicitParams) (*mcp.ElicitResult, error)
}

// requests are those of one connection that are waiting for an answer.
type requests struct {
	mu      sync.Mutex
	pending []*request
	count   int
	// asking counts the open questions. Time does not run out while the person is the one to be waited for.
	asking int
	// expired says that the connection takes no new request, and ends with its last.
	expired bool
}

type request struct {
	Caller
	ctx     context.Context
	token   string
	timeout time.Duration
	timer   *time.Timer
	shown   time.Time
}

type requestKey struct{}

// request runs send, whose context ends when the server stays silent for too long, or the connection is over.
func (c *connection) request(
	ctx context.Context, caller Caller, send func(ctx context.Context, progressToken string) error,
) error {
	r, all := &request{Caller: caller, timeout: c.server.spec.Timeout}, &c.requests
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, requestKey{}, r))
	defer cancel(nil)
	defer context.AfterFunc(c.ctx, func() { cancel(context.Cause(c.ctx)) })()

	all.mu.Lock()
	if all.expired {
		all.mu.Unlock()
		return errSessionGone
	}
	all.count++
	r.ctx, r.token = ctx, strconv.Itoa(all.count)
	r.timer = time.AfterFunc(r.timeout, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.asking == 0 {
			cancel(errSilent(r.timeout))
		}
	})
	all.pending = append(all.pending, r)
	all.mu.Unlock()
	defer func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		r.timer.Stop()
		all.pending = slices.DeleteFunc(all.pending, func(other *request) bool { return other == r })
		if all.expired && len(all.pending) == 0 {
			c.end(errExpired)
		}
	}()

	err := send(ctx, r.token)
	switch {
	case err == nil || errors.Is(err, errSessionGone):
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case errors.Is(err, signin.ErrNeeded):
		c.end(err)
	}
	return err
}

// expire does not end the connection at once: a request that is cut off may have run, and cannot be sent again.
func (c *connection) expire() {
	c.requests.mu.Lock()
	defer c.requests.mu.Unlock()
	c.requests.expired = true
	time.AfterFunc(expiryPatience, func() { c.end(errExpired) })
}

func (all *requests) latest() *request {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, r := range slices.Backward(all.pending) {
		if r.Ask != nil {
			return r
		}
	}
	return nil
}

func (all *requests) progress(_ context.Context, news *mcp.ProgressNotificationClientRequest) {
	all.mu.Lock()
	defer all.mu.Unlock()
	at := slices.IndexFunc(all.pending, func(r *request) bool {
		return r.token == fmt.Sprint(news.Params.ProgressToken)
	})
	if at < 0 {
		return
	}
	r, p := all.pending[at], news.Params
	r.timer.Reset(r.timeout)
	if r.Progress == nil || time.Since(r.shown) < progressEvery {
		return
	}
	text := strconv.FormatFloat(p.Progress, 'g', 6, 64)
	if p.Total > 0 {
		text += " of " + strconv.FormatFloat(p.Total, 'g', 6, 64)
	}
	r.shown = time.Now()
	if p.Message != "" {
		text = fmt.Sprintf("%.200s (%s)", p.Message, text)
	}
	r.Progress(text)
}

// elicit hands a question to the caller whose request it is about. Before the stateless revision a server does not
// say which that is, so the latest one gets it.
func (all *requests) elicit(ctx context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	own, _ := ctx.Value(requestKey{}).(*request)
	r := cmp.Or(own, all.latest())
	if r == nil || r.Ask == nil {
		return &mcp.ElicitResult{Action: "cancel"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()

	all.countQuestions(1)
	defer all.countQuestions(-1)
	return r.Ask(ctx, question.Params)
}

func (all *requests) countQuestions(change int) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.asking += change
	for _, r := range all.pending {
		r.timer.Reset(r.timeout)
	}
}
