//go:build amd64 || arm64

package sandbox

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/watch"
)

const (
	// helperName is the argv[0] with which the program starts itself to confine a command, and then becomes it.
	// Mounting takes a process that is in the namespace, and Go can run no code between fork and exec.
	helperName = "archimedes-sandbox"
	// socketFD is the first of exec.Cmd's ExtraFiles.
	socketFD = 3
)

// order is the line that the helper is sent. It answers with one byte, which carries the listener if there is one.
// Without one it waits for a byte in return, since nothing else would hold the command back. Any complaint follows.
type order struct {
	Policy   *Policy
	Mounts   bool
	Landlock int
	// These need not be UTF-8.
	Program, Dir []byte
	Args, Env    [][]byte
}

// Main is for the start of a program's main. In the helper it does not return. Otherwise it lets the program start
// itself as one: without that, as in most tests, the level is None.
func Main() {
	if len(os.Args) != 1 || os.Args[0] != helperName {
		enabled.Store(true)
		return
	}
	// Landlock, seccomp and capabilities belong to a thread, and exec keeps those of the one that calls it.
	runtime.LockOSThread()
	unix.CloseOnExec(socketFD)
	socket := os.NewFile(socketFD, helperName)
	var given order
	text, err := bufio.NewReader(socket).ReadBytes('\n')
	if err == nil {
		err = jsonx.Unmarshal(text, &given)
	}
	var rights []byte
	if err == nil {
		rights, err = confine(given)
	}
	_ = unix.Sendmsg(socketFD, []byte{0}, rights, nil, 0)
	if err == nil && rights == nil {
		_, err = socket.Read(make([]byte, 1))
	}
	if err == nil {
		err = unix.Exec(string(given.Program), texts(given.Args), texts(given.Env))
	}
	fmt.Fprint(socket, err)
	os.Exit(1)
}

// confine returns the control message that hands the listener over.
func confine(given order) (rights []byte, err error) {
	policy := given.Policy
	if given.Mounts {
		if given.Landlock < landlockUnixSockets {
			policy.Rules = append(policy.Rules, hideSockets(policy)...)
		}
		if err := mountAll(policy); err != nil {
			return nil, err
		}
	}
	// The old working directory is below the new mounts.
	if dir, _ := os.Getwd(); dir != "" {
		if err := unix.Chdir(cmp.Or(string(given.Dir), dir)); err != nil {
			return nil, err
		}
	}
	err = errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		restrict(policy, given.Mounts, given.Landlock),
		dropCapabilities(),
	)
	if err == nil && policy.Offline {
		err = closeNetwork(given.Landlock >= landlockTCP)
	}
	if err != nil {
		return nil, err
	}
	// There is none under another listener, as when the program runs itself.
	if listener, err := watch.Install(true); err == nil {
		rights = unix.UnixRights(listener)
	}
	return rights, nil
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

func texts(all [][]byte) (texts []string) {
	for _, text := range all {
		texts = append(texts, string(text))
	}
	return texts
}
