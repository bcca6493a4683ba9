package engine

import (
	"context"
	"fmt"
	"slices"

	"archimedes/internal/agent/loop"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

// OfferedTool is a plugin's tool, which the lead declares and the guest runs.
type OfferedTool struct {
	llm.Tool
	Guidance string `json:"guidance"`
	Mutates  bool   `json:"mutates"`
}

// OfferedVariant is a tool.Variant of one of the lead's own tools.
type OfferedVariant struct {
	Tool        string `json:"tool"`
	Parameter   string `json:"parameter"`
	Description string `json:"description"`
}

type guestCall struct {
	tool.Call
	end context.CancelFunc
}

func (g *Guest) offeredTools(now snapshot) (offered []OfferedTool) {
	for _, t := range g.activeTools(now) {
		if !slices.ContainsFunc(now.builtin, func(builtin tool.Tool) bool { return builtin.Name == t.Name }) {
			offered = append(offered, OfferedTool{t.Tool, t.Guidance, t.Effect == tool.Mutates})
		}
	}
	return offered
}

// find takes our built-in tools for the lead's of the same names. Any other may change anything.
func (g *Guest) find(name string) tool.Tool {
	known := g.now().knownTools()
	if at := slices.IndexFunc(known, func(t tool.Tool) bool { return t.Name == name }); at >= 0 {
		return known[at]
	}
	return tool.Tool{Run: func(context.Context, tool.Call) (none tool.Result, _ error) {
		return none, fmt.Errorf("there is no tool %q", name)
	}}
}

// Prepare repairs and checks the arguments for an offered tool.
func (g *Guest) Prepare(name string, args jsonx.Value) (jsonx.Value, error) {
	if t := g.find(name); t.Prepare != nil {
		return t.Prepare(args)
	}
	return args, nil
}

// Vet puts any call of the lead's to the guards, and returns the files that they took it to write. readOnly is what a
// tool that we do not know says of itself.
func (g *Guest) Vet(ctx context.Context, call tool.Call, readOnly bool) (writes []string, _ error) {
	if matchesAny(g.now().opts.Tools.Exclude, []string{call.Name}) {
		return nil, fmt.Errorf("the user has switched %s off", call.Name)
	}
	t := g.find(call.Name)
	switch call.Effect = t.Effect; {
	case t.EffectOf != nil:
		call.Effect = t.EffectOf(call.Args)
	case t.Name == "" && readOnly:
		call.Effect = tool.Reads
	}
	// What we would not take, the lead may, so the guards see it all the same.
	if prepared, err := g.Prepare(call.Name, call.Args); err == nil {
		call.Args = prepared
	}
	if t.Writes != nil {
		call.Writes = t.Writes(call.Args)
	}
	lasting, end := context.WithCancel(g.run())
	defer context.AfterFunc(ctx, end)()
	g.calls.Store(call.ID, &guestCall{call, end})
	return call.Writes, g.now().beforeCall(lasting, call)
}

// Rehearse returns the arguments with which one of the lead's own tools does what ours would, or ours' refusal.
func (g *Guest) Rehearse(ctx context.Context, name string, args jsonx.Value) (jsonx.Value, error) {
	t := g.find(name)
	if t.Rehearse == nil {
		return args, nil
	}
	prepared, err := t.Prepare(args)
	if err != nil {
		return nil, err
	}
	return t.Rehearse(ctx, prepared)
}

// Run runs an offered tool or variant, with the arguments as the lead's other guards have left them.
func (g *Guest) Run(ctx context.Context, call tool.Call) tool.Result {
	t := g.find(call.Name)
	var err error
	if call.Args, err = g.Prepare(call.Name, call.Args); err != nil {
		return tool.Failure(err)
	}
	return g.mask(loop.Execute(ctx, t, call, func(partial tool.Result) { call.Progress(g.mask(partial)) })).Bounded()
}

// Amend shows the plugins the result of a call that they have vetted.
func (g *Guest) Amend(ctx context.Context, id string, result tool.Result) tool.Result {
	if vetted, ok := g.calls.Load(id); ok {
		call := vetted.(*guestCall).Call
		result = g.explainWithheld(call, g.now().afterCall(ctx, call, result))
	}
	return g.mask(result)
}

func (g *Guest) forget(id string) {
	if vetted, ok := g.calls.LoadAndDelete(id); ok {
		vetted.(*guestCall).end()
	}
}
