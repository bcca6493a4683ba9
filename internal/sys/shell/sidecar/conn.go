//go:build unix

package sidecar

import (
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/calls"
)

const maxDescriptors = 4

// Attachment stands for descriptors in a message. Both ends count them from 1, so the zero value has none.
type Attachment int

// Conn is one end of a pair of sockets, and a calls.Line.
type Conn struct {
	*calls.Lines
	stream *stream
}

// open takes over the descriptor of a socket.
func open(fd int) (*Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	socket, _ := conn.(*net.UnixConn)
	s := &stream{socket: socket, waiting: map[Attachment][]int{}}
	return &Conn{calls.NewLines(s, s), s}, nil
}

// Attach sends copies of descriptors, for a later message to name. They travel with an empty line.
func (c *Conn) Attach(fds ...int) (Attachment, error) {
	s := c.stream
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, _, err := s.socket.WriteMsgUnix([]byte{'\n'}, unix.UnixRights(fds...), nil); err != nil {
		return 0, err
	}
	s.sent++
	return s.sent, nil
}

// Take returns the descriptors that a message names. They are the caller's to close, and are closed on exec.
func (c *Conn) Take(attached Attachment) []int {
	s := c.stream
	s.taking.Lock()
	defer s.taking.Unlock()
	defer delete(s.waiting, attached)
	return s.waiting[attached]
}

// Limit has sending time out after a while from now.
func (c *Conn) Limit(patience time.Duration) {
	_ = c.stream.socket.SetWriteDeadline(time.Now().Add(patience))
}

// Close hangs up.
func (c *Conn) Close() {
	s := c.stream
	_ = s.socket.Close()
	s.taking.Lock()
	defer s.taking.Unlock()
	for _, fds := range s.waiting {
		CloseAll(fds)
	}
	clear(s.waiting)
}

// CloseAll closes descriptors.
func CloseAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// stream is the bytes of a socket. It sets aside the descriptors that come with them.
type stream struct {
	socket *net.UnixConn

	writing sync.Mutex
	sent    Attachment

	taking   sync.Mutex
	received Attachment
	waiting  map[Attachment][]int
}

func (s *stream) Write(data []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.socket.Write(data)
}

// Read gets one attachment at most, since the kernel joins no two.
func (s *stream) Read(into []byte) (int, error) {
	control := make([]byte, unix.CmsgSpace(4*maxDescriptors))
	size, controlSize, flags, _, err := s.socket.ReadMsgUnix(into, control)
	if err != nil {
		return 0, err
	}
	s.taking.Lock()
	defer s.taking.Unlock()
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	if len(messages) > 0 || flags&unix.MSG_CTRUNC != 0 { // which a process gets that can open no more
		s.received++
	}
	for i := range messages {
		s.waiting[s.received], _ = unix.ParseUnixRights(&messages[i])
	}
	return size, nil
}
