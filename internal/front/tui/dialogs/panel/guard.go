package panel

import (
	"context"
	"strings"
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
	typed   strings.Builder
	// Discard drops what was typed, where it may be the start of a secret. Otherwise it goes to the editor.
	Discard bool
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
		if !g.Discard {
			g.app.SetDraft(strings.TrimSpace(g.typed.String()))
		}
		return
	}
	g.app.Go(func(context.Context) func() {
		time.Sleep(left)
		return g.watch
	})
}

// Holding reports whether keys are still held back.
func (g *Guard) Holding() bool { return g != nil && !g.lifted }

// Takes reports whether the guard keeps a key or a paste, which has that text, from the dialog.
func (g *Guard) Takes(text string) bool {
	if g.Holding() {
		g.typed.WriteString(text)
		g.lastKey = time.Now()
	}
	return g.Holding()
}
