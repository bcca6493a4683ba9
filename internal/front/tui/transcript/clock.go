package transcript

import (
	"slices"
	"time"

	"archimedes/client"
)

// clock is a running call, which shows its time.
type clock struct {
	item   *item
	call   *call
	source *client.Item
}

func (t *Transcript) startClock(it *item, source *client.Item) {
	if c, ok := it.block.(*call); ok && !source.Since.IsZero() {
		t.clocks = append(t.clocks, clock{it, c, source})
	}
}

// Tick brings the running calls' times up to date, and says how soon one changes again, or 0 if none runs.
func (t *Transcript) Tick() (next time.Duration) {
	t.clocks = slices.DeleteFunc(t.clocks, func(c clock) bool { return c.call.state != pending })
	for _, c := range t.clocks {
		var elapsed time.Duration
		if since := c.source.Since; !since.IsZero() {
			elapsed = time.Since(since)
		}
		if shown := elapsed.Truncate(time.Second); shown != c.call.elapsed {
			c.call.elapsed = shown
			c.item.changed()
		}
		if wait := time.Second - elapsed%time.Second; next == 0 || wait < next {
			next = wait
		}
	}
	return next
}
