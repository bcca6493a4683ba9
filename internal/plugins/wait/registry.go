package wait

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	// Foreground has the ids of the root agent's calls whose commands can be moved to the background.
	Foreground []string `json:"foreground,omitempty"`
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
	// job is nil for a wait.
	job *job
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
	// foreground has, by the id of each such call, what moves its command to the background.
	foreground map[string]context.CancelFunc
}

func (r *registry) serve(root plugin.Host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.root = root
	if r.last == nil {
		r.last = map[Kind]int{}
		r.foreground = map[string]context.CancelFunc{}
	}
	if len(r.entries) > 0 { // jobs from before a reload
		r.publish()
		root.SetStatus(r.status())
	}
	choose := func(ctx context.Context, _ string) error { return r.choose(ctx, root) }
	root.AddCommand(plugin.Command{Name: "waits", Description: description, Run: choose})
	endAction.On(root, func(_ context.Context, wanted Entry) error { return r.end(wanted) })
	r.serveOutput(root)
	backgroundAction.On(root, func(context.Context, plugin.None) error { return r.background() })
}

// publish needs mu.
func (r *registry) publish() {
	published.Publish(r.root, State{r.entries, slices.Sorted(maps.Keys(r.foreground))})
}

// offer lets the person ask that a call's command go to the background, until withdraw is called.
func (r *registry) offer(callID string) (asked <-chan struct{}, withdraw func()) {
	ctx, ask := context.WithCancel(context.Background())
	r.change(func() { r.foreground[callID] = ask })
	return ctx.Done(), func() { r.change(func() { delete(r.foreground, callID) }) }
}

func (r *registry) background() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.foreground) == 0 {
		return errors.New("the agent is waiting for no command")
	}
	for _, ask := range r.foreground {
		ask()
	}
	return nil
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
	r.publish()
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
