package subagent

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archimedes/internal/agent/resources"
	"archimedes/plugin"
	"archimedes/protocol"
)

// fleet is all the subagents of one session. It ends when the root agent leaves that.
type fleet struct {
	// announced holds the notes on agents that the person has been shown.
	announced sync.Map

	ctx  context.Context
	root *member
	// dir holds transcripts and worktrees.
	dir    string
	budget budget
	// scratch returns the directory that holds each run's temporary files.
	scratch func() (string, error)
	// changes wakes the publisher.
	changes chan struct{}

	// mu guards the rest, and every run. A host may be called under it, but nothing waits.
	mu     sync.Mutex
	agents []resources.Agent
	// runs are in the order of their numbers.
	runs []*run
	// byPath has the live runs under the names that their hosts give.
	byPath map[string]*run
	queue  []*run
	// working counts the runs that take a slot.
	working int
	// edition counts the changes that views show.
	edition int
}

func openFleet(ctx context.Context, root *member) *fleet {
	host := root.host
	f := &fleet{
		ctx: ctx, root: root, dir: filepath.Join(host.Info().AgentDir, "archimedes", "fleet"),
		budget: newBudget(host), byPath: map[string]*run{}, changes: make(chan struct{}, 1),
	}
	f.scratch = sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp(host.Shell("").Env.Get("TMPDIR"), "archimedes-fleet-")
		if err == nil {
			host.Go(func(ctx context.Context) { f.sweep(ctx, dir) })
		}
		return dir, err
	})
	f.loadAgents()
	f.restore(host.Branch())
	plugin.Costs.Listen(ctx, host.Bus(), f.charge)
	host.Go(f.publish)
	return f
}

// sweep removes the scratch directory once the session is over and no run can write to it.
func (f *fleet) sweep(ctx context.Context, dir string) {
	<-ctx.Done()
	for _, ended := range f.stopAll(ctx.Err()) {
		<-ended
	}
	_ = os.RemoveAll(dir)
}

func (f *fleet) loadAgents() {
	host := f.root.host
	info := host.Info()
	agents, problems := resources.LoadAgents(resources.AgentPlaces(host.Shell("").Env, info.AgentDir, info.WorkDir), info.AgentDir, info.Trusted)
	for _, problem := range problems {
		host.Notify(protocol.SeverityWarning, problem.Error())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.agents = resources.AgentsInForce(agents)
}

// agent needs mu.
func (f *fleet) agent(name string) (resources.Agent, error) {
	var names []string
	for _, agent := range f.agents {
		names = append(names, agent.Name)
		if strings.EqualFold(agent.Name, strings.TrimSpace(name)) {
			return agent, nil
		}
	}
	return resources.Agent{}, fmt.Errorf("there is no agent %q. The agents are: %s", name, strings.Join(names, ", "))
}

// add numbers a new run. It needs mu.
func (f *fleet) add(r *run) {
	r.Number, r.ID = 1, strings.ToLower(rand.Text()[:idLength])
	if len(f.runs) > 0 {
		r.Number = f.runs[len(f.runs)-1].Number + 1
	}
	f.runs = append(f.runs, r)
}

// visible returns the runs that an agent may address, which are its descendants. It needs mu.
func (m *member) visible() []*run {
	return slices.DeleteFunc(slices.Clone(m.runs), func(r *run) bool { return !r.descendsFrom(m.self) })
}

// find needs mu.
func (m *member) find(target string) (*run, error) {
	target = strings.ToLower(strings.TrimSpace(target))
	if _, number, named := strings.Cut(target, "#"); named {
		target = number
	}
	visible := m.visible()
	if at := slices.IndexFunc(visible, func(r *run) bool { return r.ID == target || strconv.Itoa(r.Number) == target }); at >= 0 {
		return visible[at], nil
	}
	return nil, fmt.Errorf("there is no subagent %q. %s", target, listing(visible))
}

func (f *fleet) charge(cost plugin.Cost) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for r := f.byPath[cost.Agent]; r != nil; r = r.parent {
		r.Usage.Add(cost.Usage)
	}
	if cost.Agent != "" {
		f.budget.spent += cost.Usage.Cost.Total
	}
}
