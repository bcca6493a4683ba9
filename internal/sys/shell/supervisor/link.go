//go:build unix

package supervisor

import (
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

// sendTimeout bounds the wait for a supervisor that has been stopped, and reads no more.
const sendTimeout = time.Second

// link is process-wide, since what it stands for is the life of the process.
var link connection

type connection struct {
	holds atomic.Int64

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
	link.notify(expect, mark)
	return func() {
		settled := fate{Verb: Spare, Mark: mark}
		if cmd.Process != nil {
			settled = fate{Verb: Kill, Session: cmd.Process.Pid, Mark: mark}
		}
		link.notify(decide, settled)
	}
}

// Tell says what is to become of a tree.
func Tell(verb Verb, session int) { link.notify(decide, fate{Verb: verb, Session: session}) }

// Held is a tree whose listener the supervisor keeps open. One of its methods must be called.
type Held struct {
	id     int64
	holder *sidecar.Conn
}

// Hold has the supervisor answer a tree's calls if the agent ends. The policy is nil for a tree that is not confined.
func Hold(listener *watch.Listener, policy *sandbox.Policy) Held {
	var encoded jsonx.Value
	if policy != nil {
		encoded = jsonx.MustMarshal(policy)
	}
	id := link.holds.Add(1)
	return Held{id, link.send(func(to *sidecar.Conn) error {
		attached, err := to.Attach(listener.FDs()...)
		if err != nil {
			return err
		}
		return calls.Notify(to, hold, holding{id, attached, encoded})
	})}
}

// HandOver has it answer them from now on, and reports whether it will. made is what commands have made meanwhile.
func (h Held) HandOver(made []sandbox.Exemption) bool {
	return h.holder != nil && link.notify(answer, handing{h.id, made}) == h.holder
}

// Drop is for a tree that is gone.
func (h Held) Drop() { link.notify(drop, h.id) }

func (c *connection) enable() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enabled = true
}

func (c *connection) notify(method string, params any) *sidecar.Conn {
	return c.send(func(to *sidecar.Conn) error { return calls.Notify(to, method, params) })
}

// send returns the socket that took what was written, or nil. A supervisor that has died is replaced.
func (c *connection) send(write func(to *sidecar.Conn) error) *sidecar.Conn {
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
		err := write(c.socket)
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
