package tui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// view is the application as one plugin sees it. Every method hands a job to one of two goroutines, the plugin's or
// the UI's, so neither waits for the other.
type view struct {
	app    *App
	ctx    context.Context
	plugin plugin.Configured
	queue  *queue

	// notices belongs to the plugin's goroutine.
	notices struct {
		screen   term.Screen
		status   plugin.Status
		screens  []func(term.Screen)
		statuses []func(plugin.Status)
		events   []func(protocol.Record)
		keys     []func(struct{})
		pastes   []func(string)
	}

	// The rest belongs to the UI's.
	footer    []string
	widgets   map[protocol.Place][]string
	renderers map[string]func(plugin.ToolView, term.Screen) []string
	titles    map[string]string
	claim     plugin.Claim
	drawClaim func(plugin.ToolView, term.Screen) []string
	shortcuts map[keys.Action]func()
	commands  []ui.Command
	overlay   *overlay
	// ready says that what the view registers at its start is in place.
	ready bool
}

var _ plugin.Terminal = (*view)(nil)

func startView(ctx context.Context, a *App, configured plugin.Configured) *view {
	v := &view{
		app: a, ctx: ctx, plugin: configured, queue: newQueue(), widgets: map[protocol.Place][]string{}, titles: map[string]string{},
		renderers: map[string]func(plugin.ToolView, term.Screen) []string{}, shortcuts: map[keys.Action]func(){},
	}
	v.notices.screen, v.notices.status = a.plugins.screen, a.plugins.status
	states := slices.Collect(maps.Values(a.plugins.states))
	go func() {
		// What the view registers is in place before it hears of anything that happened meanwhile.
		v.guard(func() { configured.View(v) })
		for _, state := range states {
			v.guard(func() { notify(v.notices.events, protocol.Record(state)) })
		}
		v.onUI(func(*App) { v.ready = true })
		v.queue.serve(ctx, func(batch jobs) {
			for _, job := range batch {
				v.guard(job)
			}
		})
	}()
	return v
}

func (v *view) post(job func()) { v.queue.add(job) }

func (v *view) guard(job func()) {
	defer func() {
		if cause := recover(); cause != nil {
			v.onUI(func(a *App) { a.report(fmt.Errorf("the %s plugin failed: %v", v.plugin.ID, cause)) })
		}
	}()
	job()
}

// onUI drops the job if the view has been replaced.
func (v *view) onUI(job func(*App)) {
	v.app.Post(func() {
		if v.ctx.Err() == nil {
			job(v.app)
		}
	})
}

func notify[T any](listeners []func(T), news T) {
	for _, listener := range listeners {
		listener(news)
	}
}

func (v *view) seeScreen(screen term.Screen) {
	v.notices.screen = screen
	notify(v.notices.screens, screen)
}

func (v *view) seeStatus(status plugin.Status) {
	v.notices.status = status
	notify(v.notices.statuses, status)
}

func (v *view) OnScreen(listener func(term.Screen)) {
	v.notices.screens = append(v.notices.screens, listener)
	listener(v.notices.screen)
}

func (v *view) OnStatus(listener func(plugin.Status)) {
	v.notices.statuses = append(v.notices.statuses, listener)
	listener(v.notices.status)
}

func (v *view) OnEvent(listener func(protocol.Record)) {
	v.notices.events = append(v.notices.events, listener)
}

func (v *view) OnKey(listener func()) {
	v.notices.keys = append(v.notices.keys, func(struct{}) { listener() })
}

func (v *view) OnPaste(listener func(string)) { v.notices.pastes = append(v.notices.pastes, listener) }

func (v *view) Settings() plugin.Values { return v.plugin.Values }

func (v *view) Env() environ.Env { return v.app.opts.Home.Env }

func (v *view) Go(work func(context.Context) func()) {
	go v.guard(func() {
		if then := work(v.ctx); then != nil {
			v.post(then)
		}
	})
}

func (v *view) After(delay time.Duration, do func()) func() { return later(v.queue, delay, do) }

func (v *view) Act(action string, data jsonx.Value) {
	v.onUI(func(a *App) { a.Call(&protocol.PluginAction{Plugin: v.plugin.ID, Action: action, Data: data}, nil) })
}

func (v *view) SetHeader(lines []string) { v.onUI(func(a *App) { a.setHeader(lines) }) }

func (v *view) SetFooter(lines []string) { v.onUI(func(*App) { v.footer = lines }) }

func (v *view) SetWidget(place protocol.Place, lines []string) {
	v.onUI(func(*App) { v.widgets[place] = lines })
}

func (v *view) RenderTool(name string, render func(plugin.ToolView, term.Screen) []string) {
	v.onUI(func(a *App) {
		v.renderers[name] = render
		a.plugins.edition++
	})
}

func (v *view) SetToolTitle(name, title string) {
	v.onUI(func(a *App) {
		v.titles[name] = title
		a.plugins.edition++
	})
}

func (v *view) ClaimCalls(claim plugin.Claim, render func(plugin.ToolView, term.Screen) []string) {
	v.onUI(func(a *App) {
		v.claim, v.drawClaim = claim, render
		a.plugins.edition++
	})
}

// render runs a renderer on the plugin's goroutine, and done on the UI's.
func (v *view) render(draw func(plugin.ToolView, term.Screen) []string, call plugin.ToolView, screen term.Screen, done func([]string)) {
	v.post(func() {
		var lines []string
		defer func() { v.app.Post(func() { done(lines) }) }() // also after a panic
		lines = draw(call, screen)
	})
}

func (v *view) SetEditorBorder(border term.Border) {
	v.onUI(func(a *App) { a.plugins.border = border })
}

func (v *view) SetThinkingStyle(style plugin.ThinkingStyle) {
	v.onUI(func(a *App) { a.plugins.thinking = style })
}

func (v *view) Notify(severity protocol.Severity, message string) {
	v.onUI(func(a *App) { a.surface.Note(severity, message) })
}

func (v *view) Signal(sequence string) { v.onUI(func(a *App) { a.surface.Signal(sequence) }) }

func (v *view) AddShortcut(binding keys.Binding, do func()) {
	v.onUI(func(a *App) {
		a.keys.Declare(binding)
		v.shortcuts[binding.Action] = do
	})
}

func (v *view) AddCommand(name, description string, run func(string)) {
	command := ui.Command{Name: name, Description: description, Run: func(_ ui.App, arguments string) {
		v.post(func() { run(arguments) })
	}}
	v.onUI(func(*App) { v.commands = append(v.commands, command) })
}

func (v *view) Insert(text string) { v.onUI(func(a *App) { a.surface.Insert(text) }) }

func (v *view) Attach(image llm.Block, replacing string) {
	v.onUI(func(a *App) { a.surface.Attach(image, replacing) })
}
