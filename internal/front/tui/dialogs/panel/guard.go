package panel

import (
	"context"
	"strings"
	"time"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term/keys"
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
	// wary is set while the last keys were text, since someone who only paused may end it with Enter.
	wary bool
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
	g.lifted = left <= 0
	if g.lifted {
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

// Wary reports whether the next Enter is held back too.
func (g *Guard) Wary() bool { return g != nil && g.wary }

// Takes reports whether the guard keeps a key, or a paste given as one, from the dialog.
func (g *Guard) Takes(key keys.Key) bool {
	switch {
	case g.Holding():
		g.typed.WriteString(key.Text)
		g.lastKey, g.wary = time.Now(), g.wary || key.Text != "" && !g.Discard
		return true
	case !g.Wary():
		return false
	}
	g.wary = key.Text != ""
	return key.Name == "enter"
}
