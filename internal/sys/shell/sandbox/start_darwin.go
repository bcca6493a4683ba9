package sandbox

import (
	"net/netip"
	"os"
	"os/exec"
	"syscall"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Main has nothing to do here.
func Main(func(session int)) {}

// Available returns the level that holds here.
func Available() Level {
	if _, err := os.Stat(sandboxExec); err != nil {
		return None
	}
	return Seatbelt
}

// Start starts a command in a session of its own. It changes cmd, which must then be waited for as usual.
// There is no listener here.
func Start(cmd *exec.Cmd, policy *Policy, hooks Hooks) (*Box, error) {
	box, err := openBox(cmd, policy)
	if err != nil {
		return nil, err
	}
	var proxy netip.AddrPort
	if box.proxy != nil {
		proxy = box.proxy.address
	}
	cmd.Args = append([]string{sandboxExec, "-p", seatbeltProfile(policy, proxy), cmd.Path}, cmd.Args[1:]...)
	cmd.Path = sandboxExec
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	hooks.Unwatched()
	if err := cmd.Start(); err != nil {
		box.Close()
		return nil, err
	}
	hooks.Started(cmd.Process.Pid)
	return box, nil
}
