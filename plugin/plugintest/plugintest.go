// Package plugintest runs a plugin in a real agent, in a throwaway home. Only the model is scripted.
package plugintest

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"testing"

	"archimedes"
	"archimedes/client"
	"archimedes/internal/store/config"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// Agent has one plugin, and a person who answers its questions. Its methods are for the test's goroutine, and fail
// the test if the agent or the plugin reports an error.
type Agent struct {
	*archimedes.Agent
	Home *Home
	t    testing.TB

	mu       sync.Mutex
	status   client.Status
	results  []tool.Result
	notices  []string
	failures []error
	answers  [][]protocol.Answer
}

// Start sets a plugin up with some of its settings, which may be nil. All is closed at the end of the test.
func Start(t testing.TB, p plugin.Plugin, settings map[string]any) *Agent {
	t.Helper()
	a := &Agent{t: t, Home: NewHome(map[string]any{config.PluginPrefix + cmp.Or(p.Key, p.ID): settings})}
	t.Cleanup(func() { a.check(a.Home.Close()) })
	runtime, err := archimedes.Open(archimedes.Options{
		Env: a.Home.Env, Plugins: []plugin.Plugin{p}, OnlyOwnPlugins: true,
	})
	a.check(err)
	t.Cleanup(func() { a.check(runtime.Close()) })

	a.mu.Lock() // no record is taken until Agent is set
	a.Agent, err = runtime.Start(archimedes.AgentOptions{WorkDir: a.Home.Project, Attended: true, OnRecord: a.take})
	a.mu.Unlock()
	a.check(err)
	a.check(a.Wait(t.Context()))
	return a
}

// Say sends a message or a slash command, and waits until the agent has settled.
func (a *Agent) Say(text string) {
	a.t.Helper()
	_, err := a.Prompt(a.t.Context(), &protocol.Prompt{Message: text})
	a.check(err)
}

// Call has the model call a tool, and returns the result that the model gets. A refusal is a result with IsError.
func (a *Agent) Call(name string, args any) tool.Result {
	a.t.Helper()
	a.Home.ReplyWithCall(name, args)
	a.Say("Call " + name + ".")
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.results[len(a.results)-1]
}

// WillAnswer answers the next form that has no answers yet. A form without any is dismissed.
func (a *Agent) WillAnswer(answers ...protocol.Answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.answers = append(a.answers, answers)
}

// Status has what the plugin shows now: its widget, its status text and its published state, each under its id.
func (a *Agent) Status() client.Status {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.status
}

// Notices are the messages of Host.Notify so far.
func (a *Agent) Notices() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.notices)
}

func (a *Agent) take(record protocol.Record) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.status.Apply(record)
	switch r := record.(type) {
	case *protocol.ToolEnd:
		result := r.Result
		result.IsError = r.IsError
		a.results = append(a.results, result)
	case *protocol.UIRequest:
		if r.Method == "notify" {
			a.notices = append(a.notices, *r.Message)
		}
	case *protocol.PluginError:
		a.failures = append(a.failures, errors.New(r.Event+": "+r.Error))
	case *protocol.Warning:
		a.failures = append(a.failures, errors.New(r.Message))
	case *protocol.FormOpened:
		answers := protocol.Answers{Cancelled: true}
		if len(a.answers) > 0 {
			answers, a.answers = protocol.Answers{Answers: a.answers[0]}, a.answers[1:]
		}
		a.Answer(r.ID, answers)
	}
}

func (a *Agent) check(err error) {
	a.t.Helper()
	a.mu.Lock()
	err = errors.Join(append(a.failures, err)...)
	a.failures = nil
	a.mu.Unlock()
	if err != nil {
		a.t.Fatal(err)
	}
}
