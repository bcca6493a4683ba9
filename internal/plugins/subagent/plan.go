package subagent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"archimedes/internal/plugin"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/subagent/worktree"
	"archimedes/internal/resources"
)

const defaultAgent = "general"

// plan checks every task before any starts, and returns their runs.
func (m *member) plan(ctx context.Context, args delegation) (runs []*run, err error) {
	for _, t := range args.tasks() {
		t = task{
			Task: t.Task, Agent: cmp.Or(t.Agent, args.Agent, defaultAgent), Model: cmp.Or(t.Model, args.Model),
			WorkDir: cmp.Or(t.WorkDir, args.WorkDir), Isolation: cmp.Or(t.Isolation, args.Isolation),
		}
		m.mu.Lock()
		agent, err := m.agent(t.Agent)
		m.mu.Unlock()
		if err != nil {
			return nil, err
		}
		r, err := m.planTask(ctx, t, agent)
		if err != nil {
			return nil, err
		}
		r.Cap = lowest(agent.MaxDepth, args.MaxDepth)
		runs = append(runs, r)
	}
	return runs, nil
}

func (m *member) planTask(ctx context.Context, t task, agent resources.Agent) (r *run, err error) {
	info, env := m.host.Info(), m.host.Shell("").Env
	r = &run{parent: m.self, record: record{
		Run:     status.Run{Agent: agent.Name, Task: t.Task, Depth: 1},
		WorkDir: env.Abs(info.WorkDir, t.WorkDir), Thinking: cmp.Or(agent.Thinking, info.Thinking),
		Pattern: cmp.Or(agent.Model, t.Model, info.Model.String()), Tools: m.toolsOf(agent),
		Kept: plugin.Setting[bool](m.root.host, "fleetInspector"),
	}}
	if r.Saved = r.Kept && m.root.host.Info().SessionFile != ""; m.self != nil {
		r.Parent, r.Depth, r.Tools = m.self.Number, m.self.Depth+1, within(r.Tools, m.self.Tools)
	}
	if r.Model, err = m.host.FindModel(r.Pattern); err != nil {
		return nil, fmt.Errorf("for %s: %w", agent.Name, err)
	}
	if dir, err := os.Stat(r.WorkDir); err != nil || !dir.IsDir() {
		return nil, fmt.Errorf("cwd: %s is not a directory", r.WorkDir)
	}
	if t.Isolation != "" {
		if err := worktree.Check(ctx, env, r.WorkDir); err != nil {
			return nil, fmt.Errorf("a worktree needs a git project: %w", err)
		}
		r.Tree = new(worktree.Tree)
	}
	return r, nil
}

// toolsOf forgives the letter case of an agent's list, and adds what goes with delegating.
func (m *member) toolsOf(agent resources.Agent) []string {
	tools, known := slices.Clone(agent.Tools), m.host.ToolNames()
	for i, listed := range tools {
		if at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, listed) }); at >= 0 {
			tools[i] = known[at]
		}
	}
	if slices.Contains(tools, delegateName) {
		tools = append(tools, controlName, grantName, exceptionName)
	}
	return tools
}

// within returns the names and patterns that both lists allow. Nil allows all. A run keeps this, so that its ancestors'
// limits still hold when the root starts it again.
func within(own, inherited []string) []string {
	if own == nil || inherited == nil {
		return append(own, inherited...)
	}
	both := []string{}
	for _, lists := range [][2][]string{{own, inherited}, {inherited, own}} {
		for _, name := range lists[0] {
			allowed := slices.ContainsFunc(lists[1], func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok })
			if allowed && !slices.Contains(both, name) {
				both = append(both, name)
			}
		}
	}
	return both
}

func lowest(a, b *int) *int {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
