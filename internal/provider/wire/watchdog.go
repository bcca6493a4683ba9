package wire

import (
	"context"
	"io"
	"time"

	"archimedes/llm"
)

// keepAliveFactor is how many idle timeouts a reply may spend on keep-alives alone.
const keepAliveFactor = 6

// watchdog cancels an exchange in which nothing arrives, and after a longer time one in which the reply does not grow.
// A queued or silently thinking model is kept alive by pings, which must not go on for ever.
type watchdog struct {
	limit          time.Duration
	cancel         context.CancelCauseFunc
	silent, barren *time.Timer
}

func newWatchdog(limit time.Duration, cancel context.CancelCauseFunc) *watchdog {
	after := func(format string, wait time.Duration) *time.Timer {
		return time.AfterFunc(time.Hour, func() { cancel(Failure(llm.Transient, format, wait)) })
	}
	w := &watchdog{
		limit: limit, cancel: cancel,
		silent: after("timed out: the model sent nothing for %v", limit),
		barren: after("timed out: the server sent nothing but keep-alives for %v", limit*keepAliveFactor),
	}
	w.pause()
	return w
}

func (w *watchdog) pause() {
	w.silent.Stop()
	w.barren.Stop()
}

// progress restarts both limits.
func (w *watchdog) progress() {
	if w.limit > 0 {
		w.silent.Reset(w.limit)
		w.barren.Reset(w.limit * keepAliveFactor)
	}
}

// watched is a body of which each byte is a sign of life.
type watched struct {
	body io.Reader
	*watchdog
}

func (w watched) Read(p []byte) (int, error) {
	if w.limit > 0 {
		w.silent.Reset(w.limit)
	}
	return w.body.Read(p)
}
