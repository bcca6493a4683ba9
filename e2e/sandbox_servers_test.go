//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
