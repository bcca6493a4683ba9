package pi

import (
	"context"
	"errors"
	"slices"
	"sync"

	"archimedes/internal/agent/journal"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

// The command of the adapter's that moves in the tree, and the status that it sets if it has.
const (
	navigateCommand = "archimedes-navigate"
	navigatedStatus = "archimedes-navigated"
)

// Remote is a protocol.Conn to a Pi with our package in it. Pi's RPC serves what it has, and the adapter's child,
// over a socket, our additions.
type Remote struct {
	launch     Launch
	session    *session.Session
	inbox      *mailbox[protocol.Record]
	life       context.Context
	end        context.CancelFunc
	pusher     *pusher
	queue      queueMirror
	compaction dueCompaction

	// restarting is held to replace or end the process. Commands wait for it.
	restarting sync.RWMutex

	// mu guards the rest. Nothing waits while holding it.
	mu      sync.Mutex
	process *process
	state   protocol.State
	// modes has how those of each plugin last stood, by its id.
	modes map[string]plugin.ModeState
	// shown has the plugins whose state, and forms those of the child's and the dialogs of Pi's, are on display.
	shown map[string]bool
	forms map[string]string
	// shellIDs has the client's id of each shell command that runs, by the id that Pi knows it under.
	shellIDs  map[string]string
	navigated bool
}

// Connect starts Pi on a session, which stays locked against our other processes until Stop.
func Connect(launch Launch, s *session.Session) (*Remote, error) {
	r := &Remote{
		launch: launch, session: s, inbox: newMailbox[protocol.Record](), modes: map[string]plugin.ModeState{},
		shown: map[string]bool{}, forms: map[string]string{}, shellIDs: map[string]string{},
	}
	r.life, r.end = context.WithCancel(context.Background())
	r.pusher = newPusher(r.life, r.serve, r.inbox.put)
	if err := r.restart(); err != nil {
		return nil, errors.Join(err, r.Stop())
	}
	return r, nil
}

// Stop ends Pi, and then the line.
func (r *Remote) Stop() error {
	r.restarting.Lock()
	defer r.restarting.Unlock()
	if p := r.current(); p != nil {
		p.stop()
	}
	r.end()
	return r.session.Close()
}

// Close implements protocol.Conn.
func (r *Remote) Close() { r.end() }

// Receive implements protocol.Conn.
func (r *Remote) Receive() []protocol.Record { return r.inbox.next(r.life.Done()) }

func (r *Remote) current() *process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.process
}

