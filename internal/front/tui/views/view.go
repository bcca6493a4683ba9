package views

import (
	"context"
	"fmt"
	"time"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

type renderer = func(view.ToolView, term.Screen) []string

// terminal is the application as one plugin sees it. Every method hands a job to one of two goroutines, the plugin's or
// the UI's, so neither waits for the other.
type terminal struct {
	listeners
	*runner
	plugin manifest.Configured

	// The rest belongs to the UI's goroutine.
	footer    []string
	text      string
	widgets   map[protocol.Place][]string
	renderers map[string]renderer
	// extended has the tools whose renderers add to what the terminal draws.
	extended  []string
	titles    map[string]string
	claim     view.Claim
	drawClaim renderer
	shortcuts map[keys.Action]func()
	commands  []ui.Command
	overlay   *overlay
	// ready says that what the view registers at its start is in place.
	ready bool
}

var _ view.Terminal = (*terminal)(nil)

func startView(ctx context.Context, h *Host, configured manifest.Configured) *terminal {
	v := &terminal{
		listeners: listeners{screen: h.screen, status: h.status},
		runner:    &runner{host: h, ctx: ctx, name: configured.ID, queue: jobs.NewQueue()},
		plugin:    configured,
		widgets:   map[protocol.Place][]string{}, titles: map[string]string{},
		renderers: map[string]renderer{}, shortcuts: map[keys.Action]func(){},
	}
	states := h.opts.Agent.Plugins
	go func() {
		// What the view registers is in place before it hears of anything that happened meanwhile.
		v.guard(func() { configured.View(v) })
		for id, state := range states {
			v.guard(func() { notify[protocol.Record](v.events, &protocol.PluginState{Plugin: id, State: state}) })
		}
		v.onUI(func() { v.ready = true })
		v.serve()
	}()
	return v
}

func (v *terminal) Settings() plugin.Values { return v.plugin.Values }

// Connect implements remote.Terminal.
func (v *terminal) Connect(program remote.Program) remote.Sink {
	return v.host.opts.Remote.Connect(program)
}

func (v *terminal) Env() environ.Env { return v.host.opts.App.Home().Env }

func (v *terminal) Act(action string, data jsonx.Value) {
	v.onUI(func() {
		ui.Send(v.host.opts.App, &protocol.PluginAction{Plugin: v.plugin.ID, Action: action, Data: data}, nil)
	})
}

func (v *terminal) SetHeader(lines []string) { v.onUI(func() { v.host.Style.Header = lines }) }

func (v *terminal) SetFooter(lines []string) { v.onUI(func() { v.footer = lines }) }

func (v *terminal) SetStatus(text string) {
	v.onUI(func() {
		v.text = term.OneLine(text)
		v.host.opts.TextsChanged()
	})
}

func (v *terminal) SetWidget(place protocol.Place, lines []string) {
	v.onUI(func() { v.widgets[place] = lines })
}

func (v *terminal) RenderTool(name string, render renderer) {
	v.onUI(func() {
		v.renderers[name] = render
		v.host.Style.Edition++
	})
}

func (v *terminal) ExtendTool(name string, render renderer) {
	v.onUI(func() { v.extended = append(v.extended, name) })
	v.RenderTool(name, render)
}

func (v *terminal) SetToolTitle(name, title string) {
	v.onUI(func() {
		v.titles[name] = title
		v.host.Style.Edition++
	})
}

func (v *terminal) ClaimCalls(claim view.Claim, render renderer) {
	v.onUI(func() {
		v.claim, v.drawClaim = claim, render
		v.host.Style.Edition++
	})
}

func (v *terminal) SetEditorBorder(border term.Border) {
	v.onUI(func() { v.host.Style.Border = border })
}

func (v *terminal) SetThinkingStyle(style view.ThinkingStyle) {
	v.onUI(func() { v.host.Style.Thinking = style })
}

func (v *terminal) Notify(severity protocol.Severity, message string) {
	v.onUI(func() { v.host.opts.Surface.Note(severity, message) })
}

func (v *terminal) Signal(sequence string) { v.onUI(func() { v.host.opts.Surface.Signal(sequence) }) }

func (v *terminal) Insert(text string) { v.onUI(func() { v.host.opts.Surface.Insert(text) }) }

func (v *terminal) Attach(image llm.Block, replacing string) {
	v.onUI(func() { v.host.opts.Surface.Attach(image, replacing) })
}

func (v *terminal) AddShortcut(binding keys.Binding, do func()) {
	v.onUI(func() {
		v.host.opts.App.Keys().Declare(binding)
		v.shortcuts[binding.Action] = do
	})
}

func (v *terminal) AddCommand(name, description string, run func(string)) {
	command := ui.Command{Name: name, Description: description, Run: func(_ ui.App, arguments string) {
		v.queue.Post(func() { run(arguments) })
	}}
	v.onUI(func() { v.commands = append(v.commands, command) })
}

// runner is a plugin's goroutine. A panic on it is reported, and ends only the job.
type runner struct {
	host  *Host
	ctx   context.Context
	name  string
	queue *jobs.Queue
}

func (r *runner) serve() {
	r.queue.Serve(r.ctx, func(batch jobs.Batch) {
		for _, job := range batch {
			r.guard(job)
		}
	})
}

func (r *runner) guard(job func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.onUI(func() { r.host.opts.Warn(fmt.Errorf("the %s plugin failed: %v", r.name, cause)) })
		}
	}()
	job()
}

// onUI drops the job if the view has been replaced.
func (r *runner) onUI(job func()) {
	r.host.opts.App.Post(func() {
		if r.ctx.Err() == nil {
			job()
		}
	})
}

// render runs draw on the plugin's goroutine, and done on the UI's.
func (r *runner) render(draw func() []string, done func([]string)) {
	r.queue.Post(func() {
		var lines []string
		defer r.host.opts.App.Post(func() { done(lines) }) // also after a panic
		lines = draw()
	})
}

func (r *runner) Go(work func(context.Context) func()) {
	go r.guard(func() {
		select {
		case <-r.host.shown:
		case <-r.ctx.Done():
		}
		if then := work(r.ctx); then != nil {
			r.queue.Post(then)
		}
	})
}

func (r *runner) After(delay time.Duration, do func()) func() { return r.queue.After(delay, do) }
