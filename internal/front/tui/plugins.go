package tui

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/protocol"
)

// plugins holds the plugins' views, and all that they and the plugins in the engine have put on display.
type plugins struct {
	views []*view
	stop  context.CancelFunc
	// edition counts the changes of the tools' renderers.
	edition  int
	header   []string
	border   term.Border
	thinking plugin.ThinkingStyle

	// screen and status are what the views were last told.
	screen term.Screen
	status plugin.Status
	// states has the latest of each plugin, for a view that starts later.
	states map[string]*protocol.PluginState

	title       string
	statusTexts map[string]string
	widgetTexts map[string]*protocol.UIRequest
}

func newPlugins() plugins {
	return plugins{
		stop: func() {}, states: map[string]*protocol.PluginState{},
		statusTexts: map[string]string{}, widgetTexts: map[string]*protocol.UIRequest{},
	}
}

// startViews replaces the views by new ones, with the settings as they are now.
func (a *App) startViews() {
	p := &a.plugins
	p.stop()
	for _, old := range p.views {
		a.Close(old.overlay)
	}
	ctx, stop := context.WithCancel(a.ctx)
	p.views, p.stop, p.screen, p.border = nil, stop, a.looks.screen, term.Ruled()
	p.thinking = plugin.ThinkingStyle{Label: "Thinking...", LabelColor: theme.RGB{255, 215, 0}}
	p.edition++
	a.setHeader(nil)
	a.publishStatus()
	enabled, _ := a.opts.Home.Plugins.Enabled(a.settings) // the engine reports their problems
	for _, configured := range enabled {
		if configured.View != nil {
			p.views = append(p.views, startView(ctx, a, configured))
		}
	}
}

func (a *App) setHeader(lines []string) {
	a.plugins.header = lines
	a.transcript.SetHeader(lines)
}

func (a *App) publishStatus() {
	if a.settings == nil {
		return // the application is still starting
	}
	p, g := &a.plugins, &a.agent
	status := plugin.Status{
		Version: a.opts.Version, WorkDir: g.workspace.WorkDir, SessionName: g.state.SessionName, Loaded: g.workspace.Loaded,
		Model: g.state.Model, Thinking: g.state.ThinkingLevel, Running: g.running, Fresh: a.transcript.Fresh(),
		Tokens: g.stats.Tokens, Cost: g.stats.Cost, Context: g.stats.ContextUsage, Keys: map[keys.Action]string{},
	}
	if quiet := a.settings.QuietStartup; !a.opts.Verbose && (quiet == "true" || quiet == "header") {
		status.Quiet = string(quiet)
	}
	if a.isGuest {
		status.Fresh, status.Quiet = g.state.MessageCount == 0, cmp.Or(status.Quiet, "header") // the host lists what it has loaded
	}
	for _, key := range slices.Sorted(maps.Keys(p.statusTexts)) {
		status.Texts = append(status.Texts, p.statusTexts[key])
	}
	for _, binding := range a.keys.Bindings() {
		if len(binding.Keys) > 0 {
			status.Keys[binding.Action] = a.keys.Label(binding.Action)
		}
	}
	if !reflect.DeepEqual(status, p.status) {
		p.status = status
		p.each(func(v *view) { v.seeStatus(status) })
	}
}

func (p *plugins) ready() bool {
	return !slices.ContainsFunc(p.views, func(v *view) bool { return !v.ready })
}

// each runs a job on every view's own goroutine.
func (p *plugins) each(job func(*view)) {
	for _, v := range p.views {
		v.post(func() { job(v) })
	}
}

func (p *plugins) tellScreen(screen term.Screen) {
	if screen != p.screen {
		p.screen = screen
		p.each(func(v *view) { v.seeScreen(screen) })
	}
}

func (p *plugins) tell(event protocol.Record) {
	if state, ok := event.(*protocol.PluginState); ok {
		p.states[state.Plugin] = state
	}
	p.each(func(v *view) { notify(v.notices.events, event) })
}

func (p *plugins) tellKey() { p.each(func(v *view) { notify(v.notices.keys, struct{}{}) }) }

func (p *plugins) tellPaste(text string) { p.each(func(v *view) { notify(v.notices.pastes, text) }) }

func (p *plugins) footer() (lines []string) {
	for _, v := range p.views {
		lines = append(lines, v.footer...)
	}
	return lines
}

func (p *plugins) widgets(place protocol.Place) (lines []string) {
	for _, v := range p.views {
		lines = append(lines, v.widgets[place]...)
	}
	for _, key := range slices.Sorted(maps.Keys(p.widgetTexts)) {
		drawn := slices.ContainsFunc(p.views, func(v *view) bool { return v.plugin.ID == key })
		if widget := p.widgetTexts[key]; !drawn && (widget.WidgetPlacement == protocol.BelowEditor) == (place == protocol.BelowEditor) {
			for _, line := range widget.WidgetLines {
				lines = append(lines, " "+strings.ReplaceAll(term.Clean(line), "\n", " "))
			}
		}
	}
	return lines
}

func (p *plugins) commands() (commands []ui.Command) {
	for _, v := range p.views {
		commands = append(commands, v.commands...)
	}
	return commands
}

// shortcut reports whether a view has taken the key.
func (p *plugins) shortcut(is func(keys.Action) bool) bool {
	for _, v := range p.views {
		for action, do := range v.shortcuts {
			if is(action) {
				v.post(do)
				return true
			}
		}
	}
	return false
}

func (p *plugins) toolTitle(name string) (title string) {
	for _, v := range p.views {
		title = cmp.Or(title, v.titles[name])
	}
	return title
}

func (a *App) renderTool(call plugin.ToolView, screen term.Screen, done func([]string)) bool {
	for _, v := range a.plugins.views {
		if render := v.renderers[call.Name]; render != nil {
			v.render(render, call, screen, done)
			return true
		}
	}
	return false
}

func (a *App) renderClaimed(call plugin.ToolView, screen term.Screen, done func([]string)) bool {
	for _, v := range a.plugins.views {
		if v.claim.Covers(call) {
			v.render(v.drawClaim, call, screen, done)
			return true
		}
	}
	return false
}

// display shows what a plugin in the engine asks for.
func (a *App) display(request *protocol.UIRequest) {
	p := &a.plugins
	if a.isGuest && request.Method != "setWidget" {
		return // the host is told, and tells us of statuses
	}
	switch request.Method {
	case "notify":
		a.transcript.Note(request.NotifyType, *request.Message)
	case "setStatus":
		if p.statusTexts[request.StatusKey] = term.OneLine(request.StatusText); request.StatusText == "" {
			delete(p.statusTexts, request.StatusKey)
		}
		a.publishStatus()
	case "setWidget":
		p.widgetTexts[request.WidgetKey] = request
	case "setTitle":
		p.title = request.Title
	case "set_editor_text":
		a.composer.editor.SetText(*request.Text)
	}
}
