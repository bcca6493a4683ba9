package tools

import (
	"context"
	"sync"
)

// Files makes changes to one file take turns, in the order they asked. All engines of a process share one.
type Files struct {
	mu    sync.Mutex
	locks map[fileKey]*fileLock
}

type fileLock struct {
	held chan struct{}
	// users counts the holder and those who wait, under Files.mu.
	users int
}

// NewFiles returns locks of which none is held.
func NewFiles() *Files { return &Files{locks: map[fileKey]*fileLock{}} }

func (f *Files) lock(ctx context.Context, key fileKey) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f.mu.Lock()
	lock := f.locks[key]
	if lock == nil {
		lock = &fileLock{held: make(chan struct{}, 1)}
		f.locks[key] = lock
	}
	lock.users++
	f.mu.Unlock()

	leave := func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		lock.users--
		if lock.users == 0 {
			delete(f.locks, key)
		}
	}
	select {
	case lock.held <- struct{}{}:
		return func() {
			<-lock.held
			leave()
		}, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
