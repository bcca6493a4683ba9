//go:build amd64 || arm64

package sandbox

import (
	"errors"

	"golang.org/x/sys/unix"
)

// confine is for good. Mounts, the working directory, Landlock, seccomp and capabilities can all belong to one thread,
// and a process inherits those of the thread that forks it.
func confine(given order) error {
	policy := given.Policy
	if given.Mounts {
		if given.Landlock < landlockUnixSockets {
			policy.Rules = append(policy.Rules, hideSockets(policy)...)
		}
		if err := mountAll(policy); err != nil {
			return err
		}
	}
	if given.Mounts && len(policy.Redactions) > 0 {
		if err := mountCopies(policy.Redactions); err != nil {
			return err
		}
	}
	err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		restrict(policy, given),
		dropCapabilities(),
	)
	if err == nil && policy.Offline {
		err = closeNetwork(given.Landlock >= landlockTCP)
	}
	return err
}

// dropCapabilities leaves root those with which it builds and tests as any user would, and leaves others none.
// With no_new_privs, exec gives none back.
func dropCapabilities() error {
	var kept uint32
	for _, capability := range []int{
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID,
		unix.CAP_SETUID, unix.CAP_NET_BIND_SERVICE,
	} {
		kept |= 1 << capability
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept &= sets[0].Permitted
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}
