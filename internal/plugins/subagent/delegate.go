package subagent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/llm"
	"archimedes/tool"
)

const (
	delegateName = "subagent"
	maxTasks     = 1000
)

type task struct {
	Task      string `json:"task" alias:"prompt"`
	Agent     string `json:"agent,omitzero" alias:"subagent_type"`
	Model     string `json:"model,omitzero"`
	WorkDir   string `json:"cwd,omitzero"`
	Isolation string `json:"isolation,omitzero" enum:"worktree"`
}

// delegation's own agent, model, cwd and isolation are also the defaults of its tasks.
type delegation struct {
	Task      string `json:"task,omitzero" alias:"prompt" jsonschema:"All that it needs to know: it sees none of this conversation"`
	Agent     string `json:"agent,omitzero" alias:"subagent_type"`
	Model     string `json:"model,omitzero"`
	WorkDir   string `json:"cwd,omitzero"`
	Isolation string `json:"isolation,omitzero" enum:"worktree" jsonschema:"Work in a git worktree and hand back a branch"`
	Tasks     []task `json:"tasks,omitzero" jsonschema:"Several, in parallel"`
	Async     bool   `json:"async,omitzero" jsonschema:"Return at once"`
	Notify    bool   `json:"notifyOnComplete,omitzero" jsonschema:"With async: be sent the results"`
	MaxDepth  *int   `json:"maxDelegationDepth" jsonschema:"Lower the depth to which they may delegate; 0 forbids it"`
}

func (d delegation) tasks() []task {
	if len(d.Tasks) == 0 {
		return []task{{Task: d.Task}}
	}
	return d.Tasks
}

func (d delegation) Validate() error {
	for _, t := range d.tasks() {
		if strings.TrimSpace(t.Task) == "" {
			return errors.New("a task is empty: give task, or tasks with a task in each")
		}
	}
	if len(d.Tasks) > maxTasks {
		return fmt.Errorf("one call takes %d tasks at most", maxTasks)
	}
	return nil
}

func (m *member) delegateTool() tool.Tool {
	lines := []string{"Give tasks to other agents, each with a fresh context, and get their answers. Agents:"}
	m.mu.Lock()
	for _, agent := range m.agents {
		if !agent.Hidden {
			lines = append(lines, "- "+agent.Name+": "+clip(strings.Join(strings.Fields(agent.Description), " "), 400))
		}
	}
	m.mu.Unlock()
	return tool.Define(tool.Tool{
		Tool: llm.Tool{Name: delegateName, Description: strings.Join(lines, "\n")}, Effect: tool.Delegates,
		Usable: m.mayDelegate, Unusable: "you are past the cap on the depth of delegation. Do the work yourself",
	}, m.delegate)
}

func (m *member) delegate(ctx context.Context, call tool.Call, args delegation) (tool.Result, error) {
	runs, err := m.plan(ctx, args)
	if err == nil {
		err = m.afford(ctx, len(runs))
	}
	if err != nil {
		return tool.Result{}, err
	}
	stints, err := m.start(runs, args)
	if err != nil {
		return tool.Result{}, err
	}
	if args.Async {
		return m.started(runs, args), nil
	}
	m.await(ctx, stints, func() { call.Progress(m.result(runs, (*run).brief, "")) })

	m.mu.Lock()
	text, completed := outcomes(runs), false
	for _, r := range runs {
		completed = completed || r.Phase == status.Completed
	}
	m.mu.Unlock()
	result := m.result(runs, func(r *run) status.Run { return r.Run }, text)
	result.IsError = !completed
	return result, nil
}

func (m *member) start(runs []*run, args delegation) (stints []*stint, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.useDepth(); err != nil {
		return nil, err
	}
	var notice *batch
	if args.Async && args.Notify {
		notice = m.newBatch()
	}
	for _, r := range runs {
		m.add(r)
		if m.launch(r, r.Task, notice) != nil {
			m.runs = m.runs[:len(m.runs)-1]
			return nil, errOwnerIsGone // which stops those that did start
		}
		stints = append(stints, r.stint)
	}
	return stints, nil
}

// await shows progress until all have ended. If ctx ends first, they are stopped.
func (m *member) await(ctx context.Context, stints []*stint, show func()) {
	defer context.AfterFunc(ctx, func() {
		for _, s := range stints {
			s.stop(errAborted)
		}
	})()
	ticks, shown := time.NewTicker(2*pauseFor(len(stints))), 0
	defer ticks.Stop()
	for left := stints; len(left) > 0; {
		select {
		case <-left[0].ended:
			left = left[1:]
		case <-ticks.C:
			m.mu.Lock()
			edition := m.edition
			m.mu.Unlock()
			if edition != shown {
				shown = edition
				show()
			}
		}
	}
}

func (m *member) result(runs []*run, shown func(*run) status.Run, text string) tool.Result {
	result := tool.Text(text)
	result.Details = status.CallDetails.Encode(m.details(runs, shown))
	return result
}

func (m *member) details(runs []*run, shown func(*run) status.Run) status.Details {
	m.mu.Lock()
	defer m.mu.Unlock()
	details := status.Details{Mode: "parallel"}
	if len(runs) == 1 {
		details.Mode = "single"
	}
	for _, r := range runs {
		details.Results = append(details.Results, shown(r))
	}
	return details
}

func (m *member) started(runs []*run, args delegation) tool.Result {
	details := m.details(runs, (*run).brief)
	details.Async = true
	var lines []string
	for _, r := range details.Results {
		lines = append(lines, fmt.Sprintf("Started %s, run %s.", r.Name(), r.ID))
	}
	result := tool.Text(strings.Join(append(lines, m.howToHear(args.Notify)), "\n"))
	result.Details = status.CallDetails.Encode(details)
	return result
}

// howToHear tells an agent how it gets the results of runs that it does not wait for.
func (m *member) howToHear(notified bool) string {
	const fetch = "Get each result with " + controlName
	switch {
	case m.self == nil && !m.host.Info().Attended, m.self != nil && !notified:
		return fetch + " before you finish: what is still running then is stopped."
	case notified:
		return "You will be sent the results. Do not poll."
	}
	return fetch + "."
}
