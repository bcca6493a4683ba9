package calls

import (
	"context"
	"sync"
	"time"
)

// Changes wakes the streams that follow some state. The zero value is ready.
type Changes struct {
	mu   sync.Mutex
	next chan struct{}
}

// Announce never waits.
func (c *Changes) Announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
}

func (c *Changes) wait() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = make(chan struct{})
	}
	return c.next
}

// Follow calls update now and after each change, but no sooner than gap after the last, until it fails or ctx ends.
// Changes that come meanwhile are merged, so a slow page holds nothing up.
func (c *Changes) Follow(ctx context.Context, gap time.Duration, update func() error) error {
	for {
		changed := c.wait()
		if err := update(); err != nil {
			return err
		}
		rested := time.After(gap)
		select {
		case <-changed:
			<-rested
		case <-ctx.Done():
			return nil
		}
	}
}
