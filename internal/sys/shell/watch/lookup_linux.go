//go:build amd64 || arm64

package watch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is the kernel's limit for one path.
const maxLinks = 40

// lookup walks a path as a caller would: through its mounts, and with /proc/self standing for the caller.
type lookup struct {
	caller Process
	// dir is how far it has come, and rest what is left.
	dir   int
	rest  string
	links int
}

// find looks a name up. start is the caller's descriptor for the directory of one that is not absolute, or AT_FDCWD.
func (p Process) find(start int, name string, follows bool) (_ entry, err error) {
	if isDevice(name) {
		return entry{}, errNoFile
	}
	l := lookup{caller: p, dir: unix.AT_FDCWD, rest: name}
	if !filepath.IsAbs(name) {
		l.dir, err = p.reach(start)
	}
	if err != nil {
		return entry{}, errNoFile
	}
	for {
		if arrived, err := l.step(follows); err != nil {
			_ = unix.Close(l.dir)
			return entry{}, err
		} else if arrived {
			return entryIn(l.dir, l.rest)
		}
	}
}

// locate returns only the path.
func (p Process) locate(start int, name string, follows bool) (string, error) {
	found, err := p.find(start, name, follows)
	found.close()
	return found.path, err
}

// isDevice spares the commonest calls a lookup.
func isDevice(name string) bool { return name == "/dev/null" || name == "/dev/tty" }

func (l *lookup) step(follows bool) (arrived bool, err error) {
	if filepath.IsAbs(l.rest) {
		l.rest = cmp.Or(strings.TrimLeft(l.rest, "/"), ".")
		return false, l.enter(l.caller.entry("root"), 0)
	}
	parents, last := splitLast(l.rest)
	if parents != "" {
		// Most paths have no link, and so take one call.
		how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
		if dir, err := unix.Openat2(l.dir, parents, &how); err == nil {
			_ = unix.Close(l.dir)
			l.dir, l.rest = dir, last
			return false, nil
		} else if errors.Is(err, unix.ENOENT) {
			return false, err
		}
	} else if !follows || last == "" {
		return true, nil
	}
	first, _, _ := strings.Cut(l.rest, "/")
	var target [unix.PathMax]byte
	size, err := unix.Readlinkat(l.dir, first, target[:])
	if err != nil && parents == "" {
		return true, nil
	}
	l.rest = l.rest[len(first):]
	if err == nil {
		return false, l.follow(first, string(target[:size]))
	}
	l.rest = strings.TrimLeft(l.rest, "/")
	return false, l.enter(first, unix.O_DIRECTORY|unix.O_NOFOLLOW)
}

// splitLast leaves the slashes at the end of a path with its last part.
func splitLast(path string) (parents, last string) {
	cut := strings.LastIndexByte(strings.TrimRight(path, "/"), '/') + 1
	return path[:cut], path[cut:]
}

func (l *lookup) follow(link, target string) error {
	l.links++
	if l.links > maxLinks {
		return unix.ELOOP
	}
	var system unix.Statfs_t
	if unix.Fstatfs(l.dir, &system) == nil && system.Type == unix.PROC_SUPER_MAGIC {
		dir, _ := pathOf(l.dir)
		switch {
		case link == "self" || link == "thread-self":
			target = strconv.Itoa(int(l.caller))
		case l.caller.sharesSessionWith(dir): // such a link leads also to a file that has no name
			l.rest = strings.TrimLeft(l.rest, "/")
			return l.enter(link, 0)
		case !filepath.IsAbs(target) || strings.HasSuffix(target, " (deleted)"): // we may see more of another than it could
			return errNoFile
		}
	} else if err := unix.Fstatat(l.dir, link, new(unix.Stat_t), 0); errors.Is(err, unix.EACCES) {
		return err // as for another user's link in /tmp
	}
	l.rest = target + l.rest
	return nil
}

// sharesSessionWith takes a directory in /proc. Only processes of the same command can be in the caller's session.
func (p Process) sharesSessionWith(dir string) bool {
	var other int
	_, _ = fmt.Sscanf(dir, "/proc/%d", &other)
	ours, _ := unix.Getsid(int(p))
	theirs, err := unix.Getsid(other)
	return other > 0 && err == nil && theirs == ours
}

func (l *lookup) enter(name string, flags int) error {
	dir, err := unix.Openat(l.dir, name, flags|unix.O_PATH|unix.O_CLOEXEC, 0)
	if err == nil {
		_ = unix.Close(l.dir)
		l.dir = dir
	}
	return err
}

// findWithin leaves it to the kernel to keep to the limits that a call of openat2 has set.
func (p Process) findWithin(start int, name string, follows bool, limits uint64) (entry, error) {
	from, err := p.reach(start)
	if filepath.IsAbs(name) && limits&(unix.RESOLVE_BENEATH|unix.RESOLVE_IN_ROOT) == 0 {
		_ = unix.Close(from)
		name = "." + name
		from, err = unix.Open(p.entry("root"), unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return entry{}, errNoFile
	}
	defer unix.Close(from)
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: limits | unix.RESOLVE_NO_MAGICLINKS}
	for range maxLinks {
		parents, last := splitLast(name)
		if follows || last == ".." {
			if file, err := unix.Openat2(from, name, &how); err == nil {
				return entryIn(file, "")
			} else if !errors.Is(err, unix.ENOENT) {
				return entry{}, err
			}
		}
		dir, err := unix.Openat2(from, parents+".", &how)
		if err != nil {
			return entry{}, err
		}
		name, err = os.Readlink(ownLink(dir) + "/" + last) // one that leads to no file yet
		if err != nil || !follows {
			return entryIn(dir, last)
		}
		_ = unix.Close(dir)
		if !filepath.IsAbs(name) {
			name = parents + name
		}
	}
	return entry{}, unix.ELOOP
}
