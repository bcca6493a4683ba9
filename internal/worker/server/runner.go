package server

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/agent/tools"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/worker/wire"
	"archimedes/llm"
	"archimedes/tool"
)

// runner runs a task's commands and tools as they would run beside the agent.
type runner struct {
	env       environ.Env
	dir       string
	guard     Guard
	files     *tools.Files
	leftovers shell.Leftovers
	// reserve comes before the model may change anything.
	reserve func() error

	mu            sync.Mutex
	conversations map[int]*conversation
}

// conversation is what the tools know of one agent.
type conversation struct {
	tools  []tool.Tool
	seen   atomic.Pointer[[]*llm.Message]
	images atomic.Pointer[llm.ImageSize]
}

func newRunner(env environ.Env, dir string, guard Guard, reserve func() error) *runner {
	return &runner{
		env: env, dir: dir, guard: guard, files: tools.NewFiles(), leftovers: shell.Leftovers{SparesNone: true},
		reserve: reserve, conversations: map[int]*conversation{},
	}
}

func (r *runner) run(ctx context.Context, order wire.Command, send func(wire.Output) error) error {
	command := shell.Command{
		Script: order.Script, Timeout: time.Duration(order.Timeout), Dir: r.dir, Env: r.env, Leftovers: &r.leftovers,
	}
	if order.Chunks {
		command.OnOutput = func(chunk string) { _ = send(wire.Output{Chunk: chunk}) } // the end of the line ends ctx
	}
	if order.Progress {
		command.OnProgress = func(soFar shell.Result) { _ = send(wire.Output{Progress: &soFar}) }
	}
	policy, withheld, err := r.guard(order.Terms, order.Script)
	if err != nil {
		return err
	}
	command.Withhold = func(context.Context, string) ([]string, error) { return withheld, nil }
	if order.Confined {
		command.Confine = func(context.Context, string) (*sandbox.Policy, error) {
			made := policy()
			made.Outside = order.Outside
			return made, nil
		}
	}
	if !order.IsSetup {
		if err := r.reserve(); err != nil {
			return err
		}
	}
	ran, err := shell.Run(ctx, command)
	if err != nil {
		return err
	}
	return send(wire.Output{Result: &ran})
}

func (r *runner) use(ctx context.Context, call wire.ToolCall) (wire.ToolResult, error) {
	c := r.conversation(call.Conversation)
	at := slices.IndexFunc(c.tools, func(t tool.Tool) bool { return t.Name == call.Name && !t.Watched })
	if at < 0 {
		return wire.ToolResult{}, fmt.Errorf("there is no tool %q", call.Name)
	}
	t := c.tools[at]
	c.images.Store(&call.Images)
	if t.Effect == tool.Mutates {
		if err := r.reserve(); err != nil {
			return wire.ToolResult{}, err
		}
		before := *c.seen.Load()
		c.seen.Store(new(slices.Concat(before[:min(call.Keep, len(before))], call.Seen)))
	}
	result, err := runTool(ctx, t, call)
	if err != nil {
		result = tool.Failure(err)
	}
	return wire.ToolResult{Content: result.Content, Details: result.Details, Failed: result.IsError}, nil
}

func runTool(ctx context.Context, t tool.Tool, asked wire.ToolCall) (tool.Result, error) {
	call := tool.Call{Name: t.Name, Args: asked.Args}
	t.Annotate(&call)
	// The gate cannot follow a link on this machine, so it has to be shown where one leads.
	for _, path := range slices.Concat(call.Writes, call.Reads) {
		if target := safefile.RealPath(path); !slices.Contains(asked.Judged, target) {
			return tool.Result{}, fmt.Errorf("that path leads to %s: call %s again with that one", target, t.Name)
		}
	}
	if asked.Preview && call.Preview != nil {
		diff, err := call.Preview(ctx)
		return tool.Text(diff), err
	}
	return t.Run(ctx, call)
}

func (r *runner) conversation(id int) *conversation {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.conversations[id]; c != nil {
		return c
	}
	c := new(conversation)
	c.seen.Store(new([]*llm.Message))
	c.tools = tools.Builtin(tools.Workspace{
		Dir: r.dir, Files: r.files, BackupDir: r.env.Get("TMPDIR"),
		Env:        func() environ.Env { return r.env },
		Context:    func() []*llm.Message { return *c.seen.Load() },
		ImageLimit: func() llm.ImageSize { return *c.images.Load() },
	})
	r.conversations[id] = c
	return c
}
