//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell/watch"
)

// TestMain lets the test's program be the spawner, and the command, which tries one thing.
func TestMain(m *testing.M) {
	Main(func(int) {})
	network, address, isCommand := strings.Cut(os.Getenv("TRY"), " ")
	if !isCommand {
		os.Exit(m.Run())
	}
	var err error
	if network == "write" {
		err = os.WriteFile(address, nil, 0o600)
	} else {
		_, err = net.Dial(network, address)
	}
	if err != nil {
		os.Exit(1)
	}
}

// The listener lets every call go on here, as it does for a program that changes a path once that was looked at.
func TestTheKernelAloneRefusesWithEachVersionOfLandlock(t *testing.T) {
	require.Equal(t, Namespaces, Available(), "this test needs Landlock and user namespaces")
	dir := safefile.RealPath(t.TempDir())
	path := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.MkdirAll(path("project/hooks"), 0o755))
	require.NoError(t, os.Mkdir(path("cache"), 0o755))
	listen := func(network, address string) string {
		listener, err := net.Listen(network, address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		return network + " " + listener.Addr().String()
	}
	policy := Policy{
		Rules:   []Rule{{path("project"), Write}, {path("project/hooks"), Read}, {path("cache"), Write}},
		Sockets: []string{path("db")}, Offline: true,
	}
	attempts := map[string]bool{
		"write " + path("cache/a"): true, "write " + path("a"): false,
		"write " + path("project/a"): false, "write " + path("project/hooks/a"): false,
		listen("unix", path("db")): true, listen("unix", path("s")): false,
		listen("tcp", "127.0.0.1:0"): false, "udp 127.0.0.1:9": false,
	}
	for _, version := range []int{landlockRefer, landlockTCP, landlockVersion()} {
		for attempt, allowed := range attempts {
			cmd := exec.Command("/proc/self/exe")
			cmd.Env = []string{"TRY=" + attempt, "GORACE=atexit_sleep_ms=0"}
			cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
			box, err := start(cmd, &policy, Hooks{Started: func(int) {}}, min(version, landlockVersion()))
			require.NoError(t, err)
			served := make(chan struct{})
			go func() {
				defer close(served)
				box.Listener.Serve(watch.Handler{Child: cmd.Process.Pid})
			}()
			watch.AwaitExit(cmd.Process.Pid)
			assert.Equal(t, allowed, cmd.Wait() == nil, fmt.Sprint(attempt, " with version ", version))
			<-served
			box.Listener.Close()
		}
	}
}
