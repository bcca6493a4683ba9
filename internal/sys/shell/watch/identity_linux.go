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
	id, own := readIdentity(thread), ownIdentity()
	id.capabilities &= own.capabilities
	if id.user != own.user && id.capabilities != 0 && thread.userNamespace() != Process(os.Getpid()).userNamespace() {
		id.capabilities = 0
	}
	return id
}

func (p Process) userNamespace() string {
	name, _ := os.Readlink(p.entry("ns/user"))
	return name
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
