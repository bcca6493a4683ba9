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

	"archimedes/internal/sys/shell/watch"
)

const (
	// name is the supervisor's argv[0].
	name = "archimedes-supervisor"
	// socketFD is the first of exec.Cmd's ExtraFiles.
	socketFD = 3
	// An order is its verb and a tree's id, four bytes each.
	orderSize = 8
)

// Verb is an order about a process tree, which goes by the id of the session that it started in.
type Verb uint32

// The orders.
const (
	// Kill and HangUp say what to do to the tree when the agent is gone, and Spare takes that back.
	Kill Verb = iota
	HangUp
	Spare
	// hold comes with the tree's listener. The agent answers its calls until answer, or its own end.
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
	onExit, held := map[int]Verb{}, map[int]*watch.Listener{}
	var answering sync.WaitGroup
	takeOver := func(session int) {
		if listener := held[session]; listener != nil {
			delete(held, session)
			answering.Go(func() {
				defer listener.Close()
				listener.Serve(nil)
			})
		}
	}
	for {
		verb, session, fds, open := receive(socket)
		if !open {
			break
		}
		switch verb {
		case Kill, HangUp:
			onExit[session] = verb
		case Spare:
			delete(onExit, session)
		case hold:
			for _, fd := range fds {
				held[session] = watch.Adopt(fd)
			}
		case answer:
			takeOver(session)
		}
	}
	// The killing comes first, so that no command gets to make a change that nobody has recorded.
	for session, verb := range onExit {
		end(session, verb)
	}
	for session := range held {
		takeOver(session)
	}
	answering.Wait()
}

func receive(socket int) (verb Verb, session int, fds []int, open bool) {
	order, control := make([]byte, orderSize), make([]byte, unix.CmsgSpace(4))
	size, controlSize, _, _, err := unix.Recvmsg(socket, order, control, unix.MSG_WAITALL)
	if errors.Is(err, unix.EINTR) {
		return receive(socket)
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	return Verb(binary.NativeEndian.Uint32(order)), int(binary.NativeEndian.Uint32(order[4:])), fds, size == orderSize
}
