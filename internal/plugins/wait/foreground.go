package wait

import (
	"context"
	"fmt"
	"sync"
	"time"

	"archimedes/internal/sys/shell"
	"archimedes/tool"
)

// takeCommand runs a call's command in such a way that it can become a job.
func (a *agent) takeCommand(_ context.Context, call tool.Call, run shell.Runner) (shell.Runner, error) {
	return func(ctx context.Context, command shell.Command) (shell.Result, error) {
		watchers := &watchers{watch: command.Watch}
		command.Watch = watchers.next
		j, err := a.launch(ctx, command, run)
		if err != nil {
			return shell.Result{}, err
		}
		var asked <-chan struct{}
		if a.name == "" {
			var withdraw func()
			asked, withdraw = a.registry.offer(call.ID)
			defer withdraw()
		}
		why := "The user has moved the command to the background"
		select {
		case ended := <-j.outcome:
			return ended.ran, ended.err
		case <-ctx.Done():
			j.stop(ctx.Err())
			ended := <-j.outcome
			return ended.ran, ended.err
		case <-asked:
		case <-a.overdue(command):
			why = fmt.Sprintf("The command is still running after %d s, and goes on", backgroundAfter.Get(a.host))
		}
		watchers.detach()
		return a.detach(j, why), nil
	}, nil
}

// overdue is nil for a command that is waited for however long it takes, as by an agent that has no tool for jobs.
func (a *agent) overdue(command shell.Command) <-chan time.Time {
	seconds := backgroundAfter.Get(a.host)
	if seconds == 0 || command.Timeout > 0 || !a.host.Offers(waitTool) {
		return nil
	}
	return time.After(time.Duration(seconds) * time.Second)
}

func (a *agent) detach(j *job, why string) shell.Result {
	a.mu.Lock()
	defer a.mu.Unlock()
	soFar := j.read()
	a.adopt(j)
	advice := "You are told when it ends. If you need its result, call wait; do not start it again."
	if a.name != "" || !a.host.Info().Attended {
		advice = "If you need its result, call wait: the job is stopped when you finish. Do not start it again."
	}
	return shell.Result{Output: soFar, Detached: fmt.Sprintf("%s as job %d. %s", why, j.id, advice)}
}

// watchers tells those who watch a command, one for each of its steps, that it has become a job.
type watchers struct {
	watch func(context.Context) shell.Watcher

	mu       sync.Mutex
	latest   shell.Watcher
	detached bool
}

func (w *watchers) next(ctx context.Context) shell.Watcher {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = w.watch(ctx)
	if w.detached && w.latest != nil {
		w.latest.Detach()
	}
	return w.latest
}

func (w *watchers) detach() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.detached = true
	if w.latest != nil {
		w.latest.Detach()
	}
}
