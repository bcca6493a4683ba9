package sandbox

import (
	"slices"
	"strings"
	"sync"
)

// maxRefusals bounds those that are kept of one command.
const maxRefusals = 5

// These stand round the path in a refusal that is about a redacted file.
const changing, holdsSecrets = "changing ", ", which holds secrets"

const (
	writing    = "writing "
	unseenCall = "a call from a process that cannot be looked into"
)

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

// SecretsIn returns the file of each refusal that is about a redacted one.
func SecretsIn(refused []string) (paths []string) {
	for _, refusal := range refused {
		if start, is := strings.CutSuffix(refusal, holdsSecrets); is {
			paths = append(paths, strings.TrimPrefix(start, changing))
		}
	}
	return paths
}
