package safefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"
)

const (
	lockHeartbeat = 2 * time.Second
	lockTimeout   = 45 * time.Second
)

// Lock takes Pi's lock on a file: the directory FILE.lock, whose holder keeps its modification time fresh.
// A lock untouched for staleAfter belongs to a dead process and is taken over.
func Lock(ctx context.Context, path string, staleAfter time.Duration) (unlock func(), err error) {
	dir := path + ".lock"
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, ErrLocked)
	defer cancel()
	for {
		err := os.Mkdir(dir, 0o777)
		if err == nil {
			return hold(dir), nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		breakIfStale(dir, staleAfter)
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for %s: %w", dir, context.Cause(ctx))
		case <-time.After(2*time.Millisecond + rand.N(15*time.Millisecond)):
		}
	}
}

// ErrLocked is the error of a Lock that has waited in vain.
var ErrLocked = errors.New("another process holds it")

// AwaitUnlocked waits while a file is locked, but no longer than timeout. Unlike Lock, it needs no right to write.
func AwaitUnlocked(path string, timeout time.Duration) {
	for start := time.Now(); !modified(path+".lock").IsZero() && time.Since(start) < timeout; {
		time.Sleep(2 * time.Millisecond)
	}
}

// hold keeps a lock fresh. After a long suspension the lock may be a rival's, as a time that we did not set shows.
func hold(dir string) (unlock func()) {
	ours := modified(dir)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case now := <-time.After(lockHeartbeat):
				if modified(dir).Equal(ours) {
					_ = os.Chtimes(dir, now, now)
					ours = modified(dir)
				}
			case <-stop:
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
		if modified(dir).Equal(ours) {
			_ = os.Remove(dir)
		}
	}
}

// modified returns the zero time for a path that does not exist.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// breakIfStale removes a dead lock. Breakers take turns, or a slow one would remove its rival's new lock.
func breakIfStale(dir string, staleAfter time.Duration) {
	stale := func(path string) bool {
		touched := modified(path)
		return !touched.IsZero() && time.Since(touched) > staleAfter
	}
	if !stale(dir) {
		return
	}
	turn := dir + ".break"
	if os.Mkdir(turn, 0o777) != nil {
		if stale(turn) {
			_ = os.Remove(turn)
		}
		return
	}
	defer os.Remove(turn)
	if stale(dir) {
		_ = os.Remove(dir)
	}
}
