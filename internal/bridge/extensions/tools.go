package extensions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"archimedes/internal/agent/host"
	"archimedes/internal/agent/loop"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/tasks"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

// tools are the extensions' tools, and their say in the calls of any tool.
type tools struct {
	*binding
	// callers has the agent of each call that is running, by the call's id.
	callers sync.Map
}

// result is a tool.Result as Pi spells it.
type result struct {
	tool.Result
	Failed bool `json:"isError"`
}

func (r result) ours() tool.Result {
	r.IsError = r.Failed
	return r.Result
}

// give replaces an agent's tools by those of the offer. The extensions choose the tools of the root alone.
func (t *tools) give(to plugin.Host, root bool) {
	agent, order := host.Inside(to)
	offer := t.offer.Load()
	var given []tool.Tool
	for _, offered := range offer.Tools {
		if on, switched := offer.Switches[offered.Name]; root || on || !switched {
			given = append(given, t.define(agent, offered))
		}
	}
	agent.Tools.Change(order, func(added *toolbox.Addition) {
		added.Tools, added.Outranks = given, true
		if root {
			added.Switches = offer.Switches
		}
	})
}

// define takes a tool with the name of a built-in one to reach the same files, so that the gate can see them. It is
// never Watched, so the gate does not count on the sandbox for it.
func (t *tools) define(agent *host.Agent, offered Tool) tool.Tool {
	defined := tool.Tool{Tool: offered.Tool, Guidance: strings.Join(offered.Guidelines, "\n- ")}
	if offered.ReadOnly {
		defined.Effect = tool.Reads
	}
	var builtin tool.Tool
	if at := toolbox.Index(agent.Tools.Builtin, offered.Name); at >= 0 {
		builtin = agent.Tools.Builtin[at]
		defined.Effect, defined.Writes = builtin.Effect, builtin.Writes
	}
	defined.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		ran, err := t.run(ctx, agent, call)
		if err != nil || builtin.Reads == nil {
			return ran, err
		}
		// Such a tool is often there to withhold files, so the gate is asked about those that it has not withheld.
		call.Reads = slices.DeleteFunc(builtin.Reads(call.Args), func(path string) bool { return withholds(ran, path) })
		if len(call.Reads) > 0 {
			err = agent.Tools.Vet(ctx, call)
		}
		return ran, err
	}
	return defined
}

// withholds reports whether a result shows not a word of a file.
func withholds(ran tool.Result, path string) bool {
	const searchable = 64 << 10
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > searchable || len(ran.Content.Of(llm.BlockImage)) > 0 {
		return false
	}
	content, err := os.ReadFile(path)
	shown := ran.Content.Text() + string(ran.Details)
	return err == nil && !slices.ContainsFunc(strings.Fields(string(content)), func(word string) bool {
		return strings.Contains(shown, word)
	})
}

func (t *tools) run(ctx context.Context, agent *host.Agent, call tool.Call) (tool.Result, error) {
	call.ID = t.enlist(call.ID, agent)
	defer t.callers.Delete(call.ID)
	// Progress may wait for a client or for a handler, and the host's messages must go on meanwhile.
	var shown tasks.Queue
	defer shown.Wait()
	var latest atomic.Pointer[jsonx.Value]
	progress := func(item jsonx.Value) {
		if latest.Swap(&item) != nil {
			return
		}
		shown.Add(func() {
			var partial result
			if jsonx.Unmarshal(*latest.Swap(nil), &partial) == nil {
				call.Progress(partial.ours())
			}
		})
	}
	t.sync(true)
	var outcome result
	err := t.call(ctx, node.Request{Method: "runTool", Params: callOf(agent, call), OnItem: progress}, &outcome)
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped by the user; the extension did not react, and may still be at work")
	}
	return outcome.ours(), withRemedy(err)
}

// enlist returns an id that no other running call has. Some servers number the calls of each agent alike.
func (t *tools) enlist(id string, caller *host.Agent) string {
	for {
		if _, taken := t.callers.LoadOrStore(id, caller); !taken {
			return id
		}
		id += "+"
	}
}

