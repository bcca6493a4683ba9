package tui

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"archimedes/plugin/view"

	"github.com/charmbracelet/x/ansi"

	"archimedes/client"
	"archimedes/internal/front/slash"
	"archimedes/internal/front/tui/dialogs/form"
	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/front/tui/views"
	"archimedes/internal/term"
	"archimedes/internal/term/clipboard"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// Surface is the transcript, the editor and the terminal that views and dialogs write to.
type Surface = views.Surface

// window is the part that has the transcript, the editor and the terminal: our own, or a Guest's stand-in for those
// of another program.
type window interface {
	Surface
	ui.Window
	// follow gets each record, once the core has taken it in.
	follow(record protocol.Record)
	// configure takes up preferences that have been loaded anew.
	configure()
	screen() term.Screen
	// describe adds to the views' status what only the window knows.
	describe(status *view.Status)
	scrollToEnd()
	showFlash(text string)
}

// core is what an App and a Guest share: the client, the preferences, the dialogs and the plugins' views.
// Together with its window it implements ui.App.
type core struct {
	*jobs.Queue
	*agent
	*preferences
	*ui.Stack
	window
	views  *views.Host
	remote *remote.Layer

	ctx  context.Context
	opts Options
	// builtins are the application's own slash commands.
	builtins []ui.Command
	// warned has the problems since the agent last settled, so that a reload does not repeat them.
	warned map[string]bool
	// forms has the dialog of each open form. The person last answered one at answeredAt.
	forms      map[string]ui.Dialog
	answeredAt time.Time
	// started is set once the views run, and reloadDue while an engine that was busy has yet to reload.
	started, reloadDue bool
}

var _ ui.App = (*core)(nil)

func newCore(ctx context.Context, opts Options, w window, builtins []ui.Command) *core {
	c := &core{
		Queue: jobs.NewQueue(), agent: new(agent), preferences: new(preferences), Stack: new(ui.Stack), window: w,
		ctx: ctx, opts: opts, builtins: builtins, warned: map[string]bool{}, forms: map[string]ui.Dialog{},
	}
	c.remote = &remote.Layer{Queue: c.Queue, Warn: c.warn}
	c.views = views.NewHost(views.Options{
		TextsChanged: c.updateViews, Remote: c.remote,
		App: c, Surface: w, Dialogs: c.Stack, Agent: &c.status, Folding: &c.folding, Warn: c.warn,
	})
	return c
}

// start returns when the engine has said what the first frame shows, and the views are starting.
func (c *core) start() {
	c.connect(c.ctx, c.opts.Conn, c.Queue, c.onRecord, c.updateViews)
	if c.settings == nil {
		c.loadPreferences() // the engine has hung up
	}
	c.started = true
	c.restartViews()
}

func (c *core) onRecord(record protocol.Record) {
	switch record := record.(type) {
	case *protocol.WorkspaceChanged:
		if !c.fit(record.Workspace) {
			c.loadPreferences()
		}
	case *protocol.FormOpened:
		c.openForm(record)
	case *protocol.FormClosed:
		c.Close(c.forms[record.ID])
		delete(c.forms, record.ID)
	case *protocol.AgentSettled:
		clear(c.warned)
		if c.reloadDue {
			c.Reload()
		}
	}
	if concernsViews(record) {
		c.views.TellEvent(record)
	}
	c.follow(record)
}

// concernsViews picks what view.Notices promises. The rest reaches them as their status, or not at all.
func concernsViews(record protocol.Record) bool {
	switch record := record.(type) {
	case *protocol.Response:
		return record.Command == new(protocol.Bash).Type()
	case *protocol.StateChanged, *protocol.WorkspaceChanged, *protocol.BranchLoaded, *protocol.CommandsListed:
		return false
	}
	return isWhole(record)
}

func (c *core) openForm(opened *protocol.FormOpened) {
	dialog := form.New(c, opened.Form, time.Since(c.answeredAt), func(answers protocol.Answers) {
		c.answeredAt = time.Now()
		c.Close(c.forms[opened.ID])
		c.client.Answer(opened.ID, answers)
	})
	c.forms[opened.ID] = dialog
	c.Open(dialog)
}

func (c *core) loadPreferences() {
	c.warn(c.load(c.opts.Home, c.Workspace())...)
	c.configure()
	if c.started {
		c.restartViews()
	}
}

func (c *core) restartViews() { c.views.Restart(c.ctx, c.screen(), c.viewStatus()) }

func (c *core) updateViews() {
	if c.started {
		c.views.SetStatus(c.viewStatus())
	}
}

func (c *core) viewStatus() view.Status {
	s := &c.status
	status := view.Status{
		Version: c.opts.Version, WorkDir: s.Workspace.WorkDir, Loaded: s.Workspace.Loaded,
		SessionName: s.State.SessionName, Model: s.State.Model, Thinking: s.State.ThinkingLevel, Running: s.Running,
		Tokens: s.Stats.Tokens, Cost: s.Stats.Cost, Context: s.Stats.ContextUsage, Keys: map[keys.Action]string{},
	}
	if quiet := c.settings.QuietStartup; !c.opts.Verbose && (quiet == "true" || quiet == "header") {
		status.Quiet = string(quiet)
	}
	for _, binding := range c.keys.Bindings() {
		if len(binding.Keys) > 0 {
			status.Keys[binding.Action] = c.keys.Label(binding.Action)
		}
	}
	c.describe(&status)
	return status
}

