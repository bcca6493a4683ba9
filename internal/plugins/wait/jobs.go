package wait

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	maxRunning = 32
	// maxEnded is how many ended jobs can still be listed and read.
	maxEnded = 32
)

var (
	errByModel  = errors.New("was stopped")
	errByPerson = errors.New("was stopped by the user")
)

type bashArguments struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout"`
	Background bool    `json:"background"`
}

func (a *agent) backgroundVariant() tool.Variant {
	return tool.Variant{
		Tool: "bash", Parameter: "background", Aliases: []string{"run_in_background", "is_background"},
		Description: "Only for a server or a long job that should run on while you work. " +
			"Returns a job's id, and you are told when it ends",
		Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
			var args bashArguments
			if err := jsonx.Unmarshal(call.Args, &args); err != nil {
				return tool.Result{}, err
			}
			j, err := a.start(args)
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Text(fmt.Sprintf("Job %d is running in the background.", j.id)), nil
		},
	}
}

func (a *agent) start(args bashArguments) (*job, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ended := slices.DeleteFunc(slices.Clone(a.jobs), (*job).running)
	if len(a.jobs)-len(ended) >= maxRunning {
		return nil, fmt.Errorf("%d jobs are running, which is the limit: stop one, or wait", maxRunning)
	}
	if len(ended) >= maxEnded {
		a.jobs = slices.DeleteFunc(a.jobs, func(j *job) bool { return j == ended[0] })
	}
	ctx, stop := context.WithCancelCause(context.Background())
	number := a.registry.next(kindJob)
	j := &job{id: number, key: rand.Text(), command: args.Command, stop: stop, over: make(chan struct{})}
	shown := Entry{Kind: kindJob, ID: j.id, Agent: a.name, Text: j.command, Since: time.Now().UnixMilli()}
	remove := a.registry.add(shown, func() { stop(errByPerson) })

	command := a.host.Shell(args.Command)
	command.Timeout, command.OnOutput = time.Duration(args.Timeout*float64(time.Second)), j.write
	command.Background = true
	started := a.host.GoOn(func(session context.Context) {
		defer context.AfterFunc(session, func() { stop(errByModel) })()
		ran, err := shell.Run(ctx, command)
		remove()
		a.ended(j, ending(ctx, ran, err), !errors.Is(context.Cause(ctx), errByModel))
	})
	if !started {
		remove()
		return nil, errors.New("the session is ending")
	}
	a.jobs = append(a.jobs, j)
	a.store(j.key, j.name())
	return j, nil
}

func ending(ctx context.Context, ran shell.Result, err error) string {
	how := fmt.Sprintf("exited with code %d", ran.ExitCode)
	switch {
	case err != nil:
		how = "could not start: " + err.Error()
	case ran.TimedOut:
		how = "timed out and was killed"
	case ran.Cancelled:
		how = context.Cause(ctx).Error()
	}
	if ran.FullOutputPath != "" {
		how += "; its output is saved in " + ran.FullOutputPath
	}
	return how
}

// ended tells the model once: by the waits that the end ends, or else by a message, which wakes an idle agent.
func (a *agent) ended(j *job, how string, announce bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	j.end(how)
	if !a.expects(j) {
		if announce {
			text := j.status() + " It is from a branch that you left, so the agent is not told."
			a.latest.Notify(protocol.SeverityInfo, text)
		}
		for w := range a.waits {
			if w.job == j {
				w.end(j.report())
			}
		}
		return
	}
	a.store(j.key, "")
	if !announce {
		return
	}
	report, heard := j.report(), false
	for w := range a.waits {
		if w.job == nil || w.job == j {
			w.end(report)
			heard = true
		}
	}
	if heard {
		return
	}
	if err := a.latest.Send(endMessage(report), protocol.AsSteer); err != nil {
		a.latest.Notify(protocol.SeverityInfo, report)
	}
}

// find needs the agent's mu.
func (a *agent) find(id int) (*job, error) {
	if at := slices.IndexFunc(a.jobs, func(j *job) bool { return j.id == id }); at >= 0 {
		return a.jobs[at], nil
	}
	return nil, fmt.Errorf("you have no job %d. Jobs end when the session is left", id)
}

type jobArguments struct {
	Action string `json:"action" enum:"list,read,stop"`
	ID     int    `json:"id,omitzero" alias:"job,job_id"`
}

func (a *agent) jobTool() tool.Tool {
	return tool.Define(tool.Tool{Effect: tool.Reads, Tool: llm.Tool{
		Name: "job", Description: "List your background jobs, read one's new output, or stop one.",
	}}, func(ctx context.Context, _ tool.Call, args jobArguments) (tool.Result, error) {
		a.mu.Lock()
		jobs := slices.Clone(a.jobs)
		j, err := a.find(args.ID)
		a.mu.Unlock()
		switch {
		case args.Action == "list":
			return tool.Text(listing(jobs)), nil
		case err != nil:
			return tool.Result{}, err
		case args.Action == "stop":
			j.stop(errByModel)
			select {
			case <-j.over:
			case <-ctx.Done():
			}
		}
		return tool.Text(j.report()), nil
	})
}

func listing(jobs []*job) string {
	if len(jobs) == 0 {
		return "You have no jobs."
	}
	lines := make([]string, len(jobs))
	for i, j := range jobs {
		lines[i] = j.status()
	}
	return strings.Join(lines, "\n")
}
