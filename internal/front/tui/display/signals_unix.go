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
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(0, syscall.SIGTSTP) == nil {
		<-continued
	}
}