// restart is how Pi comes to read its files again, and to hear of a decision about trust.
func (r *Remote) restart(flags ...string) error {
	r.restarting.Lock()
	defer r.restarting.Unlock()
	if err := r.life.Err(); err != nil {
		return err
	}
	if p := r.current(); p != nil {
		if r.isAtWork(p) {
			return errors.New("the agent or a subagent is working: reload when it has settled")
		}
		p.stop()
	}
	r.mu.Lock()
	r.launch.Args = slices.Concat(r.launch.Args, flags)
	launch, state, modes := r.launch, r.state, r.modeCommands()
	r.mu.Unlock()
	p, err := start(launch, r.session, state, r)
	if err != nil {
		r.end()
		return err
	}
	for _, command := range modes {
		done := make(chan struct{})
		p.child.ask(command, func(any, error) { close(done) }) // this fails only if the plugin has been switched off
		<-done
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.process = p
	return nil
}

func (r *Remote) isAtWork(p *process) bool {
	answer := make(chan protocol.State, 1)
	r.getState(p, func(data any, _ error) { answer <- data.(protocol.State) })
	state := <-answer
	return state.IsStreaming || state.IsCompacting || state.SubagentCount > 0
}

// Send implements protocol.Conn.
func (r *Remote) Send(id string, command protocol.Record) {
	respond := func(data any, err error) {
		response := &protocol.Response{ID: id, Command: command.Type(), Success: err == nil, Data: data}
		if err != nil {
			response.Data = nil
			response.Error, response.Cause = err.Error(), err
		}
		r.pusher.respond(command, response)
	}
	r.serve(id, command, respond)
}

// serve passes a command to whoever has it: Pi, the child, or neither.
func (r *Remote) serve(id string, command protocol.Record, respond responder) {
	r.restarting.RLock()
	p := r.current()
	r.restarting.RUnlock()
	switch command := command.(type) {
	case *protocol.Hello:
		respond(protocol.Welcome{Version: 1}, nil) // the child has had its own
	case *protocol.FormResponse:
		r.answer(p, id, command)
	case *protocol.PluginAction, *protocol.GetWorkspace, *protocol.GetContext, *protocol.ExportHTML:
		p.child.ask(command, respond)
	case *protocol.GetState:
		r.getState(p, respond)
	case *protocol.GetBranch:
		p.rpc.ask(new(protocol.GetEntries), func(data any, err error) { respond(branchOf(data), err) })
	case *protocol.GetCommands:
		p.rpc.ask(command, func(data any, err error) {
			list, _ := data.(protocol.SlashCommands)
			list.Commands = slices.DeleteFunc(list.Commands, func(c protocol.SlashCommand) bool {
				return c.Name == navigateCommand
			})
			respond(list, err)
		})
	case *protocol.NavigateTree:
		r.navigate(p, command.EntryID, respond)
	case *protocol.Unqueue:
		r.unqueue(p, command, respond)
	case *protocol.EditQueued:
		r.editQueued(p, command, respond)
	case *protocol.TakeQueue:
		r.clearQueue(p, func(taken []*queuedMessage, err error) { respond(typedOf(taken), err) })
	case *protocol.Stop:
		r.stop(p, respond)
	case *protocol.Compact:
		r.compact(p, command, respond)
	case *protocol.Reload:
		respond(nil, r.restart())
	case *protocol.SetTrust:
		respond(nil, r.restart(map[bool]string{true: "--approve", false: "--no-approve"}[command.Trusted]))
	case *protocol.Prompt, *protocol.Steer, *protocol.FollowUp:
		r.sendTyped(p, command, respond)
	case *protocol.Bash:
		r.runShell(p, id, command, respond)
	default:
		p.rpc.ask(command, respond)
	}
}

func (r *Remote) getState(p *process, respond responder) {
	p.child.ask(new(protocol.GetState), func(data any, _ error) {
		ours, _ := data.(protocol.State) // a child that is gone has no subagents
		p.rpc.ask(new(protocol.GetState), func(data any, err error) {
			state, ok := data.(protocol.State)
			if state.Model != nil && state.Model.Provider == "unknown" {
				state.Model = nil // Pi's stand-in for none
			}
			state.SubagentCount = ours.SubagentCount
			if ok {
				r.mu.Lock()
				r.state = state
				r.mu.Unlock()
			}
			respond(state, err)
		})
	})
}

// rawEntries are left to session to read, which keeps an entry that it does not know.
type rawEntries struct {
	Entries []jsonx.Value `json:"entries"`
	LeafID  *string       `json:"leafId"`
}

func branchOf(data any) protocol.Entries {
	all, _ := data.(rawEntries)
	if all.LeafID == nil {
		return protocol.Entries{}
	}
	tree := session.New(session.Spec{})
	tree.Learn(all.Entries)
	leaf, _ := tree.Entry(*all.LeafID) // Pi has it
	return journal.BranchTo(tree, leaf)
}

func (r *Remote) navigate(p *process, entryID string, respond responder) {
	if !p.child.connected() {
		respond(nil, errNoChild) // Pi might send the command to the model
		return
	}
	p.rpc.ask(&protocol.Prompt{Message: "/" + navigateCommand + " " + entryID}, func(_ any, err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		respond(protocol.Switched{Cancelled: !r.navigated}, err)
		r.navigated = false
	})
}

// runShell has a command's output come under the id that the client gave it.
func (r *Remote) runShell(p *process, id string, command *protocol.Bash, respond responder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var pisID string
	pisID = p.rpc.ask(command, func(data any, err error) {
		r.mu.Lock()
		delete(r.shellIDs, pisID)
		r.mu.Unlock()
		respond(data, err)
	})
	r.shellIDs[pisID] = id
}
