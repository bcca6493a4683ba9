//go:build unix

package display

import (
	"os"
	"os/signal"
	"syscall"
)

// notifyResizes sends a signal for each change of the terminal's size.
func notifyResizes(signals chan<- os.Signal) { signal.Notify(signals, syscall.SIGWINCH) }

// Suspend stops the process group, as Ctrl+Z does, until it is continued.
func Suspend() {
	// A child that is stopped before its exec keeps its parent from stopping, and the shell would wait for ever. The
	// lock covers every fork but one: the probe for pidfds that Go makes at its first use of a process.
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()

	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(0, syscall.SIGTSTP) == nil {
		<-continued
	}
}