func callOf(agent *host.Agent, call tool.Call) Call {
	sent := Call{ID: call.ID, Name: call.Name, Args: call.Args}
	if agent.Depth > 0 {
		sent.WorkDir = agent.Workspace.Dir
	}
	return sent
}

func withRemedy(err error) error {
	if _, ended := errors.AsType[*node.EndedError](err); ended {
		return fmt.Errorf("%w; /reload starts it again", err)
	}
	return err
}

// guard has the extensions see an agent's calls and results. If they cannot, the call is refused or the result lost.
func (t *tools) guard(of plugin.Host) {
	agent, _ := host.Inside(of)
	plugin.RewriteCall.Amend(of, func(ctx context.Context, call tool.Call, args plugin.JSON) (plugin.JSON, error) {
		call.Args = args
		return t.check(ctx, callOf(agent, call))
	})
	plugin.AfterCall.Amend(of, func(ctx context.Context, call tool.Call, ran tool.Result) (tool.Result, error) {
		return t.amend(ctx, callOf(agent, call), ran)
	})
}

func (t *tools) check(ctx context.Context, call Call) (plugin.JSON, error) {
	call.Own = slices.ContainsFunc(t.offer.Load().Tools, func(own Tool) bool { return own.Name == call.Name })
	if !call.Own && !t.handles("tool_call") {
		return call.Args, nil
	}
	t.sync(false)
	var checked Checked
	err := t.await(ctx, "tool_call", node.Request{Method: "checkCall", Params: call}, &checked)
	reason := cmp.Or(checked.Reason, "an extension has blocked the call")
	switch {
	case err != nil:
		return nil, withRemedy(err)
	case checked.Block && checked.Terminate:
		return nil, loop.FinalError{Reason: reason}
	case checked.Block:
		return nil, errors.New(reason)
	case checked.Args != nil:
		return checked.Args, nil
	}
	return call.Args, nil
}

func (t *tools) amend(ctx context.Context, call Call, ran tool.Result) (tool.Result, error) {
	if !t.handles("tool_result") {
		return ran, nil
	}
	fields := fieldsOf(ran)
	fields["toolName"], fields["toolCallId"], fields["input"] = call.Name, call.ID, call.Args
	fields["isError"], fields["cwd"] = ran.IsError, orNothing(call.WorkDir)
	var amended *result
	if err := t.ask(ctx, "tool_result", fields, &amended); err != nil || amended == nil {
		return ran, withRemedy(err)
	}
	amended.Terminate = ran.Terminate
	return amended.ours(), nil
}

// runNested runs a call that an extension's tool makes, as the loop of the calling agent would.
func (t *tools) runNested(ctx context.Context, nested Call) (any, error) {
	caller, _ := t.callers.Load(nested.ID[:max(strings.LastIndexByte(nested.ID, '/'), 0)])
	agent, running := caller.(*host.Agent)
	if !running {
		return nil, errors.New("ctx.executeTool works only while the tool runs")
	}
	ran, err := execute(ctx, agent.Tools, tool.Call{ID: nested.ID, Name: nested.Name, Args: nested.Args})
	if err != nil {
		ran = tool.Failure(err)
	}
	return result{ran, ran.IsError}, nil
}

func execute(ctx context.Context, box *toolbox.Toolbox, call tool.Call) (none tool.Result, err error) {
	t, err := box.Resolve(box.Active(), call.Name)
	if err == nil && t.Prepare != nil {
		call.Args, err = t.Prepare(call.Args)
	}
	if err != nil {
		return none, err
	}
	call.Effect, call.Watched = t.Effect, t.Watched
	if t.EffectOf != nil {
		call.Effect = t.EffectOf(call.Args)
	}
	t.Annotate(&call)
	if err := box.Admit(ctx, t, &call); err != nil {
		return none, err
	}
	return box.Amend(ctx, call, loop.Execute(ctx, t, call, func(tool.Result) {})), nil
}
