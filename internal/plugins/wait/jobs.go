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
		Description: "Only for a server or a long job. You are told when it ends",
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
	if len(a.jobs)-len(a.endedJobs()) >= maxRunning {
		return nil, fmt.Errorf("%d jobs are running, which is the limit: stop one, or wait", maxRunning)
	}
	command := a.host.Shell(args.Command)
	command.Timeout = time.Duration(args.Timeout * float64(time.Second))
	command.Background = true
	j, err := a.launch(context.Background(), command, shell.Run)
	if err == nil {
		a.adopt(j)
	}
	return j, err
}

// launch starts a command that may outlive its call. Its caller either takes its outcome, or adopts it.
func (a *agent) launch(parent context.Context, command shell.Command, run shell.Runner) (*job, error) {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(parent))
	j := &job{
		key: rand.Text(), command: command.Script, since: time.Now(), stop: stop, over: make(chan struct{}),
		outcome: make(chan outcome), adopted: make(chan func(), 1),
	}
	command.OnOutput = j.write
	started := a.host.GoOn(func(session context.Context) {
		defer context.AfterFunc(session, func() { stop(errByModel) })()
		ended := outcome{err: errors.New("internal error")} // which stands after a panic
		defer func() {
			select {
			case j.outcome <- ended:
			case unlist := <-j.adopted:
				unlist()
				a.ended(j, ending(ctx, ended.ran, ended.err), !errors.Is(context.Cause(ctx), errByModel))
			}
		}()
		ended.ran, ended.err = run(ctx, command)
	})
	if !started {
		return nil, errors.New("the session is ending")
	}
	return j, nil
}

// adopt makes a command that was launched one of the agent's jobs. It needs mu.
func (a *agent) adopt(j *job) {
	if ended := a.endedJobs(); len(ended) >= maxEnded {
		a.jobs = slices.DeleteFunc(a.jobs, func(j *job) bool { return j == ended[0] })
	}
	j.id = a.registry.next(kindJob)
	a.jobs = append(a.jobs, j)
	a.store(j.key, j.name())
	shown := Entry{Kind: kindJob, ID: j.id, Agent: a.name, Text: j.command, Since: j.since.UnixMilli(), job: j}
	j.adopted <- a.registry.add(shown, func() { j.stop(errByPerson) })
}

// endedJobs needs mu.
func (a *agent) endedJobs() []*job { return slices.DeleteFunc(slices.Clone(a.jobs), (*job).running) }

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
			text := j.status() + " It is from a version that you left, so the agent is not told."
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
		Name: "job", Description: "List background jobs, read one's new output, or stop one.",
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
