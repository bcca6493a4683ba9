package subagent

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// registry is the runs of a session, and their records in it.
type registry struct {
	root plugin.Host
	// dir holds the transcripts.
	dir string
	// changes wakes the publisher.
	changes chan struct{}

	// mu guards the rest, and every run. A host, a transcript or a conversation may be called under it, but nothing
	// waits.
	mu sync.Mutex
	// all are in the order of their numbers.
	all []*run
	// live has the runs with a driver, under the names that their hosts give.
	live map[string]*run
	// version counts the changes that views show.
	version int
}

func newRegistry(root plugin.Host, dir string) *registry {
	return &registry{root: root, dir: dir, changes: make(chan struct{}, 1), live: map[string]*run{}}
}

func (g *registry) locked(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
}

// number gives a new run its number and id. It needs mu.
func (g *registry) number(r *run) {
	r.ID = strings.ToLower(rand.Text()[:idLength])
	r.Number = 1
	if len(g.all) > 0 {
		r.Number = g.all[len(g.all)-1].Number + 1
	}
}

// add needs mu.
func (g *registry) add(r *run) {
	if r.Saved {
		r.transcript.file = filepath.Join(g.dir, r.ID+".jsonl")
	}
	g.all = append(g.all, r)
}

// save needs mu. It fails only once the session is left, and then the record before this one says "interrupted".
func (g *registry) save(r *run) {
	r.Version = recordVersion
	_ = g.root.Store(entryType, jsonx.MustMarshal(r.record))
}

// restore takes the last record of each run.
func (g *registry) restore(branch []*session.Entry) {
	byID, byNumber := map[string]*run{}, map[int]*run{}
	for _, entry := range branch {
		var stored record
		if entry.CustomType != entryType || jsonx.Unmarshal(entry.Data, &stored) != nil || !stored.valid() {
			continue
		}
		if stored.Phase.Live() {
			stored.Phase, stored.ExitCode = status.Interrupted, 1
			stored.Calls = nil
			stored.Error = "It ended when the session was left. A follow-up continues it."
		}
		if known := byID[stored.ID]; known != nil && known.Number == stored.Number {
			known.record = stored
		} else if known == nil && byNumber[stored.Number] == nil {
			r := &run{record: stored, parent: byNumber[stored.Parent], reported: true}
			byID[r.ID], byNumber[r.Number] = r, r
		}
	}
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		g.add(byNumber[number])
		g.changed()
	}
}

// below returns the runs that an agent may address, which are its descendants. It needs mu.
func (g *registry) below(ancestor *run) []*run {
	return slices.DeleteFunc(slices.Clone(g.all), func(r *run) bool { return !r.descendsFrom(ancestor) })
}

// find takes a number, a name or an id.
func (g *registry) find(ancestor *run, target string) (*run, error) {
	target = strings.ToLower(strings.TrimSpace(target))
	if _, number, named := strings.Cut(target, "#"); named {
		target = number
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	visible := g.below(ancestor)
	for _, r := range visible {
		if r.ID == target || strconv.Itoa(r.Number) == target {
			return r, nil
		}
	}
	return nil, fmt.Errorf("there is no subagent %q. %s", target, listing(visible))
}

// driverAt returns nil if no live run has that path.
func (g *registry) driverAt(path string) *driver {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r := g.live[path]; r != nil {
		return r.driver
	}
	return nil
}

func (g *registry) anyLive() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.live) > 0
}

func (g *registry) charge(cost plugin.Cost) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for r := g.live[cost.Agent]; r != nil; r = r.parent {
		r.Usage.Add(cost.Usage)
	}
}

// stopping is drivers that have been told to stop.
type stopping []*driver

func (s stopping) wait() {
	for _, d := range s {
		<-d.ended
	}
}

// stop stops the live runs that fit. It asks under mu.
func (g *registry) stop(cause error, fits func(*driver) bool) (stopped stopping) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.live {
		if fits(r.driver) {
			r.driver.stop(cause)
			stopped = append(stopped, r.driver)
		}
	}
	return stopped
}

// stopOwned stops the runs that an agent has started, which is not told of their ends. The root's run is nil.
func (g *registry) stopOwned(owner *run, cause error) (stopped stopping) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.live {
		if d := r.driver; d.owner.self == owner {
			d.batch.cancel()
			d.stop(cause)
			stopped = append(stopped, d)
		}
	}
	return stopped
}

// changed needs mu.
func (g *registry) changed() {
	g.version++
	g.wake()
}

func (g *registry) wake() {
	select {
	case g.changes <- struct{}{}:
	default:
	}
}
