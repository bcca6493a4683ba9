package subagent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/llm"
	"archimedes/protocol"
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
	Worker    string `json:"worker,omitzero"`
}

// delegation's own agent, model, cwd, isolation and worker are also the defaults of its tasks.
type delegation struct {
	Task      string `json:"task,omitzero" alias:"prompt" jsonschema:"It sees nothing else of this conversation"`
	Agent     string `json:"agent,omitzero" alias:"subagent_type"`
	Model     string `json:"model,omitzero"`
	WorkDir   string `json:"cwd,omitzero"`
	Isolation string `json:"isolation,omitzero" enum:"worktree" jsonschema:"Hands back a git branch"`
	Worker    string `json:"worker,omitzero"`
	Tasks     []task `json:"tasks,omitzero" jsonschema:"In parallel"`
	Async     bool   `json:"async,omitzero" jsonschema:"Return at once"`
	Notify    bool   `json:"notifyOnComplete,omitzero" jsonschema:"Be sent async results"`
	MaxDepth  *int   `json:"maxDelegationDepth" jsonschema:"0 forbids them to delegate"`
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

// delegator is the tool that starts runs.
type delegator struct{ *caller }

func (d delegator) tool() tool.Tool {
	lines := []string{"Give tasks to other agents, and get their answers. Agents:"}
	for _, agent := range d.fleet.catalog.all() {
		if !agent.Hidden {
			lines = append(lines, "- "+agent.Name+": "+clip(strings.Join(strings.Fields(agent.Description), " "), 400))
		}
	}
	if len(d.fleet.sites) > 0 {
		lines = append(lines, workerAdvice)
	}
	defined := tool.Define(tool.Tool{
		Tool: llm.Tool{Name: delegateName, Description: strings.Join(lines, "\n")}, Effect: tool.Delegates,
		Usable: depthLimit(d).mayDelegate, Unusable: errTooDeep.Error(),
	}, d.delegate)
	defined.Parameters = d.fleet.sites.declareIn(defined.Parameters)
	return defined
}

func (d delegator) delegate(ctx context.Context, call tool.Call, args delegation) (tool.Result, error) {
	runs, err := planner(d).plan(ctx, args)
	if err == nil {
		err = d.fleet.budget.afford(ctx, len(runs))
	}
	if err != nil {
		return tool.Result{}, err
	}
	drivers, err := d.start(runs, args)
	if err != nil {
		return tool.Result{}, err
	}
	if args.Async {
		return d.started(runs, args), nil
	}
	d.await(ctx, drivers, func() { call.Progress(resultOf("", d.details(runs, (*run).shortened))) })

	var text string
	d.fleet.runs.locked(func() { text = outcomes(runs) })
	details := d.details(runs, func(r *run) status.Run { return r.Run })
	result := resultOf(text, details)
	completed := func(r status.Run) bool { return r.Phase == status.Completed }
	result.IsError = !slices.ContainsFunc(details.Results, completed)
	return result, nil
}

func (d delegator) start(planned []*run, args delegation) (drivers []*driver, err error) {
	runs := d.fleet.runs
	runs.mu.Lock()
	defer runs.mu.Unlock()
	if err := depthLimit(d).use(); err != nil {
		return nil, err
	}
	var notice *batch
	if args.Async && args.Notify {
		notice = d.notifier.newBatch()
	}
	for _, r := range planned {
		runs.number(r)
		runs.add(r)
		first := &protocol.Prompt{Message: r.Task, StreamingBehavior: protocol.AsFollowUp}
		if err := d.fleet.launch(d.caller, r, first, notice); err != nil {
			runs.all = runs.all[:len(runs.all)-1]
			return nil, err // the owner's end stops those that did start
		}
		drivers = append(drivers, r.driver)
	}
	return drivers, nil
}

// await shows progress until all have ended. If ctx ends first, they are stopped.
func (d delegator) await(ctx context.Context, drivers []*driver, show func()) {
	defer context.AfterFunc(ctx, func() {
		for _, each := range drivers {
			each.stop(errAborted)
		}
	})()
	ticks := time.NewTicker(2 * pauseFor(len(drivers)))
	defer ticks.Stop()
	var version, shown int
	for left := drivers; len(left) > 0; {
		select {
		case <-left[0].ended:
			left = left[1:]
		case <-ticks.C:
			d.fleet.runs.locked(func() { version = d.fleet.runs.version })
			if version != shown {
				shown = version
				show()
			}
		}
	}
}

func (d delegator) details(runs []*run, shown func(*run) status.Run) status.Details {
	d.fleet.runs.mu.Lock()
	defer d.fleet.runs.mu.Unlock()
	details := status.Details{Mode: "parallel"}
	if len(runs) == 1 {
		details.Mode = "single"
	}
	for _, r := range runs {
		details.Results = append(details.Results, shown(r))
	}
	return details
}

func (d delegator) started(runs []*run, args delegation) tool.Result {
	details := d.details(runs, (*run).shortened)
	details.Async = true
	var lines []string
	for _, r := range details.Results {
		lines = append(lines, fmt.Sprintf("Started %s, run %s.", r.Name(), r.ID))
	}
	return resultOf(strings.Join(append(lines, d.howToHear(args.Notify)), "\n"), details)
}

func resultOf(text string, details status.Details) tool.Result {
	result := tool.Text(text)
	result.Details = status.CallDetails.Encode(details)
	return result
}
