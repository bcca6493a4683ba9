//go:build unix

package supervisor

import (
	"encoding/binary"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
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
	socket *net.UnixConn
}

// Ready starts the supervisor unless it runs. That comes before a tree is started, so that telling of it takes no time.
func Ready() {
	link.mu.Lock()
	defer link.mu.Unlock()
	link.connect()
}

// Tell gives an order.
func Tell(verb Verb, session int) { link.send(verb, session, nil) }

// Hold has the supervisor keep a tree's listener open. release hands it the answering too, and reports whether it took
// it.
// The policy is nil for a tree that is not confined.
func Hold(session int, listener *watch.Listener, policy *sandbox.Policy) (release func() bool) {
	var payload []byte
	if policy != nil {
		payload = jsonx.MustMarshal(policy)
	}
	holder := link.send(hold, session, unix.UnixRights(listener.FD()), payload...)
	return func() bool { return holder != nil && link.send(answer, session, nil) == holder }
}

func (c *connection) enable() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enabled = true
}

// connect needs mu.
func (c *connection) connect() {
	if c.enabled && c.socket == nil {
		c.socket, _ = start() // commands run without a supervisor too
	}
}

// send returns the socket that took the order, or nil. A supervisor that has died is replaced.
func (c *connection) send(verb Verb, session int, rights []byte, payload ...byte) *net.UnixConn {
	order, _ := binary.Append(nil, binary.NativeEndian, header{verb, uint32(session), uint32(len(payload))})
	c.mu.Lock()
	defer c.mu.Unlock()
	for range 2 {
		c.connect()
		if c.socket == nil {
			break
		}
		_ = c.socket.SetWriteDeadline(time.Now().Add(sendTimeout))
		_, _, err := c.socket.WriteMsgUnix(order, rights, nil)
		if err == nil {
			_, err = c.socket.Write(payload)
		}
		if err == nil {
			return c.socket
		}
		if os.IsTimeout(err) {
			break // to hang up would tell it that we are gone
		}
		_ = c.socket.Close()
		c.socket = nil
	}
	return nil
}

func start() (*net.UnixConn, error) {
	program, err := os.Executable()
	if runtime.GOOS == "linux" {
		program = "/proc/self/exe" // still this version after an upgrade
	} else if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer theirs.Close()
	// In a session of its own, it is spared what is sent to the agent's terminal or process group.
	cmd := &exec.Cmd{
		Path: program, Args: []string{name}, Dir: "/", Env: []string{},
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() { _ = cmd.Wait() }()
	conn, err := net.FileConn(ours)
	socket, _ := conn.(*net.UnixConn)
	return socket, err
}

func socketPair() (ours, theirs *os.File, err error) {
	// macOS cannot make them close-on-exec at once.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), name), os.NewFile(uintptr(fds[1]), name), nil
}
