//go:build unix

package supervisor

import (
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

// sendTimeout bounds the wait for a supervisor that has been stopped, and reads no more.
const sendTimeout = time.Second

// link is process-wide, since what it stands for is the life of the process.
var link connection

type connection struct {
	mu      sync.Mutex
	enabled bool
	// socket is nil until the first order.
	socket *sidecar.Conn
}

// Expect comes before a command is started, since the agent may die before it can tell the command's id. The command
// is marked, so that it can be found then. settle has the tree killed when the agent is gone, if it has been started.
func Expect(cmd *exec.Cmd) (settle func()) {
	mark := Mark{Variable: markVariable + rand.Text()}
	if output, isFile := cmd.Stdout.(*os.File); isFile {
		mark.Pipe = pipeOf(output)
	}
	cmd.Env = append(slices.DeleteFunc(slices.Clone(cmd.Env), isMark), mark.Variable)
	link.send(order{Verb: expect, Mark: mark})
	return func() {
		settled := order{Verb: Spare, Mark: mark}
		if cmd.Process != nil {
			settled = order{Verb: Kill, Session: cmd.Process.Pid, Mark: mark}
		}
		link.send(settled)
	}
}

// Tell gives an order.
func Tell(verb Verb, session int) { link.send(order{Verb: verb, Session: session}) }

// Hold has the supervisor keep a tree's listener open. release hands it the answering too, and reports whether it took
// it. The policy is nil for a tree that is not confined.
func Hold(session int, listener *watch.Listener, policy *sandbox.Policy) (release func() bool) {
	holder := link.send(order{Verb: hold, Session: session, Policy: policy}, listener.FD())
	return func() bool { return holder != nil && link.send(order{Verb: answer, Session: session}) == holder }
}

func (c *connection) enable() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enabled = true
}

// send returns the socket that took the order, or nil. A supervisor that has died is replaced.
func (c *connection) send(next order, fds ...int) *sidecar.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	for range 2 {
		if c.enabled && c.socket == nil {
			c.socket, _, _ = sidecar.Start(name, syscall.SysProcAttr{}) // commands run without a supervisor too
		}
		if c.socket == nil {
			break
		}
		c.socket.Limit(sendTimeout)
		err := c.socket.Send(next, fds...)
		if err == nil {
			return c.socket
		}
		if os.IsTimeout(err) {
			break // to hang up would tell it that we are gone
		}
		c.socket.Close()
		c.socket = nil
	}
	return nil
}
