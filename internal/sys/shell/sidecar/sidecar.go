//go:build unix

// Package sidecar starts the program a second time, and carries values and descriptors between the two.
package sidecar

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/jsonx"
)

const (
	// socketFD is the first of exec.Cmd's ExtraFiles.
	socketFD = 3
	// A message is its size, with which any descriptors travel, and then JSON.
	sizeBytes      = 4
	maxDescriptors = 4
)

// Conn is one end of a pair of sockets. One goroutine may send while another receives.
type Conn struct{ socket *net.UnixConn }

// Start runs the program with a name as its only argument, by which Inherited knows it.
func Start(name string, attributes syscall.SysProcAttr) (*Conn, *os.Process, error) {
	program, err := os.Executable()
	if runtime.GOOS == "linux" {
		program = "/proc/self/exe" // still this version after an upgrade
	} else if err != nil {
		return nil, nil, err
	}
	ours, theirs, err := Pair()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	// In a session of its own, it is spared what is sent to the agent's terminal or process group.
	attributes.Setsid = true
	cmd := &exec.Cmd{
		Path: program, Args: []string{name}, Dir: "/", Env: []string{},
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &attributes,
	}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, nil, err
	}
	go func() { _ = cmd.Wait() }()
	return ours, cmd.Process, nil
}

// Inherited reports whether this process was started under a name, and if so returns the line to its parent.
func Inherited(name string) (parent *Conn, is bool) {
	if len(os.Args) != 1 || os.Args[0] != name {
		return nil, false
	}
	parent, err := Open(socketFD)
	if err != nil {
		os.Exit(1)
	}
	return parent, true
}

// Pair returns a new line, and its other end for another process to Open.
func Pair() (ours *Conn, theirs *os.File, err error) {
	// macOS cannot make them close-on-exec at once.
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, err = Open(fds[0])
	if err != nil {
		_ = unix.Close(fds[1])
		return nil, nil, err
	}
	return ours, os.NewFile(uintptr(fds[1]), "socket"), nil
}

// Open takes over the descriptor of a socket.
func Open(fd int) (*Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	socket, _ := conn.(*net.UnixConn)
	return &Conn{socket}, nil
}

// Send sends a value, and copies of some descriptors.
func (c *Conn) Send(value any, fds ...int) error {
	body, err := jsonx.Marshal(value)
	if err != nil {
		return err
	}
	message := append(binary.NativeEndian.AppendUint32(nil, uint32(len(body))), body...)
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	sent, _, err := c.socket.WriteMsgUnix(message, rights, nil)
	if err == nil && sent < len(message) {
		_, err = c.socket.Write(message[sent:])
	}
	return err
}

// Receive waits for the next value. The descriptors are the caller's to close, and are closed on exec.
func (c *Conn) Receive(into any) (fds []int, err error) {
	size, control := make([]byte, sizeBytes), make([]byte, unix.CmsgSpace(4*maxDescriptors))
	got, controlSize, _, _, err := c.socket.ReadMsgUnix(size, control)
	if err != nil {
		return nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	if err = c.decode(size, got, into); err != nil {
		CloseAll(fds)
		return nil, err
	}
	return fds, nil
}

// decode reads the rest of a message, of whose size some bytes are there.
func (c *Conn) decode(size []byte, got int, into any) error {
	if _, err := io.ReadFull(c.socket, size[got:]); err != nil {
		return err
	}
	body := make([]byte, binary.NativeEndian.Uint32(size))
	if _, err := io.ReadFull(c.socket, body); err != nil {
		return err
	}
	return jsonx.Unmarshal(body, into)
}

// Limit has sending and receiving time out after a while from now.
func (c *Conn) Limit(patience time.Duration) { _ = c.socket.SetDeadline(time.Now().Add(patience)) }

// Close hangs up.
func (c *Conn) Close() { _ = c.socket.Close() }

// CloseAll closes descriptors.
func CloseAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
