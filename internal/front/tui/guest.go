package tui

import (
	"context"
	"reflect"
	"slices"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// guestMargin is the lines that a dialog leaves to the other program.
const guestMargin = 4

// Guest is the application inside another program's terminal UI. That has the transcript and the editor; this runs
// the plugins' views, and the dialogs that are about plugins. Any goroutine may call it, and only Start waits.
type Guest struct {
	app   *App
	show  func(Scene)
	scene Scene
}

// NewGuest calls show with each scene that differs from the last.
func NewGuest(ctx context.Context, opts Options, surface Surface, show func(Scene)) *Guest {
	a := newApp(ctx, opts)
	a.surface, a.isGuest = surface, true
	a.commands = slices.DeleteFunc(a.commands, func(c ui.Command) bool { return c.Name != "archimedes" && c.Name != "plugins" })
	return &Guest{app: a, show: show}
}

// Start needs a started engine and a Resize. It returns when the first scene is shown.
func (g *Guest) Start() {
	a, shown := g.app, make(chan struct{})
	a.inbox.take().run()
	a.link.call(&protocol.Hello{Masks: true}, func(any, error) {})
	a.catchUp(newWorkspace, 0, nil)
	a.link.settle()
	a.startViews()
	go a.link.outbox.serve(a.ctx, jobs.run)
	go a.link.listen(a.ctx, a.Post)
	a.Post(func() {})
	go a.inbox.serve(a.ctx, func(batch jobs) {
		batch.run()
		a.plugins.tellScreen(a.looks.screen)
		if !a.plugins.ready() {
			return
		}
		first := g.scene.Commands == nil
		if scene := a.scene(); !reflect.DeepEqual(scene, g.scene) {
			g.scene = scene
			g.show(scene)
		}
		if first {
			close(shown)
		}
	})
	select {
	case <-shown:
	case <-a.ctx.Done():
	}
}

// Resize gives the terminal's size and the other program's theme.
func (g *Guest) Resize(screen term.Screen) { g.app.Post(func() { g.app.looks.screen = screen }) }

// SetStatuses gives the status texts of all that run in the other program, by their keys.
func (g *Guest) SetStatuses(texts map[string]string) {
	g.app.Post(func() {
		clear(g.app.plugins.statusTexts)
		for key, text := range texts {
			g.app.plugins.statusTexts[key] = term.OneLine(text)
		}
		g.app.publishStatus()
	})
}

// Typed says that the person has pressed some key.
func (g *Guest) Typed() { g.app.Post(g.app.plugins.tellKey) }

// Key is for the scene's dialog, or else one of its shortcuts.
func (g *Guest) Key(key keys.Key) {
	a := g.app
	key.Name, _ = keys.Canonical(key.Name)
	a.Post(func() {
		if a.editing() {
			a.plugins.shortcut(func(action keys.Action) bool { return a.keys.Is(key, action) })
		} else {
			a.route(key)
		}
	})
}

// Paste is for the scene's dialog, or else is in the editor already.
func (g *Guest) Paste(text string) {
	a := g.app
	a.Post(func() {
		if a.editing() {
			a.plugins.tellPaste(text)
		} else {
			a.onPaste(text)
		}
	})
}

// Command runs one of the scene's.
func (g *Guest) Command(name, arguments string) {
	a := g.app
	a.Post(func() {
		for _, command := range append(a.plugins.commands(), a.commands...) {
			if command.Name == name {
				command.Run(a, arguments)
			}
		}
	})
}
