package guest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/loop"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

// Calls takes Pi's tool calls through the steps that our own loop would.
type Calls struct {
	engine *engine.Engine
	runs   *runs
	// vetted has a *vettedCall, by its id, until the call ends.
	vetted       sync.Map
	foreignShell atomic.Bool
}

type vettedCall struct {
	tool.Call
	end context.CancelFunc
	// replaced is what a write changes in a file that is there, which Pi's tool does not report.
	replaced string
}

func (c *Calls) tools() *toolbox.Toolbox { return c.engine.Current().Tools }

// find takes our built-in tools for Pi's of the same names. Any other may change anything.
func (c *Calls) find(name string) tool.Tool {
	known := c.tools().Known()
	if at := toolbox.Index(known, name); at >= 0 {
		return known[at]
	}
	return tool.Tool{Run: func(context.Context, tool.Call) (none tool.Result, _ error) {
		return none, fmt.Errorf("there is no tool %q", name)
	}}
}

// Prepare repairs and checks the arguments for an offered tool.
func (c *Calls) Prepare(name string, args jsonx.Value) (jsonx.Value, error) {
	if t := c.find(name); t.Prepare != nil {
		return t.Prepare(args)
	}
	return args, nil
}

// SetForeignShell says whether Pi's bash is another extension's, whose commands we cannot run in its place.
func (c *Calls) SetForeignShell(is bool) { c.foreignShell.Store(is) }

// takesCommands reports whether a plugin has a say in how commands run, which Pi's bash would pass by.
func (c *Calls) takesCommands(ctx context.Context) bool {
	if c.foreignShell.Load() {
		return false
	}
	if c.tools().Hooks.Has(plugin.RunCommand.Name) {
		return true
	}
	policy, err := c.tools().Shell.Command("").Confine(ctx, "")
	return policy != nil || err != nil // Run then fails with it
}

// Vetted is a call that the guards have let through.
type Vetted struct {
	// Writes are the files that they took it to write.
	Writes []string `json:"writes"`
	// Args are set if a plugin has rewritten them.
	Args jsonx.Value `json:"args,omitzero"`
	// Confined says that it is a command for the sandbox, or one that may become a job, and so for Run.
	Confined bool `json:"confined,omitzero"`
}

// Vet puts any call of Pi's to the guards. readOnly is what a tool that we do not know says of itself.
func (c *Calls) Vet(ctx context.Context, call tool.Call, readOnly bool) (vetted Vetted, _ error) {
	if c.tools().Choice.Excludes(call.Name) {
		return vetted, fmt.Errorf("the user has switched %s off", call.Name)
	}
	t := c.find(call.Name)
	switch {
	case t.EffectOf != nil:
		call.Effect = t.EffectOf(call.Args)
	case t.Name == "" && readOnly:
		call.Effect = tool.Reads
	default:
		call.Effect = t.Effect
	}
	// What we would not take, Pi may, so the guards see it all the same.
	if prepared, err := c.Prepare(call.Name, call.Args); err == nil {
		call.Args = prepared
	}
	t.Annotate(&call)
	vetted.Confined = t.Watched && c.takesCommands(ctx)
	call.Watched = vetted.Confined
	lasting, end := context.WithCancel(c.runs.current())
	defer context.AfterFunc(ctx, end)()
	c.vetted.Store(call.ID, &vettedCall{Call: call, end: end})
	given := call.Args
	err := c.tools().Admit(lasting, t, &call)
	if !jsonx.Same(given, call.Args) {
		vetted.Args = call.Args
	}
	if err == nil {
		c.vetted.Store(call.ID, &vettedCall{Call: call, end: end, replaced: replacedBy(ctx, call)})
	}
	vetted.Writes = call.Writes
	return vetted, err
}

func replacedBy(ctx context.Context, call tool.Call) (diff string) {
	if call.Name != "write" || call.Preview == nil || len(call.Writes) != 1 {
		return ""
	}
	if _, err := os.Stat(call.Writes[0]); err == nil {
		diff, _ = call.Preview(ctx) // the write then fails too
	}
	return diff
}

// DryRun returns the arguments with which one of Pi's own tools does what ours would, or ours' refusal.
func (c *Calls) DryRun(ctx context.Context, name string, args jsonx.Value) (jsonx.Value, error) {
	t := c.find(name)
	if t.DryRun == nil {
		return args, nil
	}
	prepared, err := t.Prepare(args)
	if err != nil {
		return nil, err
	}
	return t.DryRun(ctx, prepared)
}

// Run runs an offered tool or variant, with the arguments as Pi's other guards have left them.
func (c *Calls) Run(ctx context.Context, call tool.Call) tool.Result {
	args, err := c.Prepare(call.Name, call.Args)
	if err != nil {
		return tool.Failure(err)
	}
	call.Args = args
	mask := c.tools().Mask
	result := loop.Execute(ctx, c.find(call.Name), call, func(partial tool.Result) { call.Progress(mask(partial)) })
	return mask(result).Bounded()
}

// Amend shows the plugins the result of a call that they have vetted.
func (c *Calls) Amend(ctx context.Context, id string, result tool.Result) tool.Result {
	if vetted, ok := c.vetted.Load(id); ok {
		call := vetted.(*vettedCall)
		if call.replaced != "" && !result.IsError && len(result.Details) <= len("null") {
			result.Details = jsonx.MustMarshal(map[string]string{"diff": call.replaced})
		}
		return c.tools().Amend(ctx, call.Call, namingImage(call.Call, result))
	}
	return c.tools().Mask(result)
}

// namingImage adds the file to what Pi's read says of an image, since several may reach the model together.
func namingImage(call tool.Call, result tool.Result) tool.Result {
	if call.Name == "read" && len(call.Reads) == 1 && len(result.Content.Of(llm.BlockImage)) > 0 {
		result.Content = slices.Insert(slices.Clone(result.Content), 0, llm.Text(call.Reads[0]+":"))
	}
	return result
}

func (c *Calls) forget(id string) {
	if vetted, ok := c.vetted.LoadAndDelete(id); ok {
		vetted.(*vettedCall).end()
	}
}
