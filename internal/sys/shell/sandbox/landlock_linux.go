//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that added something.
const (
	// Before landlockRefer, of Linux 5.19, no file could be moved to another directory.
	landlockRefer       = 2
	landlockTruncate    = 3
	landlockTCP         = 4
	landlockScopes      = 6
	landlockUnixSockets = 9
)

const (
	fileWrites = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	dirWrites  = unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	makeDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	readFiles   = unix.LANDLOCK_ACCESS_FS_READ_FILE
	connectUnix = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// devices may be written: the streams, new terminals, and graphics cards for computing.
func devices() []string {
	var cards []string
	if exists("/dev/nvidiactl") { // which spares the others a listing of /dev
		cards, _ = filepath.Glob("/dev/nvidia*")
	}
	return append(cards, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx",
		"/dev/pts", "/dev/dri", "/dev/kfd", "/dev/dxg")
}

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// ruleset collects what is granted.
type ruleset struct {
	fd      uintptr
	handled uint64
}

// restrict confines this thread. A confined process can also neither mount, nor look into one that is not.
func restrict(policy *Policy, given order) error {
	handled := handledBy(given.Landlock, policy.Offline)
	if !given.Mounts {
		handled.Handled_access_fs |= readFiles
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)),
		unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return fmt.Errorf("landlock: %w", errno)
	}
	defer unix.Close(int(fd))
	set := ruleset{fd, handled.Handled_access_fs}
	for _, device := range devices() {
		set.grant(device, fileWrites)
	}
	for _, socket := range policy.Sockets {
		set.grant(socket, connectUnix)
	}
	for _, rule := range policy.ordered() {
		switch {
		case rule.Access != Write:
		case policy.delegates(rule.Path) && !given.Unwatched: // a socket has no content, and knows who has bound it
			set.grant(rule.Path, readFiles|unix.LANDLOCK_ACCESS_FS_MAKE_SOCK)
		default:
			set.grant(rule.Path, readFiles|fileWrites|dirWrites)
		}
	}
	if !given.Mounts {
		set.grantReads(policy)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return fmt.Errorf("landlock: %w", errno)
	}
	return nil
}

func handledBy(version int, offline bool) unix.LandlockRulesetAttr {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: fileWrites | dirWrites | makeDevices}
	if version < landlockTruncate {
		handled.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= landlockTCP && offline {
		// The listener makes the connections that are allowed.
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if version >= landlockScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if version >= landlockUnixSockets {
		handled.Handled_access_fs |= connectUnix
	}
	return handled
}

// grantReads hides files by granting all else, since Landlock knows no exceptions. Within a directory that can be
// written it cannot, or new files there could not be read.
func (set ruleset) grantReads(policy *Policy) {
	var hidden []string
	for _, rule := range policy.ordered() {
		if rule.Access == Hidden && !policy.isException(rule.Path) {
			hidden = append(hidden, rule.Path)
		}
	}
	set.grantAround("/", hidden)
	for _, rule := range policy.ordered() {
		if rule.Access == Read && policy.Access(filepath.Dir(rule.Path)) == Hidden {
			set.grantAround(rule.Path, slices.DeleteFunc(slices.Clone(hidden), func(path string) bool {
				return !within(rule.Path, path)
			}))
		}
	}
}

// grantAround lets all at and below a path be read, but for the hidden paths.
func (set ruleset) grantAround(path string, hidden []string) {
	if slices.Contains(hidden, path) {
		return
	}
	if !holdsAny(path, hidden) {
		set.grant(path, readFiles)
		return
	}
	fd, err := openReal(unix.AT_FDCWD, path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return // what cannot be listed stays unreadable
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, name := range names {
		if below := filepath.Join(path, name); holdsAny(below, hidden) {
			set.grantAround(below, hidden)
		} else if entry, err := openReal(fd, name, unix.O_PATH); err == nil {
			set.add(entry, readFiles)
			_ = unix.Close(entry)
		}
	}
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return within(dir, path) })
}

// grant passes over a path that does not exist, or leads through a link.
// What is not granted is refused, so a failure is safe.
func (set ruleset) grant(path string, rights uint64) {
	fd, err := openReal(unix.AT_FDCWD, path, unix.O_PATH)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &^= dirWrites
	}
	set.add(fd, rights)
}

func (set ruleset) add(fd int, rights uint64) {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & set.handled, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, set.fd, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}

// openReal follows no link.
func openReal(dir int, path string, flags uint64) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}
