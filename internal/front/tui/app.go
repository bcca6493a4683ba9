package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/front/tui/dialogs"
	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/config"
	"archimedes/internal/term"
	"archimedes/internal/term/clipboard"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

// App implements ui.App and tea.Model. Each of its parts has a file of the same name.
type App struct {
	ctx   context.Context
	opts  Options
	inbox *queue
	link  *link
	// isGuest says that the surface is another program's.
	surface Surface
	isGuest bool

	settings *config.Settings
	keys     *keys.Map
	commands []ui.Command
	// reported holds the problems that have been shown, so that a reload does not repeat them.
	reported map[string]bool

	agent      agent
	looks      looks
	input      input
	composer   composer
	keeper     keeper
	plugins    plugins
	pictures   pictures
	scrollback scrollback
	finder     *finder
	transcript *transcript.Transcript
	viewport   *transcript.Viewport
	dialogs    []ui.Dialog

	// flash is a passing word in the editor's frame.
	flash       string
	unflash     func()
	stopSpinner func()
	frame       term.Frame
	effects     []tea.Cmd
	// While quitting or suspended, the frame is taken off the screen.
	quitting, suspended bool

	wantsTour bool
}

var _ ui.App = (*App)(nil)

func newApp(ctx context.Context, opts Options) *App {
	a := &App{ctx: ctx, opts: opts, inbox: newQueue(), commands: dialogs.Commands(), reported: map[string]bool{}, unflash: func() {}}
	a.link = &link{conn: opts.Conn, outbox: newQueue(), onEvent: a.onEvent, waiting: map[string]func(any, error){}}
	a.transcript, a.surface = a.newTranscript(), ownSurface{a}
	a.viewport = transcript.NewViewport(a.transcript)
	a.composer, a.agent, a.looks, a.plugins = newComposer(), newAgent(), newLooks(opts), newPlugins()
	return a
}

func (a *App) newTranscript() *transcript.Transcript {
	return transcript.New(transcript.Helpers{
		RenderTool: a.renderTool, RenderClaimed: a.renderClaimed, ToolTitle: a.plugins.toolTitle, DecodeImage: a.decodeImage,
	})
}

// start gathers what the first frame shows, and opens the dialog that must come first.
func (a *App) start() {
	for _, warning := range a.opts.Warnings {
		a.surface.Note(protocol.SeverityWarning, warning)
	}
	a.link.call(&protocol.Hello{Masks: true}, func(any, error) {})
	a.catchUp(newSession, 0, nil)
	a.link.settle()
	a.startViews()
	if a.agent.state.Model == nil {
		dialogs.Welcome(a)
	}
	if a.opts.Resume {
		dialogs.Resume(a)
	}
	a.layout()
}

// Init implements tea.Model.
func (a *App) Init() tea.Cmd { return a.acquire() }

// Update implements tea.Model.
func (a *App) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case jobs:
		message.run()
	case tea.KeyPressMsg:
		a.onKey(keyOf(message))
	case tea.PasteMsg:
		a.onPaste(message.Content)
	case tea.MouseMsg:
		a.onMouse(message)
	case tea.ResumeMsg:
		a.suspended = false
		a.effect(a.acquire())
	default:
		a.onTerminalReport(message)
	}
	a.sendWaitingPrompts()
	a.keepSoon()
	a.layout()
	effects := a.effects
	a.effects = nil
	return a, tea.Sequence(effects...)
}

func (a *App) effect(effect tea.Cmd) { a.effects = append(a.effects, effect) }

// after runs do on the UI's goroutine once the time has passed, unless cancel comes first.
func (a *App) after(delay time.Duration, do func()) (cancel func()) { return later(a.inbox, delay, do) }

func later(q *queue, delay time.Duration, do func()) (cancel func()) {
	cancelled := false
	timer := time.AfterFunc(delay, func() {
		q.add(func() {
			if !cancelled {
				do()
			}
		})
	})
	return func() {
		cancelled = true
		timer.Stop()
	}
}

func (a *App) showFlash(text string) {
	a.unflash()
	a.flash, a.unflash = text, a.after(flashTime, func() { a.flash = "" })
}

func (a *App) report(problems ...error) {
	for _, problem := range problems {
		if problem != nil && !a.reported[problem.Error()] {
			a.reported[problem.Error()] = true
			a.surface.Note(protocol.SeverityWarning, problem.Error())
		}
	}
}

// Home implements ui.App.
func (a *App) Home() ui.Home { return a.opts.Home }

// Settings implements ui.App.
func (a *App) Settings() *config.Settings { return a.settings }

// State implements ui.App.
func (a *App) State() protocol.State { return a.agent.state }

// Workspace implements ui.App.
func (a *App) Workspace() protocol.Workspace { return a.agent.workspace }

// Keys implements ui.App.
func (a *App) Keys() *keys.Map { return a.keys }

// Post implements ui.App.
func (a *App) Post(do func()) { a.inbox.add(do) }

// Go implements ui.App.
func (a *App) Go(work func(context.Context) func()) {
	go func() {
		// A panic here would end the program without restoring the terminal.
		defer func() {
			if cause := recover(); cause != nil {
				a.Post(func() { a.Fail(fmt.Errorf("internal error: %v", cause)) })
			}
		}()
		if then := work(a.ctx); then != nil {
			a.Post(then)
		}
	}()
}

// Open implements ui.App.
func (a *App) Open(dialog ui.Dialog) { a.dialogs = append(a.dialogs, dialog) }

// Close implements ui.App.
func (a *App) Close(dialog ui.Dialog) {
	a.dialogs = slices.DeleteFunc(a.dialogs, func(open ui.Dialog) bool { return open == dialog })
}

// Tell implements ui.App.
func (a *App) Tell(message string) {
	a.surface.Note(protocol.SeverityInfo, message)
	a.viewport.ToEnd()
}

// Fail implements ui.App.
func (a *App) Fail(err error) {
	a.surface.Note(protocol.SeverityError, err.Error())
	a.viewport.ToEnd()
}

// Show implements ui.App.
func (a *App) Show(draw func(term.Screen) []string) {
	a.transcript.Show(draw)
	a.viewport.ToEnd()
}

// SetDraft implements ui.App.
func (a *App) SetDraft(text string) { a.composer.putBack(text) }

// Copy also asks the terminal to copy, where that is the only clipboard within reach.
func (a *App) Copy(text string) {
	env := a.opts.Home.Env
	remote := cmp.Or(env.Get("SSH_CONNECTION"), env.Get("SSH_TTY"), env.Get("PI_CLIPBOARD_OSC52")) != ""
	a.Go(func(ctx context.Context) func() {
		err := clipboard.WriteText(ctx, env, text)
		return func() {
			if err != nil || remote {
				a.surface.Signal(ansi.SetSystemClipboard(text))
			}
			a.showFlash("copied")
		}
	})
}

// Quit implements ui.App.
func (a *App) Quit() {
	a.quitting = true
	a.effect(tea.Quit)
}

// Tour implements ui.App.
func (a *App) Tour() {
	a.wantsTour = true
	a.Quit()
}
