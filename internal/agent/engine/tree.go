package engine

import (
	"cmp"
	"context"
	"strings"

	"archimedes/internal/agent/broker"
	"archimedes/internal/agent/journal"
	"archimedes/internal/agent/request"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
	"archimedes/internal/worker"
	"archimedes/llm"
	"archimedes/plugin"
)

// tree is what a root agent shares with all its descendants.
type tree struct {
	root   *Engine
	bus    *plugin.Bus
	broker *broker.Broker
	limits request.RateLimits
}

// place is an agent's place in a tree, with what its ancestors have laid down for it.
type place struct {
	*tree
	name  string
	depth int
	meter request.Meter
	// env is where its commands start from.
	env environ.Env
	// spec is from its parent, and copy, worker and toolLimits from any ancestor.
	spec       plugin.Child
	copy       string
	worker     *worker.Session
	toolLimits [][]string
	// toolSettings choose the tools in place of its own. A child has the root's, so that it sheds no limit by working
	// in another directory.
	toolSettings *config.Settings
}

func rootPlace(env environ.Env) place {
	bus := new(plugin.Bus)
	t := &tree{bus: bus, broker: broker.New(bus)}
	return place{tree: t, env: env, meter: rootMeter{tree: t}}
}

// below returns the place of a child.
func (p place) below(spec plugin.Child) place {
	root := p.root.Current()
	child := place{
		tree: p.tree, name: strings.TrimPrefix(p.name+"/"+spec.Name, "/"), depth: p.depth + 1, env: root.Workspace.Env,
		spec: spec, copy: cmp.Or(spec.Copy, p.copy), toolLimits: p.toolLimits, toolSettings: root.Workspace.Settings(),
		worker: cmp.Or(spec.Worker, p.worker),
	}
	child.meter = childMeter{rootMeter{p.tree, child.name}, root.Journal}
	if spec.Tools != nil {
		child.toolLimits = append([][]string{spec.Tools}, p.toolLimits...)
	}
	if child.copy != "" {
		child.env = git.CleanEnv(child.env) // or its commits would go to the original
	}
	if spec.TempDir != "" {
		child.env = child.env.With("TMPDIR", spec.TempDir)
	}
	return child
}

// rootMeter announces costs and rate limits. The agent that the person waits for is never held back.
type rootMeter struct {
	tree  *tree
	agent string
}

func (rootMeter) Await(context.Context, string) {}

func (m rootMeter) Count(provider string, reply *llm.Message, policy config.Retry, err error) {
	m.tree.limits.Note(provider, policy, err)
	if reply.Usage.Tokens() > 0 {
		cost := plugin.Cost{Agent: m.agent, Provider: reply.Provider, Model: reply.Model, Usage: *reply.Usage}
		plugin.Costs.Publish(m.tree.bus, cost)
	}
}

// childMeter also obeys the rate limits, and adds its costs to the root's session.
type childMeter struct {
	rootMeter
	rootJournal *journal.Journal
}

func (m childMeter) Await(ctx context.Context, provider string) { m.tree.limits.Await(ctx, provider) }

func (m childMeter) Count(provider string, reply *llm.Message, policy config.Retry, err error) {
	if reply.Usage.Tokens() > 0 {
		m.rootJournal.Charge("subagent", reply)
	}
	m.rootMeter.Count(provider, reply, policy, err)
}
