//go:build unix

package shell

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/supervisor"
	"archimedes/internal/sys/shell/watch"
)

// startWatched returns errors.ErrUnsupported, having started nothing, where no filter can be had.
func startWatched(cmd *exec.Cmd, watcher Watcher) (t tree, unwatch func() bool, err error) {
	supervisor.Ready() // not on the filter's thread, or it would have the filter
	listener, refusal := watch.Start(func() { err = startSession(cmd) })
	if refusal != nil {
		return t, nil, errors.ErrUnsupported
	}
	if err != nil {
		listener.Close()
		return t, nil, err
	}
	t = tree{cmd.Process.Pid}
	supervisor.Tell(supervisor.Kill, t.session)
	handOver := supervisor.Hold(t.session, listener)
	served := make(chan struct{})
	go func() {
		defer close(served)
		listener.Serve(watcher.Before)
	}()
	return t, func() bool {
		listener.Stop()
		<-served
		outlived := listener.InUse()
		if handOver() || !outlived {
			listener.Close()
			return outlived
		}
		go func() {
			defer listener.Close()
			listener.Serve(nil)
		}()
		return true
	}, nil
}

// gainsPrivileges reports whether a program is setuid or setgid, or has capabilities.
func gainsPrivileges(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	_, err = unix.Getxattr(path, "security.capability", nil)
	return err == nil || info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0
}
