//go:build e2e

package e2e

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	// Under nohup, or in the background, our children would inherit deafness to these. One that is caught is not passed on.
	for _, deaf := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(deaf) {
			signal.Notify(make(chan os.Signal, 1), deaf)
		}
	}
	os.Exit(m.Run())
}
