//go:build unix

// Package supervisor is a second process that outlives the agent, however that ends. It then ends the process trees
// that the agent left, and lets the watched daemons go on. The agent notifies it over a socket, whose end is the
// news of its death.
package supervisor

import (
	"context"
	"os"
	"sync"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

// name is the supervisor's argv[0].
const name = "archimedes-supervisor"

// The methods.
const (
	// expect takes the Mark of a tree that is about to be started.
	expect = "expect"
	// decide takes a fate.
	decide = "decide"
	// hold takes a holding. The agent answers the tree's calls until answer, which takes a handing, or its own end.
	hold   = "hold"
	answer = "answer"
	// drop takes the ID of a held tree that is gone.
	drop = "drop"
)

// fate is that of a process tree, which goes by the id of the session that it started in.
type fate struct {
	Verb    Verb
	Session int
	// Mark is one that need no longer be looked for.
	Mark Mark `json:",omitzero"`
}

// holding is a tree's listener, and its policy if it is confined.
type holding struct {
	// ID is not that of the session, which a daemon leaves, and which a later command may then get.
	ID       int64
	Listener sidecar.Attachment
	// Policy is decoded only for the few trees that the supervisor gets to answer.
	Policy jsonx.Value `json:",omitzero"`
}

type handing struct {
	ID   int64
	Made []sandbox.Exemption `json:",omitzero"`
}

// Verb says what becomes of a tree when the agent is gone.
type Verb uint32

// The verbs. Spare takes the others back.
const (
	Kill Verb = iota
	HangUp
	Spare
)

// Trees is what the supervisor can do about processes.
type Trees struct {
	// Find returns the sessions of the processes that have a mark.
	Find func(mark Mark) (sessions []int)
	End  func(session int, how Verb)
}

// Main is for the start of a program's main. In a supervisor it does the supervisor's work, and exits. Otherwise it
// lets the program start itself as one: without that, as in most tests, orders go nowhere.
func Main(trees Trees) {
	agent, isSupervisor := sidecar.Inherited(name)
	if !isSupervisor {
		link.enable()
		return
	}
	serve(agent, trees)
	os.Exit(0)
}

func serve(agent *sidecar.Conn, trees Trees) {
	onExit, expected, held := map[int]Verb{}, map[Mark]bool{}, map[int64]heldTree{}
	var answering sync.WaitGroup
	table := calls.Table{}
	calls.OnNotify(table, expect, func(mark Mark) { expected[mark] = true })
	calls.OnNotify(table, decide, func(next fate) {
		delete(expected, next.Mark)
		onExit[next.Session] = next.Verb
		if next.Verb == Spare {
			delete(onExit, next.Session)
		}
	})
	calls.OnNotify(table, hold, func(next holding) {
		if fds := agent.Take(next.Listener); len(fds) > 0 {
			held[next.ID] = heldTree{fds, next.Policy}
		}
	})
	calls.OnNotify(table, answer, func(next handing) {
		if tree, isHeld := held[next.ID]; isHeld {
			delete(held, next.ID)
			answering.Go(func() { tree.answer(next.Made) })
		}
	})
	calls.OnNotify(table, drop, func(id int64) {
		sidecar.CloseAll(held[id].listener)
		delete(held, id)
	})
	_ = table.Serve(context.Background(), agent) // however the line ends, the agent is gone
	// A child has the agent's end of the socket until it has run its program, so by now it shows its mark.
	for mark := range expected {
		for _, session := range trees.Find(mark) {
			onExit[session] = Kill
		}
	}
	// The killing comes first, so that no command gets to make a change that nobody has recorded.
	for session, verb := range onExit {
		trees.End(session, verb)
	}
	for _, tree := range held {
		answering.Go(func() { tree.answer(nil) })
	}
	answering.Wait()
}

type heldTree struct {
	listener []int
	policy   jsonx.Value
}

// answer returns when the tree's last process is gone.
func (t heldTree) answer(made []sandbox.Exemption) {
	listener := watch.Inherit(t.listener)
	defer listener.Close()
	var handler watch.Handler
	if t.policy != nil {
		var policy sandbox.Policy
		if jsonx.Unmarshal(t.policy, &policy) != nil {
			return // the tree's calls fail, which is safe
		}
		handler.Guard = sandbox.Guard(&policy, made)
	}
	listener.Serve(handler)
}
