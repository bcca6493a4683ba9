package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"archimedes/plugin"
	"archimedes/protocol"
)

// Kind tells a wait from a job.
type Kind string

const (
	kindWait Kind = "wait"
	kindJob  Kind = "job"

	description = "List the waits and background jobs, and end one"
	nothing     = "Nothing is waiting, and no job is running."
)

// State is what the root agent publishes.
type State struct {
	Entries []Entry `json:"entries"`
}

// Entry is a live wait or a running job. Times are in Unix milliseconds.
type Entry struct {
	Kind Kind `json:"kind"`
	ID   int  `json:"id"`
	// Agent is "" for the root.
	Agent string `json:"agent,omitzero"`
	Text  string `json:"text,omitzero"`
	Since int64  `json:"since,omitzero"`
	Until int64  `json:"until,omitzero"`

	end func()
}

func countJobs(entries []Entry) (jobs int) {
	for _, e := range entries {
		if e.Kind == kindJob {
			jobs++
		}
	}
	return jobs
}

func (e Entry) is(other Entry) bool { return e.Kind == other.Kind && e.ID == other.ID }

// registry lists the waits and jobs of a tree of agents for the person.
type registry struct {
	mu      sync.Mutex
	root    plugin.Host
	entries []Entry
	last    map[Kind]int
}

func (r *registry) serve(root plugin.Host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.root = root
	if r.last == nil {
		r.last = map[Kind]int{}
	}
	if len(r.entries) > 0 { // jobs from before a reload
		published.Publish(root, State{r.entries})
		root.SetStatus(r.status())
	}
	choose := func(ctx context.Context, _ string) error { return r.choose(ctx, root) }
	root.AddCommand(plugin.Command{Name: "waits", Description: description, Run: choose})
	endAction.On(root, func(_ context.Context, wanted Entry) error { return r.end(wanted) })
}

func (r *registry) next(k Kind) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last[k]++
	return r.last[k]
}

// add lists an entry, which the person ends with end, until remove is called.
func (r *registry) add(e Entry, end func()) (remove func()) {
	e.end = end
	r.change(func() { r.entries = append(r.entries, e) })
	return func() { r.change(func() { r.entries = slices.DeleteFunc(r.entries, e.is) }) }
}

func (r *registry) change(edit func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.status()
	edit()
	published.Publish(r.root, State{r.entries})
	if r.status() != before {
		r.root.SetStatus(r.status())
	}
}

func (r *registry) status() string {
	switch jobs := countJobs(r.entries); jobs {
	case 0:
		return ""
	case 1:
		return "1 job"
	default:
		return fmt.Sprintf("%d jobs", jobs)
	}
}

func (r *registry) listed() []Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.entries)
}

func (r *registry) end(wanted Entry) error {
	entries := r.listed()
	at := slices.IndexFunc(entries, wanted.is)
	if at < 0 {
		return fmt.Errorf("%s %d is over already", wanted.Kind, wanted.ID)
	}
	entries[at].end()
	return nil
}

// choose is /waits for a client that does not draw the list.
func (r *registry) choose(ctx context.Context, root plugin.Host) error {
	entries := r.listed()
	if len(entries) == 0 {
		root.Notify(protocol.SeverityInfo, nothing)
		return nil
	}
	labels := make([]string, len(entries))
	for i, e := range entries {
		labels[i] = fmt.Sprintf("%s %d: %s", e.Kind, e.ID, e.Text)
		if e.Agent != "" {
			labels[i] += " (" + e.Agent + ")"
		}
	}
	answers, err := root.Ask(ctx, protocol.Form{Questions: []protocol.Question{
		{Kind: protocol.Select, Title: "Interrupt a wait, or stop a job", Options: protocol.Options(labels...)},
	}})
	if errors.Is(err, plugin.ErrDismissed) {
		return nil
	} else if err != nil {
		return err
	}
	return r.end(entries[slices.Index(labels, answers[0].Chosen[0])])
}
