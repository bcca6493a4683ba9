package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/subagent/worktree"
)

const defaultAgent = "general"

// planner turns the tasks of a call into runs.
type planner struct{ *caller }

// plan checks every task before any starts, and returns their runs.
func (p planner) plan(ctx context.Context, args delegation) (runs []*run, err error) {
	for _, t := range args.tasks() {
		t = task{
			Task: t.Task, Agent: cmp.Or(t.Agent, args.Agent, defaultAgent), Model: cmp.Or(t.Model, args.Model),
			WorkDir: cmp.Or(t.WorkDir, args.WorkDir), Isolation: cmp.Or(t.Isolation, args.Isolation),
			Worker: cmp.Or(t.Worker, args.Worker),
		}
		agent, err := p.fleet.catalog.find(t.Agent)
		if err != nil {
			return nil, err
		}
		r, err := p.planTask(ctx, t, agent)
		if err != nil {
			return nil, err
		}
		r.Cap = lowest(agent.MaxDepth, args.MaxDepth)
		runs = append(runs, r)
	}
	for _, r := range runs {
		p.fleet.catalog.warn(r.Agent, r.notes)
	}
	return runs, nil
}

func (p planner) planTask(ctx context.Context, t task, agent resources.Agent) (r *run, err error) {
	info, env := p.host.Info(), p.host.Shell("").Env
	tools := toolsOf(agent, p.host.ToolNames())
	r = &run{parent: p.self, notes: tools.notes, record: record{
		Run:     status.Run{Agent: agent.Name, Task: t.Task, Depth: 1},
		WorkDir: env.Abs(info.WorkDir, t.WorkDir), Thinking: cmp.Or(agent.Thinking, info.Thinking),
		Tools: tools.allowed, Denied: tools.denied,
		Kept: status.Inspector.Get(p.fleet.root),
	}}
	r.Saved = r.Kept && p.fleet.root.Info().SessionFile != ""
	if p.self != nil {
		r.Parent, r.Depth = p.self.Number, p.self.Depth+1
		r.Tools = within(r.Tools, p.self.Tools)
		r.Denied = slices.Concat(r.Denied, p.self.Denied)
	}
	if err := p.chooseModel(r, agent.Model, t.Model); err != nil {
		return nil, fmt.Errorf("for %s: %w", agent.Name, err)
	}
	if p.self != nil && p.self.Worker != "" {
		r.Worker = p.self.Worker
		if t.Isolation != "" || r.WorkDir != info.WorkDir || t.Worker != "" && !strings.EqualFold(t.Worker, r.Worker) {
			return nil, errors.New("your subagents share your copy of the project: leave out cwd, isolation and worker")
		}
		return r, nil
	}
	if name := cmp.Or(t.Worker, agent.Worker); name != "" {
		on, err := p.fleet.sites.find(name)
		if err != nil {
			return nil, err
		}
		r.Worker = on.Name
	}
	if dir, err := os.Stat(r.WorkDir); err != nil || !dir.IsDir() {
		return nil, fmt.Errorf("cwd: %s is not a directory", r.WorkDir)
	}
	if t.Isolation != "" || r.Worker != "" {
		if err := worktree.Check(ctx, env, r.WorkDir); err != nil {
			return nil, fmt.Errorf("a worktree or a worker needs a git project: %w", err)
		}
		r.Tree = new(worktree.Tree)
	}
	return r, nil
}

// chooseModel takes the first of the patterns that says something, or else the parent's model. Claude Code's names
// of models are only wishes: a file that has one is shared with people who use other providers.
func (p planner) chooseModel(r *run, patterns ...string) (err error) {
	var wished string
	own := p.host.Info().Model.String()
	for _, pattern := range append(patterns, own) {
		word := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(pattern)), "[1m]")
		if word == "opusplan" {
			word = "opus"
		}
		isFamily := slices.Contains([]string{"sonnet", "opus", "haiku", "fable"}, word)
		isWish := isFamily || strings.HasPrefix(word, "claude-")
		switch {
		case word == "":
			continue
		case word == "inherit", word == "default":
			pattern = own
		case isWish:
			pattern = word
		}
		r.Pattern = pattern
		r.Model, err = p.host.FindModel(pattern)
		if err == nil || !isWish {
			break
		}
		wished = cmp.Or(wished, word)
	}
	if wished != "" {
		note := fmt.Sprintf("It runs on %s, since there are no credentials for %s.", r.Model, wished)
		r.notes = append(r.notes, note)
	}
	return err
}

func lowest(a, b *int) *int {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
