//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"os"
	"sync"
	"syscall"

	"archimedes/internal/sys/shell/sidecar"
)

// spawnerLink is the line to the spawner, which is started at the first command.
type spawnerLink struct {
	mu      sync.Mutex
	conn    *sidecar.Conn
	process *os.Process
}

// dial returns a line for one order. A spawner that has died is replaced.
func (k *spawnerLink) dial() (*sidecar.Conn, error) {
	ours, theirs, err := sidecar.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	k.mu.Lock()
	defer k.mu.Unlock()
	for range 2 {
		if k.conn == nil {
			attributes := *cmp.Or(namespaces(), new(syscall.SysProcAttr))
			attributes.Unshareflags = 0 // each command copies the mounts as they are by then
			k.conn, k.process, err = sidecar.Start(spawnerName, attributes)
			if err != nil {
				break
			}
		}
		if err = k.conn.Send(struct{}{}, int(theirs.Fd())); err == nil {
			return ours, nil
		}
		k.conn.Close()
		k.conn = nil
	}
	ours.Close()
	return nil, err
}

// kill is for a spawner that hangs.
func (k *spawnerLink) kill() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.conn != nil {
		_ = k.process.Kill()
		k.conn.Close()
		k.conn = nil
	}
}
