//go:build amd64 || arm64

package watch

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// fileRights are the capabilities that matter to a call on a file.
const fileRights = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID

// identity is as whom a thread uses files.
type identity struct {
	credentials
	umask uint32
}

type credentials struct {
	user, group  int
	groups       string
	capabilities uint64
}

var ownIdentity = sync.OnceValue(func() identity { return readIdentity(Process(os.Getpid())) })

func readIdentity(thread Process) identity {
	s := thread.status()
	last := func(field string) int { // the one for files
		ids := s.text(field)
		id, _ := strconv.Atoi(ids[strings.LastIndexByte(ids, '\t')+1:])
		return id
	}
	return identity{
		credentials{last("Uid"), last("Gid"), s.text("Groups"), s.number("CapEff", 16) & fileRights},
		uint32(s.number("Umask", 8)),
	}
}

// identityOf leaves out the capabilities that a thread has only in a namespace of its own.
func identityOf(thread Process) identity {
	id := readIdentity(thread)
	id.capabilities &= ownIdentity().capabilities
	return id
}

// asCaller does work with the caller's credentials. They differ from ours only if we are root, and it has given that up.
func (r *request) asCaller(work func(caller identity) error) (err error) {
	caller := identityOf(Process(r.pid))
	if caller.credentials == ownIdentity().credentials {
		return work(caller)
	}
	starts := make([]int, len(r.ways))
	for i, way := range r.ways {
		starts[i], _ = Process(r.pid).reach(way.start)
		defer unix.Close(starts[i])
	}
	OnThrowawayThread(func() {
		err = caller.take()
		for i, way := range r.ways { // we have passed through directories that it may not
			if errors.Is(unix.Fstatat(starts[i], way.name, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW), unix.EACCES) {
				err = unix.EACCES
			}
		}
		if err == nil {
			err = work(caller)
		}
	})
	return err
}

func (c credentials) take() error {
	if c.groups != ownIdentity().groups {
		var groups []int
		for group := range strings.FieldsSeq(c.groups) {
			id, _ := strconv.Atoi(group)
			groups = append(groups, id)
		}
		if err := unix.Setgroups(groups); err != nil {
			return err
		}
	}
	_, _ = unix.Setfsgid(c.group), unix.Setfsuid(c.user) // these report no failure
	sets := [2]unix.CapUserData{{Effective: uint32(c.capabilities), Permitted: uint32(c.capabilities)}}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
}

// modeIn returns the mode with which we make a file to get the one that it would, and the bits that our own umask
// then takes from that. All threads share a umask, and Docker does not let one have its own.
func (id identity) modeIn(file entry, mode uint32, isDir bool) (passed, missing uint32) {
	if id.umask == ownIdentity().umask {
		return mode, 0
	}
	dir := ownLink(file.dir)
	if isDir {
		dir += "/" + file.name
	}
	if size, _ := unix.Getxattr(dir, "system.posix_acl_default", nil); size > 0 { // which counts instead of any umask
		return mode, 0
	}
	return mode &^ id.umask, mode &^ id.umask & ownIdentity().umask
}

// create has a file made that is not opened.
func (id identity) create(file entry, mode uint32, create func(mode uint32) error) error {
	passed, missing := id.modeIn(file, mode, false)
	if err := create(passed); err != nil || missing == 0 {
		return err
	}
	_ = file.use(func(path string) error { grant(path, missing); return nil }) // another may have removed it
	return nil
}

// grant adds to a file's permissions, where its file system has any.
func grant(path string, bits uint32) {
	var file unix.Stat_t
	if unix.Stat(path, &file) == nil {
		_ = unix.Chmod(path, file.Mode&0o7777|bits)
	}
}
