//go:build unix

// Package supervisor is a second process that outlives the agent, however that ends. It then ends the process trees
// that the agent left, and lets the watched daemons go on. The agent sends it orders over a socket, whose end is the
// news of its death.
package supervisor

import (
	"encoding/binary"
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/watch"
)

const (
	// name is the supervisor's argv[0].
	name = "archimedes-supervisor"
	// socketFD is the first of exec.Cmd's ExtraFiles.
	socketFD = 3
)

// header starts an order, and a payload of Size bytes follows it.
type header struct {
	Verb          Verb
	Session, Size uint32
}

// order is one that has been received.
type order struct {
	verb    Verb
	session int
	fds     []int
	payload []byte
}

// Verb is an order about a process tree, which goes by the id of the session that it started in.
type Verb uint32

// The orders.
const (
	// Kill and HangUp say what to do to the tree when the agent is gone, and Spare takes that back.
	Kill Verb = iota
	HangUp
	Spare
	// hold comes with the tree's listener, and its policy if it is confined.
	// The agent answers its calls until answer, or its own end.
	hold
	answer
)

// Main is for the start of a program's main. In a supervisor it does the supervisor's work, and exits. Otherwise it
// lets the program start itself as one: without that, as in most tests, orders go nowhere.
func Main(end func(session int, how Verb)) {
	if len(os.Args) != 1 || os.Args[0] != name {
		link.enable()
		return
	}
	serve(socketFD, end)
	os.Exit(0)
}

func serve(socket int, end func(session int, how Verb)) {
	onExit, held := map[int]Verb{}, map[int]func(){}
	var answering sync.WaitGroup
	for next, open := receive(socket); open; next, open = receive(socket) {
		switch next.verb {
		case Kill, HangUp:
			onExit[next.session] = next.verb
		case Spare:
			delete(onExit, next.session)
		case hold:
			for _, fd := range next.fds {
				held[next.session] = answerer(fd, next.payload)
			}
		case answer:
			if takeOver := held[next.session]; takeOver != nil {
				delete(held, next.session)
				answering.Go(takeOver)
			}
		}
	}
	// The killing comes first, so that no command gets to make a change that nobody has recorded.
	for session, verb := range onExit {
		end(session, verb)
	}
	for _, takeOver := range held {
		answering.Go(takeOver)
	}
	answering.Wait()
}

// answerer returns the work of answering a tree's calls until its last process is gone.
func answerer(fd int, policy []byte) func() {
	var handler watch.Handler
	if len(policy) > 0 {
		confined := new(sandbox.Policy)
		_ = jsonx.Unmarshal(policy, confined) // an empty one allows nothing
		handler.Guard = sandbox.Guard(confined)
	}
	return func() {
		listener := watch.Adopt(fd)
		defer listener.Close()
		listener.Serve(handler)
	}
}

func receive(socket int) (next order, open bool) {
	var head header
	raw, control := make([]byte, binary.Size(head)), make([]byte, unix.CmsgSpace(4))
	size, controlSize, _, _, err := unix.Recvmsg(socket, raw, control, unix.MSG_WAITALL)
	if errors.Is(err, unix.EINTR) {
		return receive(socket)
	}
	if _, err := binary.Decode(raw[:max(size, 0)], binary.NativeEndian, &head); err != nil {
		return next, false
	}
	next = order{verb: head.Verb, session: int(head.Session), payload: make([]byte, head.Size)}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		next.fds, _ = unix.ParseUnixRights(&messages[0])
	}
	for rest := next.payload; len(rest) > 0; {
		size, err := unix.Read(socket, rest)
		if size <= 0 && !errors.Is(err, unix.EINTR) {
			return next, false
		}
		rest = rest[max(size, 0):]
	}
	return next, true
}