// statusTexts cleans the plugins' status texts, and puts them in the order of their keys.
func statusTexts(byKey map[string]string) (texts []string) {
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		texts = append(texts, term.OneLine(byKey[key]))
	}
	return texts
}

// ownCommands are the slash commands that never reach the engine. A view's outranks a builtin.
func (c *core) ownCommands() []ui.Command {
	return slices.DeleteFunc(append(c.views.Commands(), c.builtins...), func(own ui.Command) bool {
		_, taken := slash.Find(own.Name, c.commands())
		return own.Fallback && taken
	})
}

// runCommand reports whether there is an own command of that name.
func (c *core) runCommand(name, arguments string) bool {
	for _, command := range c.ownCommands() {
		if command.Name != name {
			continue
		}
		if command.Fallback && c.loading() {
			c.runOnceLoaded(command, arguments)
		} else {
			command.Run(c, arguments)
		}
		return true
	}
	return false
}

// keepsFiles reports whether what the person types may be stored.
func (c *core) keepsFiles() bool { return !c.opts.Transient && c.State().SessionFile != "" }

// loading reports whether the engine's commands are still to be listed.
func (c *core) loading() bool { return c.status.Commands == nil || c.remote.Scene().Loading }

// runOnceLoaded runs a fallback, or the engine's command if there turns out to be one.
func (c *core) runOnceLoaded(fallback ui.Command, arguments string) {
	ui.Call(c, &protocol.GetCommands{}, func(list protocol.SlashCommands) {
		if _, taken := slash.Find(fallback.Name, list.Commands); taken {
			text := strings.TrimSpace("/" + fallback.Name + " " + arguments)
			ui.Send(c, &protocol.Prompt{Message: text, StreamingBehavior: protocol.AsSteer}, nil)
		} else {
			fallback.Run(c, arguments)
		}
	})
}

func (c *core) warn(problems ...error) {
	for _, problem := range problems {
		if problem != nil && !c.warned[problem.Error()] {
			c.warned[problem.Error()] = true
			c.Note(protocol.SeverityWarning, problem.Error())
		}
	}
}

// Home implements ui.App, as the rest of this file does.
func (c *core) Home() ui.Home { return c.opts.Home }

func (c *core) Commands() (all []protocol.SlashCommand) {
	for _, own := range c.ownCommands() {
		description := strings.TrimPrefix(own.Arguments+" · "+own.Description, " · ")
		all = append(all, protocol.SlashCommand{Name: own.Name, Description: description})
	}
	ofViews := c.views.Commands()
	for _, command := range c.commands() {
		replaced := slices.ContainsFunc(ofViews, func(own ui.Command) bool { return own.Name == command.Name })
		if !replaced && (command.Source != "skill" || c.settings.EnableSkillCommands) {
			all = append(all, command)
		}
	}
	slash.Sort(all)
	return all
}

func (c *core) Go(work func(context.Context) func()) {
	go func() {
		// A panic here would end the program without restoring the terminal.
		defer func() {
			if cause := recover(); cause != nil {
				c.Post(func() { c.Fail(fmt.Errorf("internal error: %v", cause)) })
			}
		}()
		if then := work(c.ctx); then != nil {
			c.Post(then)
		}
	}()
}

func (c *core) Tell(message string) {
	c.Note(protocol.SeverityInfo, message)
	c.scrollToEnd()
}

func (c *core) Fail(err error) {
	c.Note(protocol.SeverityError, err.Error())
	c.scrollToEnd()
}

// Copy also asks the terminal to copy, where that is the only clipboard within reach.
func (c *core) Copy(text string) {
	env := c.Home().Env
	remote := cmp.Or(env.Get("SSH_CONNECTION"), env.Get("SSH_TTY"), env.Get("PI_CLIPBOARD_OSC52")) != ""
	c.Go(func(ctx context.Context) func() {
		err := clipboard.WriteText(ctx, env, text)
		return func() {
			if err != nil || remote {
				c.Signal(ansi.SetSystemClipboard(text))
			}
			c.showFlash("copied")
		}
	})
}

func (c *core) Reload() {
	c.loadPreferences()
	waited := c.reloadDue
	c.reloadDue = c.busy()
	if c.reloadDue {
		return
	}
	client.Go(c.client, &protocol.Reload{}, func(_ protocol.None, err error) {
		// The engine refuses only while it or a subagent is at work.
		c.reloadDue = err != nil
		if c.reloadDue && !waited {
			c.Tell("The plugins take up the change after a reply, once no subagent is at work.")
		}
	})
}

// BeginWait implements ui.App.
func (c *core) BeginWait() (end func()) {
	const delay = 400 * time.Millisecond
	var stop func()
	stop = c.After(delay, func() { stop = c.BeginTask("Waiting for the plugins") })
	return func() { stop() }
}
