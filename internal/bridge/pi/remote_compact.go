package pi

import (
	"sync"

	"archimedes/internal/agent/runner"
	"archimedes/protocol"
)

// dueCompaction keeps a compaction back until Pi's run has settled, since Pi would abort the run for it.
type dueCompaction struct {
	mu      sync.Mutex
	running bool
	// begin sends the compaction, and respond answers it. They are nil unless one waits.
	begin   func()
	respond responder
}

func (d *dueCompaction) ask(begin func(), respond responder) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.begin != nil:
		respond(nil, runner.ErrCompactionDue)
	case d.running:
		d.begin, d.respond = begin, respond
	default:
		begin()
	}
}

// notice follows an event of Pi's.
func (d *dueCompaction) notice(event protocol.Record) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch event.(type) {
	case *protocol.AgentStart:
		d.running = true
	case *protocol.AgentSettled:
		if d.begin != nil {
			go d.begin()
		}
		d.running, d.begin, d.respond = false, nil, nil
	}
}

func (d *dueCompaction) cancel() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.begin != nil {
		d.respond(nil, runner.ErrCompactionCancelled)
	}
	d.begin, d.respond = nil, nil
}

func (r *Remote) compact(p *process, command *protocol.Compact, respond responder) {
	begin := func() { p.rpc.ask(&protocol.Compact{CustomInstructions: command.CustomInstructions}, respond) }
	if command.KeepRunning {
		r.compaction.ask(begin, respond)
	} else {
		begin()
	}
}
