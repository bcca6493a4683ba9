package sandbox

import (
	"slices"
	"sync"
)

// maxRefusals bounds those that are kept of one command.
const maxRefusals = 5

// refusals are safe for concurrent use.
type refusals struct {
	mu   sync.Mutex
	list []string
}

func (r *refusals) note(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.list = slices.DeleteFunc(r.list, func(other string) bool { return other == what })
	if len(r.list) == maxRefusals {
		r.list = r.list[1:] // the last ones are the likeliest cause of a failure
	}
	r.list = append(r.list, what)
}

// Refused words the last things that the command was seen to try in vain, as in "writing /etc/hosts".
func (r *refusals) Refused() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.list)
}
