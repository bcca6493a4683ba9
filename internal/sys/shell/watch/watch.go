// Package watch stops a process tree at each system call that changes a file, and says which file, before the call
// goes on. It uses seccomp's user notification, so it works on Linux alone. It is no guard: a program that means to
// can get past it.
package watch

// Op is what a call does.
type Op int

// The calls that are reported. Most that are sure to fail are not.
const (
	// Write opens a file for writing, and may create it.
	Write Op = iota
	Truncate
	// Chmod may change permissions. Setting an extended attribute counts, since an ACL is one.
	Chmod
	// Create makes a link, or an empty file that it does not write.
	Create
	Mkdir
	Remove
	// Rename moves From to Path, and Exchange also moves Path to From. Either may be a directory.
	Rename
	Exchange
	// Unreadable may be any of these. Its process hides its memory, or is for another architecture.
	Unreadable
)

// Call is a system call that is about to be made. Its paths are absolute, and lead through no symbolic link.
type Call struct {
	Op         Op
	Path, From string
	Process    Process
}
