//go:build unix

// Package supervisor is a second process that outlives the agent, however that ends. It then ends the process trees
// that the agent left, and lets the watched daemons go on. The agent sends it orders over a socket, whose end is the
// news of its death.
package supervisor

import (
	"os"
	"sync"

	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

// name is the supervisor's argv[0].
const name = "archimedes-supervisor"

type order struct {
	Verb    Verb
	Session int
	// With any verb but expect, Mark is one that need no longer be looked for.
	Mark   Mark            `json:",omitzero"`
	Policy *sandbox.Policy `json:",omitzero"`
}

// Verb is an order about a process tree, which goes by the id of the session that it started in.
type Verb uint32

// The orders.
const (
	// Kill and HangUp say what to do to the tree when the agent is gone, and Spare takes that back.
	Kill Verb = iota
	HangUp
	Spare
	// expect comes with the mark of a tree that is about to be started.
	expect
	// hold comes with the tree's listener, and its policy if it is confined.
	// The agent answers its calls until answer, or its own end.
	hold
	answer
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
	onExit, expected, held := map[int]Verb{}, map[Mark]bool{}, map[int]func(){}
	var answering sync.WaitGroup
	for {
		var next order
		fds, err := agent.Receive(&next)
		if err != nil {
			break
		}
		delete(expected, next.Mark)
		switch next.Verb {
		case Kill, HangUp:
			onExit[next.Session] = next.Verb
		case Spare:
			delete(onExit, next.Session)
		case expect:
			expected[next.Mark] = true
		case hold:
			for _, fd := range fds {
				held[next.Session] = answerer(fd, next.Policy)
			}
		case answer:
			if takeOver := held[next.Session]; takeOver != nil {
				delete(held, next.Session)
				answering.Go(takeOver)
			}
		}
	}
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
	for _, takeOver := range held {
		answering.Go(takeOver)
	}
	answering.Wait()
}

// answerer returns the work of answering a tree's calls until its last process is gone.
func answerer(fd int, policy *sandbox.Policy) func() {
	var handler watch.Handler
	if policy != nil {
		handler.Guard = sandbox.Guard(policy)
	}
	return func() {
		listener := watch.Adopt(fd)
		defer listener.Close()
		listener.Serve(handler)
	}
}
