package pi

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/agent/compaction"
	"archimedes/protocol"
)

// stateGap spaces out the readings of the totals, each of which goes through the whole session.
const stateGap = 100 * time.Millisecond

// pusher makes the events of Hello.Follow, which Pi lacks, by asking Pi after whatever may have changed the answer.
type pusher struct {
	serve func(id string, command protocol.Record, respond responder)
	push  func(protocol.Record)
	// follows is set by the client's Hello.
	follows atomic.Bool
	// stale asks for the state to be read again, once for any number of changes.
	stale chan struct{}

	// reading is held while the state is read, so that an older one cannot overtake a newer. It guards last.
	reading sync.Mutex
	last    *protocol.StateChanged
}

func newPusher(
	life context.Context, serve func(string, protocol.Record, responder), push func(protocol.Record),
) *pusher {
	p := &pusher{serve: serve, push: push, stale: make(chan struct{}, 1)}
	go func() {
		for {
			select {
			case <-p.stale:
				p.pushState()
				time.Sleep(stateGap)
			case <-life.Done():
				return
			}
		}
	}()
	return p
}

// respond pushes what a command has changed, and then its response. It does not wait.
func (p *pusher) respond(command protocol.Record, response *protocol.Response) {
	if hello, ok := command.(*protocol.Hello); ok && hello.Follow {
		p.follows.Store(true)
	}
	var changes []func()
	switch command.(type) {
	case *protocol.Hello:
		changes = []func(){p.pushBranch(false), p.pushWorkspace, p.pushState}
	case *protocol.Reload, *protocol.SetTrust:
		changes = []func(){p.pushWorkspace, p.pushState}
	case *protocol.NavigateTree:
		if switched, _ := response.Data.(protocol.Switched); !switched.Cancelled {
			changes = []func(){p.pushBranch(true), p.pushState}
		}
	case *protocol.SetModel, *protocol.CycleModel, *protocol.SetThinkingLevel, *protocol.CycleThinkingLevel,
		*protocol.SetSessionName, *protocol.SetSteeringMode, *protocol.SetFollowUpMode, *protocol.SetAutoCompaction,
		*protocol.Bash:
		changes = []func(){p.pushState}
	default:
		p.stateSoon() // the response to a prompt must stay ahead of its run's events
	}
	if changes == nil || !response.Success || !p.follows.Load() {
		p.push(response)
		return
	}
	go func() {
		for _, pushChange := range changes {
			pushChange()
		}
		p.push(response)
	}()
}

// notice follows an event that has been passed on. It does not wait.
func (p *pusher) notice(event protocol.Record) {
	switch event.(type) {
	case *protocol.MessageEnd, *protocol.AgentSettled, *protocol.CompactionEnd, *protocol.SessionInfoChanged,
		*protocol.ThinkingLevelChanged, *protocol.Charged, *protocol.UIRequest:
		p.stateSoon()
	case *protocol.CommandsChanged:
		if p.follows.Load() {
			go p.pushCommands()
		}
	}
}

// followMove pushes the branch after a move that no client asked for. It does not wait.
func (p *pusher) followMove() {
	if p.follows.Load() {
		go p.pushBranch(true)()
	}
	p.stateSoon()
}

func (p *pusher) stateSoon() {
	if !p.follows.Load() {
		return
	}
	select {
	case p.stale <- struct{}{}:
	default:
	}
}

func (p *pusher) pushState() {
	p.reading.Lock()
	defer p.reading.Unlock()
	var stats *protocol.Stats
	read(p, &protocol.GetSessionStats{}, func(now protocol.Stats) { stats = &now })
	if stats == nil {
		return
	}
	compaction.FillUsage(stats.ContextUsage, func() (parts protocol.ContextParts) {
		read(p, &protocol.GetContext{}, func(now protocol.ContextParts) { parts = now })
		return parts
	})
	read(p, &protocol.GetState{}, func(state protocol.State) {
		if now := (&protocol.StateChanged{State: state, Stats: *stats}); !reflect.DeepEqual(now, p.last) {
			p.last = now
			p.push(now)
		}
	})
}

func (p *pusher) pushBranch(moved bool) func() {
	return func() {
		read(p, &protocol.GetBranch{}, func(branch protocol.Entries) {
			p.push(&protocol.BranchLoaded{Entries: branch.Entries, Moved: moved})
		})
	}
}

func (p *pusher) pushWorkspace() {
	read(p, &protocol.GetWorkspace{}, func(now protocol.Workspace) {
		p.push(&protocol.WorkspaceChanged{Workspace: now})
	})
	go p.pushCommands()
}

func (p *pusher) pushCommands() {
	read(p, &protocol.GetCommands{}, func(list protocol.SlashCommands) {
		p.push(&protocol.CommandsListed{SlashCommands: list})
	})
}

// read waits for an answer, which use gets in order with the events. A process that is gone gives none.
func read[R any](p *pusher, command protocol.Command[R], use func(R)) {
	answered := make(chan struct{})
	p.serve("", command, func(data any, err error) {
		defer close(answered)
		if result, ok := data.(R); ok && err == nil {
			use(result)
		}
	})
	<-answered
}
