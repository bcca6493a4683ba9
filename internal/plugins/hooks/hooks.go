// Package hooks runs the commands that users list under "hooks" in settings.json, in the format of Claude Code.
package hooks

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const id = "hooks"

var listAction = plugin.Action[plugin.None, Listing]{Plugin: id, Name: "list"}

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          id,
		Key:         id,
		Description: "Runs your own commands before and after what the agent does",
		Declares:    []plugin.Declaration{listAction},
		Setup:       setup,
	}
}

// tree is what a root agent and its descendants share, across reloads.
type tree struct {
	// runner is that of the root's current load. Its hooks bind each subagent, wherever that works.
	runner  atomic.Pointer[runner]
	results results
	opening opening
}

func setup(ctx context.Context, host plugin.Host) error {
	shared, info := plugin.Shared[tree](host.Bus()), host.Info()
	opening := new(opening)
	if info.Depth == 0 {
		shared.runner.Store(setUpRoot(ctx, host, &shared.results))
		opening = &shared.opening
		opening.loads.Add(1)
	}
	r := shared.runner.Load()
	if r == nil || len(r.hooks) == 0 {
		return nil
	}
	a := &agent{host: host, name: info.Agent, runner: r, opening: opening, attended: info.Attended}
	a.hookSession(ctx)
	a.hookRuns()
	a.hookCalls(ctx)
	return nil
}

func setUpRoot(ctx context.Context, root plugin.Host, results *results) *runner {
	all, problems := readHooks(root.Layers())
	for _, problem := range problems {
		root.Notify(protocol.SeverityWarning, problem)
	}
	list := func() Listing { return newListing(root, all, problems, results) }
	listAction.Serve(root, func(context.Context, plugin.None) (Listing, error) { return list(), nil })
	root.AddCommand(plugin.Command{
		Name: "hooks", Description: "List your hooks, with their last results",
		Run: func(context.Context, string) error {
			root.Notify(protocol.SeverityInfo, list().text())
			return nil
		},
	})
	r := &runner{root: root, hooks: all, results: results, status: status{display: root}}
	if len(all) > 0 {
		plugin.TrustedScripts.Serve(ctx, root.Bus(), func(context.Context, plugin.None) ([]string, bool) {
			return r.scripts(), true
		})
	}
	return r
}

// agent is the plugin in one agent.
type agent struct {
	host plugin.Host
	// name is "" at the root.
	name    string
	runner  *runner
	opening *opening
	// attended is from the start, since the person has left by the time that the session ends.
	attended bool
	// pending has a *pendingCall, by its id, from PreToolUse to the call's end.
	pending sync.Map

	mu  sync.Mutex
	run runState
}

// runState lasts for one run.
type runState struct {
	// prolonged counts the times that a Stop hook has kept it going.
	prolonged int
	// halted says that a hook has ended it.
	halted bool
}

func (a *agent) has(events ...event) bool {
	return slices.ContainsFunc(a.runner.hooks, func(h *hook) bool { return slices.Contains(events, h.event) })
}

// message is for the model. The person sees it too if it is shown.
func message(text string, shown bool) *llm.Message {
	return &llm.Message{
		Role: llm.RoleCustom, CustomType: "hook", Display: shown, Content: llm.Content{llm.Text(text)},
		Timestamp: llm.Now(),
	}
}

func hidden(texts []string) (messages []*llm.Message) {
	for _, text := range texts {
		messages = append(messages, message(text, false))
	}
	return messages
}
