package subagent

import "slices"

// scheduler limits how many runs work at once. The registry's mu guards it, so that a run is never seen queued while
// a slot is free.
type scheduler struct {
	limit, working int
	queue          []*slot
}

// slot is a live run's claim to work.
type slot struct {
	// among is the scheduler of the machine on which it works.
	among *scheduler
	depth int
	// start is called when its turn comes.
	start   func()
	started bool
	// awaited counts the live runs that it waits for. With any it does not count as working, so that no parent can hold
	// the slot that its child needs.
	awaited int
}

func (s *slot) works() bool { return s.started && s.awaited == 0 }

func (s *scheduler) enqueue(claim *slot) { s.queue = append(s.queue, claim) }

// admit fills the free slots with the deepest runs first, which are those that others wait for.
func (s *scheduler) admit() {
	for len(s.queue) > 0 && s.working < s.limit {
		next := slices.MaxFunc(s.queue, func(a, b *slot) int { return a.depth - b.depth })
		s.dequeue(next)
		s.change(next, func() { next.started = true })
		next.start()
	}
}

// release ends a claim, whether or not its turn has come.
func (s *scheduler) release(claim *slot) {
	s.dequeue(claim)
	s.change(claim, func() { claim.started = false })
}

// await changes the count of the runs that a slot waits for. The root's slot is nil.
func (s *slot) await(by int) {
	if s != nil {
		s.among.change(s, func() { s.awaited += by })
	}
}

func (s *scheduler) dequeue(claim *slot) {
	s.queue = slices.DeleteFunc(s.queue, func(queued *slot) bool { return queued == claim })
}

func (s *scheduler) change(claim *slot, edit func()) {
	if claim.works() {
		s.working--
	}
	edit()
	if claim.works() {
		s.working++
	}
}
