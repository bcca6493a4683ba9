package panel

import (
	"context"
	"time"

	"archimedes/internal/front/tui/ui"
)

// pause is longer than the gaps within typing, and shorter than reading a question takes.
const pause = 500 * time.Millisecond

// Guard keeps keys that were meant for the editor from answering a dialog that opened by itself.
// A nil Guard holds nothing back.
type Guard struct {
	app     ui.App
	lastKey time.Time
	lifted  bool
}

// NewGuard holds keys back until none has come for a moment.
func NewGuard(app ui.App) *Guard {
	g := &Guard{app: app, lastKey: time.Now()}
	g.watch()
	return g
}

func (g *Guard) watch() {
	left := pause - time.Since(g.lastKey)
	if g.lifted = left <= 0; g.lifted {
		return
	}
	g.app.Go(func(context.Context) func() {
		time.Sleep(left)
		return g.watch
	})
}

// Holding reports whether keys are still held back.
func (g *Guard) Holding() bool { return g != nil && !g.lifted }

// Drops notes a key or a paste, and reports whether it must be ignored.
func (g *Guard) Drops() bool {
	if g.Holding() {
		g.lastKey = time.Now()
	}
	return g.Holding()
}
