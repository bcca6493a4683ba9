package transcript

import (
	"slices"
	"time"
)

// clock is a running call, which shows its time.
type clock struct {
	item  *item
	call  *call
	since time.Time
}

func (t *Transcript) startClock(it *item, since time.Time) {
	if c, ok := it.block.(*call); ok && !since.IsZero() {
		t.clocks = append(t.clocks, clock{it, c, since})
	}
}

// Tick brings the running calls' times up to date, and says how soon one changes again, or 0 if none runs.
func (t *Transcript) Tick() (next time.Duration) {
	t.clocks = slices.DeleteFunc(t.clocks, func(c clock) bool { return c.call.state != pending })
	for _, c := range t.clocks {
		elapsed := time.Since(c.since)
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
