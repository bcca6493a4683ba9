//go:build amd64 || arm64

package watch

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

func (n *notification) isSocketCall() bool {
	return n.arch == bpf.NativeArch() && (n.number == unix.SYS_CONNECT || n.number == unix.SYS_LISTEN)
}

func (l *Listener) answerSocket(n *notification, guard Guard) {
	switch {
	case guard == nil:
		l.goOn(n)
	case n.number == unix.SYS_CONNECT:
		l.answerConnect(n, guard)
	default:
		l.answerListen(n, guard)
	}
}

func (l *Listener) answerConnect(n *notification, guard Guard) {
	raw := make([]byte, min(max(uint32(n.arguments[2]), 2), unix.SizeofSockaddrAny))
	if _, err := n.read(n.arguments[1], raw); err != nil {
		l.goOn(n)
		return
	}
	address, isIP := parseAddress(raw)
	switch {
	case binary.NativeEndian.Uint16(raw) == unix.AF_UNIX && !n.mayReach(raw[2:], guard):
		l.finish(n, unix.EACCES)
	case !isIP || !guard.Connects():
		l.goOn(n)
	case guard.AllowsAddress(address):
		l.connectFor(n, raw)
	case address.Addr().IsLoopback(): // a program that waits for its server tries again after this error alone
		l.finish(n, unix.ECONNREFUSED)
	default:
		l.finish(n, unix.EACCES)
	}
}

// mayReach leaves a name that leads nowhere to the kernel.
func (n *notification) mayReach(name []byte, guard Guard) bool {
	if abstract, is := bytes.CutPrefix(name, []byte{0}); is {
		return guard.AllowsSocket("@" + string(abstract))
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	path, err := Process(n.pid).locate(unix.AT_FDCWD, string(name), true)
	return err != nil || guard.AllowsSocket(path)
}

// connectFor connects the caller's socket to our copy of the address, which the caller can change no more.
func (l *Listener) connectFor(n *notification, address []byte) {
	socket, err := l.borrow(n)
	if err != nil {
		l.finish(n, unix.EACCES)
		return
	}
	l.aside(func(own *Listener) {
		_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])),
			uintptr(len(address)))
		_ = unix.Close(socket)
		own.finish(n, errno)
	})
}

func (l *Listener) answerListen(n *notification, guard Guard) {
	defer l.goOn(n)
	socket, err := l.borrow(n)
	if err != nil {
		return
	}
	defer unix.Close(socket)
	switch bound, _ := unix.Getsockname(socket); bound := bound.(type) {
	case *unix.SockaddrUnix:
		if path, err := Process(n.pid).locate(unix.AT_FDCWD, bound.Name, false); err == nil {
			guard.ListeningAt(path)
		}
	case *unix.SockaddrInet4, *unix.SockaddrInet6:
		// Listening a second time does no harm, and this first time gives the socket a port if it has none.
		if guard.Connects() && unix.Listen(socket, int(int32(n.arguments[1]))) == nil {
			guard.Listening(n.server(socket))
		}
	}
}

func (n *notification) server(socket int) Server {
	server := Server{link: Process(n.pid).leader().link(n.socket())}
	server.socket, _ = os.Readlink(ownLink(socket))
	switch bound, _ := unix.Getsockname(socket); bound := bound.(type) {
	case *unix.SockaddrInet4:
		server.Address = netip.AddrPortFrom(netip.AddrFrom4(bound.Addr), uint16(bound.Port))
	case *unix.SockaddrInet6:
		server.Address = netip.AddrPortFrom(netip.AddrFrom16(bound.Addr).Unmap(), uint16(bound.Port))
		only, _ := unix.GetsockoptInt(socket, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY)
		server.AlsoIPv4 = only == 0
	}
	return server
}

// borrow returns our own descriptor for the call's socket.
func (l *Listener) borrow(n *notification) (socket int, err error) {
	socket, err = Process(n.pid).borrow(n.socket())
	if err == nil && !l.isWaiting(n) { // the caller has died, so it may be another process's
		_ = unix.Close(socket)
		return none, unix.ESRCH
	}
	return socket, err
}

func (n *notification) socket() int { return int(int32(n.arguments[0])) }

// parseAddress reads a struct sockaddr_in or sockaddr_in6.
func parseAddress(raw []byte) (address netip.AddrPort, ok bool) {
	var ip netip.Addr
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		ip = netip.AddrFrom4([4]byte(raw[4:]))
	case family == unix.AF_INET6 && len(raw) >= 24:
		ip = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	default:
		return address, false
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(raw[2:])), true
}
