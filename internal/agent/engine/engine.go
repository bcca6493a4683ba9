// Package engine is one live agent. It puts the parts together, loads them again for each session and each reload,
// and routes commands to them. Front ends reach it only through a protocol.Conn.
package engine

import (
	"log/slog"
	"sync/atomic"

	"archimedes/internal/agent/events"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/runner"
	"archimedes/internal/agent/selection"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/agent/tools"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Services are shared by all the engines of a process.
type Services struct {
	Env      environ.Env
	AgentDir string
	Models   *models.Registry
	Client   llm.Client
	Files    *tools.Files
	Plugins  manifest.List
	// SignIn, if set, says how to sign in to a provider in the front end at hand, as in "use /login openai".
	SignIn func(provider string) string
	// Log is nil unless the person asked for a debug log.
	Log *slog.Logger
}

// Options outrank settings, in every session that the engine opens.
type Options struct {
	Models    selection.Options
	Tools     toolbox.Choice
	Resources resources.Options
	Trust     config.Trust
	// AsksTrust says that the client puts the question of trust itself, and needs no warning about it.
	AsksTrust bool
	// Installing says when missing packages are installed. Closing Interrupt ends the wait of InstallFirst.
	Installing Installing
	Interrupt  <-chan struct{}
	// Store is where new sessions go; nil keeps them in memory.
	Store *session.Store
}

// Engine is safe for concurrent use.
type Engine struct {
	services Services
	opts     Options
	role     Role
	place    place
	router   *router

	// current is nil until Start.
	current   atomic.Pointer[Load]
	children  atomic.Int32
	leftovers shell.Leftovers
	// refreshed says that the packages of --extension have been updated.
	refreshed atomic.Bool

	// The router's lock guards the rest.
	first *session.Session
	// decided has the directories about whose trust a client has decided.
	decided map[string]config.Trust
}

// New returns a root agent that owns the session. Connect its first client and then call Start, so that the client
// misses nothing.
func New(services Services, opts Options, s *session.Session) *Engine {
	hub := new(events.Hub)
	role := Role{
		Events: hub, Store: RootStore(services.AgentDir, hub), Command: PluginCommand,
		Loaded: func(load *Load) { reportProblems(load, opts) }, Started: reportChoices,
	}
	return newLocal(services, opts, s, role, rootPlace(services.Env), runner.Options{CompactAhead: true})
}

// NewIn is New for an agent whose conversation another program runs. It serves only the commands that need no runner.
func NewIn(role Role, services Services, opts Options, s *session.Session) *Engine {
	e := assemble(services, opts, s, role, rootPlace(services.Env))
	if role.Navigate != nil {
		handleLater(e.router, func(l *Load, move *protocol.NavigateTree, c call) {
			go func() { c.reply(role.Navigate(l.Tasks.Context(), move.EntryID)) }()
		}).conditional = true
	}
	return e
}

// newLocal completes a role with a runner and a selector of our own, and serves their commands.
func newLocal(services Services, opts Options, s *session.Session, role Role, at place, how runner.Options) *Engine {
	runs := runner.New(role.Events, how)
	selector := selection.New(services.Models, role.Events, opts.Models)
	role.Runner, role.Models = runs, selector
	role.Undeclared = func() []string { return nil }
	e := assemble(services, opts, s, role, at)
	serveRuns(e, runs)
	serveModels(e.router, selector)
	serveSessions(e)
	return e
}

func assemble(services Services, opts Options, s *session.Session, role Role, at place) *Engine {
	e := &Engine{services: services, opts: opts, role: role, place: at, first: s, decided: map[string]config.Trust{}}
	if at.root == nil {
		at.root = e
	}
	e.router = newRouter(e.Current)
	serveQueries(e)
	servePlugins(e)
	serveSettings(e)
	return e
}

// Start loads the project, chooses a model and sets up the plugins.
func (e *Engine) Start() { e.StartFor("startup") }

// StartFor is Start for a guest, whose sessions another program changes. The reason is that of a plugin.Transition.
func (e *Engine) StartFor(reason string) {
	e.router.exclusively(func() {
		e.enter(e.first, loadOptions{why: plugin.Transition{Reason: reason}, freshRegistry: true})
		e.first = nil // or it would stay in memory after a switch to another session
	})
}

// Current returns the agent as it is loaded now, or nil before Start.
func (e *Engine) Current() *Load { return e.current.Load() }

// Bus is that of the agent's tree.
func (e *Engine) Bus() *plugin.Bus { return e.place.bus }

// Close stops all work, saves what is unsaved, ends what the tools left running, and closes every connection.
func (e *Engine) Close() error { return e.CloseFor("quit") }

// AwaitEarlyCommands returns once the commands have been answered that had to wait for the plugins to start.
func (e *Engine) AwaitEarlyCommands() { e.router.early.Wait() }

// CloseFor is to Close what StartFor is to Start.
func (e *Engine) CloseFor(reason string) (err error) {
	e.router.close(func() {
		defer e.leftovers.Reap()
		if e.Current() == nil {
			err = e.first.Close()
			return
		}
		resume := e.role.Runner.Stop()
		defer resume()
		err = e.leave(plugin.Transition{Reason: reason})
	})
	e.role.Events.Close()
	return err
}
