//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/shell/sidecar"
)

// spawnerPatience bounds the wait for a spawner that has been stopped.
const spawnerPatience = 30 * time.Second

// spawnerLink holds the line to the spawner, which is started at the first command.
type spawnerLink struct {
	mu   sync.Mutex
	line *spawnerLine
}

type spawnerLine struct {
	*sidecar.Conn
	client  *calls.Client
	process *os.Process
}

// spawn has a command started, and returns the line on which that was done.
func (k *spawnerLink) spawn(given order, streams []int) (line *spawnerLine, born child, err error) {
	line, given.Streams, err = k.attach(streams)
	if err != nil {
		return nil, born, fmt.Errorf("start the sandbox: %w", err)
	}
	impatient := time.AfterFunc(spawnerPatience, line.kill)
	defer impatient.Stop()
	born, err = calls.Call[child](context.Background(), line.client, spawn, given)
	if _, isAnswer := errors.AsType[*calls.Error](err); err != nil && !isAnswer {
		err = fmt.Errorf("the sandbox does not answer: %w", err)
	}
	return line, born, err
}

// attach replaces a spawner that has died.
func (k *spawnerLink) attach(fds []int) (_ *spawnerLine, attached sidecar.Attachment, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for range 2 {
		if k.line == nil {
			k.line, err = startSpawner()
			if err != nil {
				break
			}
		}
		k.line.Limit(spawnerPatience)
		attached, err = k.line.Attach(fds...)
		if err == nil {
			break
		}
		k.line.kill()
		k.line = nil
	}
	return k.line, attached, err
}

func startSpawner() (*spawnerLine, error) {
	attributes := *cmp.Or(namespaces(), new(syscall.SysProcAttr))
	attributes.Unshareflags = 0 // each command copies the mounts as they are by then
	conn, process, err := sidecar.Start(spawnerName, attributes)
	if err != nil {
		return nil, err
	}
	return &spawnerLine{conn, calls.NewClient(conn), process}, nil
}

// kill comes before the hanging up, at which the spawner would end the trees that it has just started.
func (l *spawnerLine) kill() {
	_ = l.process.Kill()
	l.Close()
}
