package shell

import (
	"sync"
	"time"
)

const (
	// hangUpGrace is how long leftovers have to let go of the output pipe once they are told to end.
	hangUpGrace = 300 * time.Millisecond
	// watchPeriod is far shorter than the system takes to hand a dead tree's id to another process.
	watchPeriod = 2 * time.Second
)

// Leftovers are the processes that outlive their commands, as in `server &`. They keep running for later commands
// to use until Reap. The zero value is ready, and safe for concurrent use.
type Leftovers struct {
	// SparesNone has Reap kill them all, as on a machine where nobody would find them.
	SparesNone bool

	mu      sync.Mutex
	reaping chan struct{}
	watched *sync.WaitGroup
}

// Reap hangs up on the leftovers, as closing a terminal would, and kills those that still hold a command's output
// pipe. On Unix, `nohup server >log 2>&1 &` therefore lives on. Call it once the commands have returned.
func (l *Leftovers) Reap() {
	l.mu.Lock()
	reaping, watched := l.reaping, l.watched
	l.reaping, l.watched = nil, nil
	l.mu.Unlock()
	if reaping != nil {
		close(reaping)
		watched.Wait()
	}
}

// adopt takes over a tree whose shell has exited. l may be nil.
func (l *Leftovers) adopt(t tree, pipeFree <-chan struct{}) {
	switch {
	case !t.alive():
		t.release()
	case l == nil:
		t.spare()
		go attend(t, pipeFree, nil)
	default:
		if !l.SparesNone {
			t.leave()
		}
		if l.SparesNone {
			pipeFree = nil
		}
		l.follow(func(reaping <-chan struct{}) { attend(t, pipeFree, reaping) })
	}
}

// follow starts work that Reap signals and waits for. l may be nil, and then no signal comes.
func (l *Leftovers) follow(work func(reaping <-chan struct{})) {
	if l == nil {
		go work(nil)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reaping == nil {
		l.reaping = make(chan struct{})
		l.watched = new(sync.WaitGroup)
	}
	reaping := l.reaping
	l.watched.Go(func() { work(reaping) })
}

func attend(t tree, pipeFree, reaping <-chan struct{}) {
	defer t.release()
	for t.alive() {
		select {
		case <-time.After(watchPeriod):
		case <-reaping:
			t.hangUp()
			select {
			case <-pipeFree:
			case <-time.After(hangUpGrace):
				t.kill()
			}
			return
		}
	}
}
