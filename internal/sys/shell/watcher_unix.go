//go:build unix

package shell

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/supervisor"
	"archimedes/internal/sys/shell/watch"
)

// startWatched returns errors.ErrUnsupported, having started nothing, where no filter can be had.
func (p *process) startWatched(watcher Watcher, leftovers *Leftovers) (err error) {
	if p.cmd.Stdin == nil { // starting would open this, under the filter
		null, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer null.Close()
		defer func() { p.cmd.Stdin = nil }()
		p.cmd.Stdin = null
	}
	settle := supervisor.Expect(p.cmd) // not on the filter's thread, or the supervisor would have the filter
	listener, refusal := watch.Start(watcher.Pauses(), func() { err = startSession(p.cmd) })
	settle()
	if refusal != nil {
		return errors.ErrUnsupported
	}
	if err != nil {
		listener.Close()
		return err
	}
	p.tree, p.listener = tree{p.cmd.Process.Pid}, listener
	held := supervisor.Hold(listener, nil)
	stop := serve(listener, watch.Handler{Before: watcher.Before, Child: p.tree.session})
	handOver := func(outlived bool) {
		switch {
		case !outlived:
			held.Drop()
			listener.Close()
		case held.HandOver(nil):
			listener.Close()
		default:
			go func() {
				defer listener.Close()
				listener.Serve(watch.Handler{})
			}()
		}
	}
	p.unwatch = func() bool {
		outlived := stop()
		if outlived && listener.Traces() {
			leftovers.follow(func(reaping <-chan struct{}) { handOver(serveUntil(reaping, listener, watch.Handler{})) })
		} else {
			handOver(outlived)
		}
		return outlived
	}
	return nil
}

// startConfined is startWatched in the sandbox. The watcher may be nil. The guard stays with what outlives the command.
func (p *process) startConfined(command Command, watcher Watcher) (err error) {
	settle := supervisor.Expect(p.cmd)
	p.box, err = sandbox.Start(p.cmd, command.policy, sandbox.Hooks{
		Unwatched: func() {
			if watcher != nil {
				watcher.Unwatched(command.Background)
			}
		},
		Started: func(session int) { supervisor.Tell(supervisor.Kill, session) },
	})
	settle()
	if err != nil {
		return err
	}
	p.tree = tree{p.cmd.Process.Pid}
	listener, handler := p.box.Listener, watch.Handler{Guard: p.box, Child: p.tree.session}
	if listener == nil {
		return nil
	}
	if watcher != nil {
		handler.Before = watcher.Before
	}
	p.listener = listener
	stop := serve(listener, handler)
	held := supervisor.Hold(listener, command.policy)
	p.unwatch = func() bool {
		outlived := stop()
		command.Leftovers.follow(func(reaping <-chan struct{}) {
			defer p.box.Close()
			defer listener.Close()
			// The agent answers for as long as it can, since only it has the rules, and knows what later commands have made.
			if outlived && serveUntil(reaping, listener, watch.Handler{Guard: p.box}) {
				held.HandOver(p.box.Made())
			} else {
				held.Drop()
			}
		})
		return outlived
	}
	return nil
}

// serveUntil answers the calls of what has outlived a command, and reports whether any of that is left.
func serveUntil(reaping <-chan struct{}, listener *watch.Listener, handler watch.Handler) (left bool) {
	served := make(chan struct{})
	go func() {
		defer close(served)
		listener.Serve(handler)
	}()
	select {
	case <-served:
		return false
	case <-reaping:
		listener.Stop()
		<-served
		return true
	}
}

// serve answers a tree's calls until stop, which reports whether any of its processes is left.
func serve(listener *watch.Listener, handler watch.Handler) (stop func() (outlived bool)) {
	served := make(chan struct{})
	go func() {
		defer close(served)
		listener.Serve(handler)
	}()
	return func() bool {
		listener.Stop()
		<-served
		return listener.InUse()
	}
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
