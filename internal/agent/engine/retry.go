package engine

import (
	"context"
	"errors"
	"time"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

var errRetryStopped = errors.New("the retry was cancelled")

// backoff counts the retries since the last success.
type backoff struct{ attempts int }

// next decides whether a failure is tried again, and after how long.
func (b *backoff) next(policy config.Retry, err error) (wait protocol.Backoff, retry bool) {
	failure, ok := errors.AsType[*llm.Error](err)
	passing := ok && (failure.Fault == llm.Transient || failure.Fault == llm.RateLimited)
	if !passing || !policy.Enabled || b.attempts >= int(policy.MaxRetries) {
		return wait, false
	}
	delay, limit := time.Duration(policy.BaseDelay), time.Duration(policy.MaxDelay)
	for doubled := 0; doubled < b.attempts && delay < limit; doubled++ {
		delay *= 2
	}
	asked := failure.RetryAfter
	if most := time.Duration(policy.Provider.MaxDelay); most > 0 {
		asked = min(asked, most)
	}
	b.attempts++
	return protocol.Backoff{
		Attempt: b.attempts, MaxAttempts: int(policy.MaxRetries), ErrorMessage: failure.Message,
		DelayMs: max(min(delay, limit), asked).Milliseconds(),
	}, true
}

// backOff announces a wait and sits it out, unless abort or abort_retry comes first.
func (e *Engine) backOff(a *activity, announcement protocol.Record, wait protocol.Backoff) error {
	defer e.flag(&a.backingOff)()
	e.log().Warn("retry", "attempt", wait.Attempt, "of", wait.MaxAttempts, "delayMs", wait.DelayMs)
	e.emit(announcement)
	select {
	case <-time.After(time.Duration(wait.DelayMs) * time.Millisecond):
		return nil
	case <-a.ctx.Done():
		return errRetryStopped
	}
}

func (e *Engine) abortRetry() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.busy != nil && e.busy.backingOff {
		e.busy.stop()
	}
}

func (r *run) waitToRetry(wait protocol.Backoff) error {
	r.omitLastReply()
	return r.engine.backOff(r.activity, &protocol.RetryStart{Backoff: wait}, wait)
}

func (r *run) omitLastReply() { r.engine.lockAndAppend(session.Omission(r.lastReply)) }

// endRetries closes a series of retries, if there is one, with how the last went.
func (r *run) endRetries(err error) {
	if r.retries.attempts == 0 {
		return
	}
	end := &protocol.RetryEnd{Success: err == nil, Attempt: r.retries.attempts}
	if err != nil {
		end.FinalError = err.Error()
	}
	r.retries = backoff{}
	r.engine.emit(end)
}

// askForSummary makes one request of a summary, with retries. The reply's usage covers every attempt.
func (e *Engine) askForSummary(ctx context.Context, a *activity, req *llm.Request, resumed *protocol.SummaryRetryStart) (*llm.Message, error) {
	var retries backoff
	var spent llm.Usage
	for {
		reply, err := e.stream(ctx, req, func(llm.Delta) {})
		spent.Add(reply.Usage)
		wait, retry := retries.next(e.now().settings.Retry, err)
		if retry {
			if err = e.backOff(a, &protocol.SummaryRetryScheduled{Backoff: wait}, wait); err == nil {
				e.emit(resumed)
				continue
			}
		}
		if retries.attempts > 0 {
			e.emit(&protocol.SummaryRetryFinished{})
		}
		reply.Usage = &spent
		return reply, err
	}
}
