// Package wait lets an agent wait in a way that the person can interrupt, and run commands in the background.
package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	id         = "wait"
	waitTool   = "wait"
	maxSeconds = 600
)

var (
	published = plugin.State[State]{Plugin: id}
	// endAction interrupts a wait or stops a job. It takes an Entry with only its Kind and ID.
	endAction = plugin.Action[Entry, plugin.None]{Plugin: id, Name: "end"}
	// backgroundAction makes a job of the command that the root agent is waiting for.
	backgroundAction = plugin.Action[plugin.None, plugin.None]{Plugin: id, Name: "background"}

	backgroundAfter = plugin.Setting[int]{
		Key: "backgroundAfterSeconds", Default: 120, Max: 86_400,
		Help: "Seconds after which a command without a timeout becomes a job; 0 is never",
	}
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          id,
		Key:         "wait",
		Description: "Waits that you can interrupt, and background jobs",
		Settings:    plugin.Fields(backgroundAfter),
		Declares:    []plugin.Declaration{published, endAction, backgroundAction, outputAction, peekAction, peeked},
		Capabilities: plugin.Capabilities{Busy: func(state jsonx.Value) bool {
			return countJobs(published.Read(state).Entries) > 0
		}},
		Setup: setup,
		View:  startView,
	}
}

// agent is the plugin in one agent.
type agent struct {
	host     plugin.Host
	name     string
	registry *registry
	*work
}

// work is an agent's waits and jobs. The root's outlives a reload.
type work struct {
	mu sync.Mutex
	// latest is the host since the last reload, and session its id.
	latest  plugin.Host
	session string
	waits   map[*waiting]bool
	jobs    []*job
	// steered says that a message of the person's is queued behind the calls in progress.
	steered bool
}

// waiting is a call of the wait tool. The agent's mu guards it.
type waiting struct {
	// job is nil if the end of any job ends the wait.
	job *job
	// news is what has ended it early, in words for the model. over is closed with the first.
	news []string
	over chan struct{}
}

func (w *waiting) end(why string) {
	if len(w.news) == 0 {
		close(w.over)
	}
	if !slices.Contains(w.news, why) {
		w.news = append(w.news, why)
	}
}

func setup(ctx context.Context, host plugin.Host) error {
	shared := plugin.Shared[registry](host.Bus())
	a := &agent{host: host, name: host.Info().Agent, registry: shared, work: new(work)}
	if a.name == "" {
		a.work = plugin.Shared[work](host.Bus())
		a.registry.serve(host)
		plugin.Append(plugin.BeforeRun, host, a.catchUp)
	}
	a.enter(host)
	host.AddTool(tool.Define(tool.Tool{Effect: tool.Reads, Tool: llm.Tool{
		Name:        waitTool,
		Description: "Pause in place of sleep, up to 600 s or until a job ends.",
	}}, a.wait))
	host.AddTool(a.jobTool())
	host.AddVariant(a.backgroundVariant())
	plugin.BeforeCall.On(host, a.guard)
	plugin.Append(plugin.Brief, host, a.brief)
	plugin.RunCommand.Amend(host, a.takeCommand)
	plugin.Mail.Listen(ctx, host.Bus(), func(name string) {
		if name == a.name {
			a.endWaits()
		}
	})
	plugin.On(host, func(queues *protocol.QueueUpdate) { a.steer(len(queues.Steering) > 0) })
	return nil
}

func (w *work) enter(host plugin.Host) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if session := host.Info().SessionID; session != w.session {
		w.session, w.jobs = session, nil
	}
	w.latest, w.waits, w.steered = host, map[*waiting]bool{}, false
}

type waitArguments struct {
	Seconds     float64 `json:"seconds" alias:"duration,timeout"`
	Description string  `json:"description,omitzero" alias:"reason"`
	Job         int     `json:"job,omitzero" alias:"id,job_id"`
}

func (w waitArguments) Validate() error {
	if w.Seconds < 0 || w.Seconds > maxSeconds {
		return fmt.Errorf("seconds must be from 0 to %d, not %g", maxSeconds, w.Seconds)
	}
	return nil
}

const (
	steeredNote     = "The wait ended early, because a message has come."
	interruptedNote = "The user interrupted the wait. Check now on what you were waiting for and go on, " +
		"or say why you must wait again."
)

func (a *agent) wait(ctx context.Context, call tool.Call, args waitArguments) (tool.Result, error) {
	w, err := a.begin(args.Job)
	if err != nil {
		return tool.Result{}, err
	}
	span, subject := time.Duration(args.Seconds*float64(time.Second)), args.Description
	if subject == "" && w.job != nil {
		subject = fmt.Sprintf("job %d", w.job.id)
	} else if subject == "" {
		subject = span.String()
	}
	until := time.Now().Add(span).UnixMilli()
	shown := Entry{Kind: kindWait, ID: a.registry.next(kindWait), Agent: a.name, Text: subject, Until: until}
	defer a.registry.add(shown, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		w.end(interruptedNote)
	})()
	if args.Description != "" {
		subject = `"` + subject + `"`
	}
	call.Progress(tool.Text("Waiting for " + subject))

	select {
	case <-w.over:
	case <-time.After(span):
	case <-ctx.Done():
	}
	if why := a.finish(w); why != "" {
		return tool.Text(why), nil
	}
	if ctx.Err() != nil {
		return tool.Result{}, errors.New("the wait was aborted")
	}
	if w.job != nil {
		return tool.Text(fmt.Sprintf("Waited %s. %s", span, w.job.report())), nil
	}
	return tool.Text(fmt.Sprintf("Waited %s.", span)), nil
}

func (a *agent) begin(jobID int) (w *waiting, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w = &waiting{over: make(chan struct{})}
	if jobID != 0 {
		w.job, err = a.find(jobID)
		if err != nil {
			return nil, err
		}
	}
	if w.job != nil && !w.job.running() {
		w.end(w.job.report())
	} else if a.steered {
		w.end(steeredNote)
	}
	a.waits[w] = true
	return w, nil
}

// finish returns why the wait ended early, if it did. A job that ends after this is announced by a message.
func (a *agent) finish(w *waiting) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.waits, w)
	return strings.Join(w.news, "\n\n")
}

func (a *agent) steer(queued bool) {
	a.mu.Lock()
	a.steered = queued
	a.mu.Unlock()
	if queued {
		a.endWaits()
	}
}

func (a *agent) endWaits() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for w := range a.waits {
		w.end(steeredNote)
	}
}
