// Package watch stops a process tree at each system call that changes a file, and says which file, before the call
// goes on. It uses seccomp's user notification, so it works on Linux alone. By itself it is no sandbox: a program
// that means to can change a call's path once that has been looked at. So where a guard has the kernel refuse all
// changes, the listener makes those that are allowed, as the caller's deputy.
package watch

import (
	"net/netip"
	"os"
	"slices"
	"syscall"
)

// Handler hears a tree's calls. The zero value lets all go on.
type Handler struct {
	// Guard, if set, may refuse a call, of which Before then does not hear.
	Guard  Guard
	Before func(Call)
	// Child is the tree's first process, if this program has yet to wait for it. It must call AwaitExit first.
	Child int
}

// Guard decides on calls.
type Guard interface {
	// Performs may make a change on the caller's behalf, whose call then succeeds without being made.
	Performs(call Call) bool
	// Refuses returns the error with which a change is to fail, or 0 if it is about to be made.
	Refuses(call Call) syscall.Errno
	// Delegates reports whether the kernel refuses the tree every change at a path, so that the listener has to make it.
	// If so, Permits is asked about a call that seems sure to fail or to change nothing.
	Delegates(path string) bool
	Permits(call Call) bool
	// Hides may refuse a file that a process opens to read, and Substitute may give what it is to read in its place.
	// name is what the process has called it, which may be a link. Neither is asked if MayWithhold, which must be quick,
	// rules out both that name and the file's own.
	MayWithhold(name string) bool
	Hides(path string) bool
	Substitute(path, name string) (content []byte, substituted bool)
	// AllowsUnseenRead is asked in their place about a process that cannot be looked into. It too must be quick.
	AllowsUnseenRead() bool
	// AllowsSocket is asked about the path of a Unix socket, or about "@" and an abstract name.
	AllowsSocket(path string) bool
	// ListeningAt is told of each Unix socket with a path that the tree listens on.
	ListeningAt(path string)
	// Connects reports whether the listener makes the tree's TCP connections, which the kernel refuses the tree itself.
	// If so, AllowsAddress is asked about each, and Listening is told of each server.
	Connects() bool
	AllowsAddress(address netip.AddrPort) bool
	Listening(server Server)
}

// Server is a TCP socket on which a watched process listens.
type Server struct {
	Address netip.AddrPort
	// AlsoIPv4 says that an IPv6 socket takes those connections too.
	AlsoIPv4 bool
	// link is its descriptor in /proc, and socket what that leads to.
	link, socket string
}

// IsOpen reports whether the process still has the socket, or another to which it has left it, as a daemon does.
func (s Server) IsOpen() bool {
	socket, err := os.Readlink(s.link)
	return err == nil && socket == s.socket || slices.Contains(listeningOn(s.Address.Port()), s.socket)
}

// Op is what a call does.
type Op int

// The calls that are reported. Most that are sure to fail are not.
const (
	// Write opens a file for writing, and may create it.
	Write Op = iota
	Truncate
	// Chmod may change permissions. Setting an extended attribute counts, since an ACL is one.
	Chmod
	// Create makes a link, or an empty file that it does not write. From is the source of a hard link.
	Create
	Mkdir
	Remove
	// Rename moves From to Path, and Exchange also moves Path to From. Either may be a directory.
	Rename
	Exchange
	// Unreadable may be any of these. Its process hides its memory, or is for another architecture.
	Unreadable
	// Touch changes a file's times, owner or other attributes, or changes or removes one that has no content, such as an
	// empty directory. Only a guard hears of it.
	Touch
)

// Call is a system call that is about to be made. Its paths are absolute, and lead through no symbolic link.
type Call struct {
	Op         Op
	Path, From string
	Process    Process
	// Keeps says that a Write leaves in the file what was there.
	Keeps bool
}
