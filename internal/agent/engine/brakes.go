package engine

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"archimedes/internal/store/config"
	"archimedes/llm"
)

// brakes hold back the child agents of a tree from a provider that has told any agent of it to slow down.
type brakes struct {
	mu    sync.Mutex
	until map[string]time.Time
}

// apply holds them for as long as a first retry would wait, if err is a rate limit.
func (b *brakes) apply(provider string, policy config.Retry, err error) {
	if llm.FaultOf(err) != llm.RateLimited {
		return
	}
	policy.Enabled, policy.MaxRetries = true, 1
	wait, _ := new(backoff).next(policy, err)
	until := time.Now().Add(time.Duration(wait.DelayMs) * time.Millisecond)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.until == nil {
		b.until = map[string]time.Time{}
	}
	if until.After(b.until[provider]) {
		b.until[provider] = until
	}
}

// await adds up to half again to a wait, so that those who waited do not all come back at once.
func (b *brakes) await(ctx context.Context, provider string) {
	for ctx.Err() == nil {
		b.mu.Lock()
		left := time.Until(b.until[provider])
		b.mu.Unlock()
		if left <= 0 {
			return
		}
		select {
		case <-time.After(left + rand.N(left/2+1)):
		case <-ctx.Done():
		}
	}
}
