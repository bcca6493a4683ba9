//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServerThatForksAfterItListensIsReachedWithTheNetworkClosed(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.settings(object{"archimedes.permission": object{"network": "closed"}})
		told := w.results(launcher, nil, w.inFile(python, `import os, socket
server = socket.create_server(("127.0.0.1", 0))
address = server.getsockname()
if os.fork() == 0:
    server.settimeout(5)
    server.accept()[0].send(b"served")
else:
    server.close()
    print(socket.create_connection(address).recv(9).decode())`))
		assert.Equal(t, []string{"served"}, trimmed(told))
	})
}

func TestAClosedNetworkIsNotBlamedForAServerThatIsNotUp(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		told := w.results(launcher, []string{"--permission", "plan"}, w.inFile(python, `import socket
reserved = socket.socket()
reserved.bind(("127.0.0.1", 0))
socket.create_connection(reserved.getsockname())`))[0]
		assert.Contains(t, told, "ConnectionRefusedError")
		assert.NotContains(t, told, inSandbox)
	})
}

func TestLaterCommandsReachASocketThatOneHasMadeUntilItIsReplaced(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		socket := w.dirIn("/tmp") + "/db" // its path must be short
		serve := w.inFile(python, `import socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen()
open("up", "w").close()
server.accept()[0].send(b"served")`)
		reach := w.inFile(python, `import socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect(sys.argv[1])
print(client.recv(9).decode())`) + " " + socket
		c := w.serve(w.behind(launcher, "--mode", "rpc"))
		c.result(running(serve + " " + socket + " >/dev/null 2>&1 & until [ -e up ]; do sleep 0.02; done"))
		assert.Equal(t, "served\n", c.result(running(reach)))

		require.NoError(t, os.Remove(socket))
		outside := w.unixServer(socket)
		assert.Contains(t, c.result(running(reach)), "Permission denied")
		assert.Zero(t, outside.Load())
	})
}
