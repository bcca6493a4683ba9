package tui

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"archimedes/internal/front/tui/dialogs"
	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/front/tui/views"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// Guest is the application inside another program's terminal UI. That has the transcript and the editor; this runs
// the plugins' views, and the dialogs that are about plugins. Any goroutine may call it, and only Start waits.
type Guest struct {
	core   *core
	window *guestWindow
	show   func(Scene)
	scene  Scene
}

// NewGuest calls show with each scene that differs from the last.
func NewGuest(ctx context.Context, opts Options, surface Surface, show func(Scene)) *Guest {
	aboutPlugins := slices.DeleteFunc(dialogs.Commands(), func(c ui.Command) bool {
		return c.Name != "archimedes" && c.Name != "plugins"
	})
	w := &guestWindow{Surface: surface}
	c := newCore(ctx, opts, w, aboutPlugins)
	w.agent, w.views = c.agent, c.views
	return &Guest{core: c, window: w, show: show}
}

// Start needs a started engine and a Resize. It returns when the first scene is shown.
func (g *Guest) Start() {
	c, shown := g.core, make(chan struct{})
	c.start()
	c.Post(func() {})
	go c.Serve(c.ctx, func(batch jobs.Batch) {
		batch.Run()
		c.views.SetScreen(c.screen())
		if !c.views.Ready() {
			return
		}
		first := g.scene.Commands == nil
		if scene := sceneOf(c); !reflect.DeepEqual(scene, g.scene) {
			g.scene = scene
			g.show(scene)
		}
		if first {
			close(shown)
			c.views.Shown()
		}
	})
	select {
	case <-shown:
	case <-c.ctx.Done():
	}
}

// Resize gives the terminal's size and the other program's theme.
func (g *Guest) Resize(screen term.Screen) { g.core.Post(func() { g.window.size = screen }) }

// SetStatuses gives the status texts of all that run in the other program, by their keys.
func (g *Guest) SetStatuses(texts map[string]string) {
	g.core.Post(func() {
		g.window.texts = texts
		g.core.updateViews()
	})
}

// Typed says that the person has pressed some key.
func (g *Guest) Typed() { g.core.Post(g.core.views.TellKey) }

// Key is for the scene's dialog, or else one of its shortcuts.
func (g *Guest) Key(key keys.Key) {
	key.Name, _ = keys.Canonical(key.Name)
	g.core.Post(func() {
		if dialog := g.core.Top(); dialog != nil {
			dialog.Key(key)
		} else {
			g.core.views.Shortcut(key)
		}
	})
}

// Paste is for the scene's dialog, or else is in the editor already.
func (g *Guest) Paste(text string) {
	g.core.Post(func() {
		if dialog := g.core.Top(); dialog != nil {
			g.core.views.TellKey()
			dialog.Paste(text)
		} else {
			g.core.views.TellPaste(text)
		}
	})
}

// Command runs one of the scene's.
func (g *Guest) Command(name, arguments string) {
	g.core.Post(func() { g.core.runCommand(name, arguments) })
}

// guestWindow stands for the other program's, which shows the engine's events and chooses the theme by itself.
type guestWindow struct {
	Surface
	agent *agent
	views *views.Host
	size  term.Screen
	texts map[string]string
}

func (w *guestWindow) screen() term.Screen { return w.size }

func (w *guestWindow) describe(status *view.Status) {
	status.Fresh = w.agent.State().MessageCount == 0
	status.Quiet = cmp.Or(status.Quiet, "header") // the other program lists what it has loaded
	status.Texts = append(statusTexts(w.texts), w.views.Texts()...)
}

func (*guestWindow) follow(protocol.Record)          {}
func (*guestWindow) configure()                      {}
func (*guestWindow) scrollToEnd()                    {}
func (*guestWindow) Show(func(term.Screen) []string) {}
func (*guestWindow) SetDraft(string)                 {}
func (*guestWindow) showFlash(string)                {}
func (*guestWindow) PreviewTheme(string)             {}
func (*guestWindow) Quit()                           {}
func (*guestWindow) Tour()                           {}
