// Package engine is one live conversation: the loop, its session, queues, retries and compaction, and the plugins
// that it hosts. Front ends reach it only through a protocol.Conn.
package engine

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"archimedes/internal/agent/broker"
	"archimedes/internal/agent/resources"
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
	Plugins  plugin.Manifest
	// SignIn, if set, says how to sign in to a provider in the front end at hand, as in "use /login openai".
	SignIn func(provider string) string
	// Log is nil unless the person asked for a debug log.
	Log *slog.Logger
}

// Options outrank settings, in every session that the engine opens.
type Options struct {
	Model *llm.Model
	// ModelWarning is what the user should know about Model, or "".
	ModelWarning string
	Thinking     llm.Level
	// Scope holds the patterns of the models to start with and to cycle through.
	Scope     []string
	Tools     ToolChoice
	Resources resources.Options
	Trust     config.Trust
	// AsksTrust says that the client puts the question of trust itself, and needs no warning about it.
	AsksTrust bool
	// Store is where new sessions go; nil keeps them in memory.
	Store *session.Store
}

// Engine is safe for concurrent use.
type Engine struct {
	services Services
	lineage  lineage
	// lead is nil except in a Guest.
	lead Lead

	hub       hub
	leftovers shell.Leftovers
	// children counts its child agents.
	children atomic.Int32
	// commands lets one command at a time begin, whichever client sent it. It is taken before mu.
	commands sync.Mutex
	// decided has the directories about whose trust a client has decided. commands guards it.
	decided map[string]config.Trust

	// mu guards what follows, and the registrations of the plugins. Nothing waits while holding it.
	mu       sync.Mutex
	opts     Options
	stay     *stay
	settings *config.Settings
	choice   choice
	queues   queues
	busy     *activity
	// held are the user's shell commands that ended during an activity, and wait for a gap between its messages.
	held []*llm.Message
	// withheld are the tools that the lead does not declare.
	withheld []string
	unsaved  bool
	closed   bool
}

// lineage is an engine's place in a tree of agents.
type lineage struct {
	bus    *plugin.Bus
	broker *broker.Broker
	brakes *brakes
	root   *Engine
	name   string
	depth  int
	// spec is what its parent laid down, and copy and toolLimits what all its ancestors did.
	spec       plugin.Child
	copy       string
	toolLimits [][]string
	// rules are the root's settings, and nil at the root. They choose a child's tools, so that it sheds no
	// limit by working in another directory.
	rules *config.Settings
}

// New returns an engine that owns the session. Connect its first client and then call Start, so that the client
// misses nothing.
func New(services Services, opts Options, s *session.Session) *Engine {
	bus := new(plugin.Bus)
	e := newEngine(services, opts, lineage{bus: bus, broker: broker.New(bus), brakes: new(brakes)}, s)
	e.lineage.root = e
	return e
}

func newEngine(services Services, opts Options, from lineage, s *session.Session) *Engine {
	e := &Engine{services: services, opts: opts, lineage: from, decided: map[string]config.Trust{}}
	e.stay = newStay(newVisit(s))
	return e
}

// Start loads the project, chooses a model and sets up the plugins.
func (e *Engine) Start() {
	e.commands.Lock()
	defer e.commands.Unlock()
	if e.lineage.depth == 0 && e.lead == nil {
		e.report(e.services.Models.Problems())
	}
	if e.lineage.depth == 0 {
		e.mendFiles()
	}
	e.enter(e.stay, false)
}

// Close stops all work, saves what is unsaved, ends what the tools left running, and closes every connection.
func (e *Engine) Close() error {
	e.commands.Lock()
	defer e.commands.Unlock()
	e.mu.Lock()
	again := e.closed
	e.closed = true
	e.mu.Unlock()
	if again {
		return nil
	}
	defer e.hub.close()
	defer e.leftovers.Reap()
	e.claim()
	defer e.release()
	return e.leave().Close()
}

// snapshot is what an engine is working with at one moment.
type snapshot struct {
	*stay
	choice
	settings *config.Settings
	opts     Options
	withheld []string
}

func (e *Engine) now() snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	return snapshot{e.stay, e.choice, e.settings, e.opts, e.withheld}
}

func (e *Engine) emit(event protocol.Record) { e.hub.broadcast(event) }

func (e *Engine) warn(message string) { e.emit(&protocol.Warning{Message: message}) }

// append adds an entry to the session. Work goes on if the disk refuses it, since the session tries again.
// The caller holds mu.
func (e *Engine) append(entry *session.Entry) {
	if e.lead != nil {
		e.lead.Keep(entry)
		return
	}
	err := e.stay.session.Append(entry)
	if err != nil && !e.unsaved {
		e.warn(err.Error() + "; the conversation goes on, and is saved as soon as that is possible")
	}
	e.unsaved = err != nil
}

func (e *Engine) lockAndAppend(entry *session.Entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.append(entry)
}
