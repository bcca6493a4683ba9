package request

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"archimedes/internal/store/config"
	"archimedes/llm"
	"archimedes/protocol"
)

// Backoff counts the retries since the last success.
type Backoff struct{ Attempts int }

// Next decides whether a failure is tried again, and after how long.
func (b *Backoff) Next(policy config.Retry, err error) (wait protocol.Backoff, retry bool) {
	failure, ok := errors.AsType[*llm.Error](err)
	passing := ok && (failure.Fault == llm.Transient || failure.Fault == llm.RateLimited)
	if !passing || !policy.Enabled || b.Attempts >= int(policy.MaxRetries) {
		return wait, false
	}
	delay, limit := time.Duration(policy.BaseDelay), time.Duration(policy.MaxDelay)
	for doubled := 0; doubled < b.Attempts && delay < limit; doubled++ {
		delay *= 2
	}
	asked := failure.RetryAfter
	if most := time.Duration(policy.Provider.MaxDelay); most > 0 {
		asked = min(asked, most)
	}
	b.Attempts++
	return protocol.Backoff{
		Attempt: b.Attempts, MaxAttempts: int(policy.MaxRetries), ErrorMessage: failure.Message,
		DelayMs: max(min(delay, limit), asked).Milliseconds(),
	}, true
}

// RateLimits remember which providers have told any agent of a tree to slow down. The zero value is ready.
type RateLimits struct {
	mu    sync.Mutex
	until map[string]time.Time
}

// Note closes a provider for as long as a first retry would wait, if err is a rate limit.
func (l *RateLimits) Note(provider string, policy config.Retry, err error) {
	if llm.FaultOf(err) != llm.RateLimited {
		return
	}
	policy.Enabled, policy.MaxRetries = true, 1
	wait, _ := new(Backoff).Next(policy, err)
	until := time.Now().Add(time.Duration(wait.DelayMs) * time.Millisecond)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until == nil {
		l.until = map[string]time.Time{}
	}
	if until.After(l.until[provider]) {
		l.until[provider] = until
	}
}

// Await returns once a provider is open. It adds up to half again to a wait, so that those who waited do not all come
// back at once.
func (l *RateLimits) Await(ctx context.Context, provider string) {
	for ctx.Err() == nil {
		l.mu.Lock()
		left := time.Until(l.until[provider])
		l.mu.Unlock()
		if left <= 0 {
			return
		}
		select {
		case <-time.After(left + rand.N(left/2+1)):
		case <-ctx.Done():
		}
	}
}
