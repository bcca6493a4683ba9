package subagent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/subagent/worktree"
	"archimedes/protocol"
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
	m.announce(runs)
	return runs, nil
}

// announce shows the person each note once.
func (f *fleet) announce(runs []*run) {
	for _, r := range runs {
		for _, note := range r.notes {
			text := "The agent " + r.Agent + ": " + note
			if _, told := f.announced.LoadOrStore(text, true); !told {
				f.root.host.Notify(protocol.SeverityWarning, text)
			}
		}
	}
}

func (m *member) planTask(ctx context.Context, t task, agent resources.Agent) (r *run, err error) {
	info, env := m.host.Info(), m.host.Shell("").Env
	tools := toolsOf(agent, m.host.ToolNames())
	r = &run{parent: m.self, notes: tools.notes, record: record{
		Run:     status.Run{Agent: agent.Name, Task: t.Task, Depth: 1},
		WorkDir: env.Abs(info.WorkDir, t.WorkDir), Thinking: cmp.Or(agent.Thinking, info.Thinking),
		Tools: tools.allowed, Denied: tools.denied,
		Kept: status.Inspector.Get(m.root.host),
	}}
	r.Saved = r.Kept && m.root.host.Info().SessionFile != ""
	if m.self != nil {
		r.Parent, r.Depth, r.Tools = m.self.Number, m.self.Depth+1, within(r.Tools, m.self.Tools)
		r.Denied = slices.Concat(r.Denied, m.self.Denied)
	}
	if err := m.chooseModel(r, agent.Model, t.Model); err != nil {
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

// chooseModel takes the first of the patterns that says something, or else the parent's model. Claude Code's names
// of models are only wishes: a file that has one is shared with people who use other providers.
func (m *member) chooseModel(r *run, patterns ...string) (err error) {
	wished, own := "", m.host.Info().Model.String()
	for _, pattern := range append(patterns, own) {
		word := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(pattern)), "[1m]")
		if word == "opusplan" {
			word = "opus"
		}
		isWish := slices.Contains([]string{"sonnet", "opus", "haiku", "fable"}, word) || strings.HasPrefix(word, "claude-")
		switch {
		case word == "":
			continue
		case word == "inherit", word == "default":
			pattern = own
		case isWish:
			pattern = word
		}
		r.Pattern = pattern
		r.Model, err = m.host.FindModel(pattern)
		if err == nil || !isWish {
			break
		}
		wished = cmp.Or(wished, word)
	}
	if wished != "" {
		r.notes = append(r.notes, fmt.Sprintf("It runs on %s, since there are no credentials for %s.", r.Model, wished))
	}
	return err
}

func lowest(a, b *int) *int {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
