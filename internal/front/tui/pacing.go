package tui

import (
	"context"
	"slices"
	"time"

	"archimedes/internal/front/tui/jobs"
	"archimedes/protocol"
)

// Each drawing of a growing reply costs a whole frame. The pause between two is short while text comes at a pace that
// can be read, and grows with each byte where it rushes past.
const (
	minPause, maxPause = 35 * time.Millisecond, 100 * time.Millisecond
	pausePerByte       = 120 * time.Microsecond
	// floodSize is a batch so large that a pause after it would hold the engine up.
	floodSize = 200
	// maxDrawWait lets the agent work on while the UI draws nothing, as when an external editor has the terminal.
	maxDrawWait = 250 * time.Millisecond
)

// pace has the UI deliver a batch of records, and returns when it is time to take more.
func pace(ctx context.Context, queue *jobs.Queue, batch []protocol.Record, deliver func()) {
	delivered := make(chan struct{})
	queue.Post(func() {
		deliver()
		close(delivered)
	})
	select {
	case <-delivered:
	case <-time.After(maxDrawWait):
	case <-ctx.Done():
		return
	}
	time.Sleep(pauseAfter(batch))
}

func pauseAfter(batch []protocol.Record) time.Duration {
	if len(batch) >= floodSize || slices.ContainsFunc(batch, isWhole) {
		return 0
	}
	pause := minPause
	for _, record := range batch {
		if update, ok := record.(*protocol.MessageUpdate); ok {
			pause += time.Duration(len(update.Delta.Text)) * pausePerByte
		}
	}
	return min(pause, maxPause)
}

// isWhole reports false for a record that is one of a stream of small additions.
func isWhole(record protocol.Record) bool {
	switch record.(type) {
	case *protocol.MessageUpdate, *protocol.ToolUpdate, *protocol.BashUpdate:
		return false
	}
	return true
}

// frameRate lets a few frames through at once, so that a key never waits, and then one in each frameTime.
type frameRate struct {
	due     time.Time
	waiting bool
}

const (
	frameTime   = 12 * time.Millisecond
	burstFrames = 8
)

// allow reports whether to paint now. If not, it wakes the queue when that is due.
func (r *frameRate) allow(queue *jobs.Queue) bool {
	now := time.Now()
	if wait := r.due.Sub(now); wait > 0 {
		if !r.waiting {
			r.waiting = true
			queue.After(wait, func() { r.waiting = false })
		}
		return false
	}
	if rested := now.Add(-burstFrames * frameTime); r.due.Before(rested) {
		r.due = rested
	}
	r.due = r.due.Add(frameTime)
	return true
}
