package mcp

import (
	"context"
	"errors"
	"fmt"

	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/signin"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

const (
	maxDescriptionRunes  = 4000
	maxInstructionsRunes = 1500
)

// agent is one agent's way to the servers.
type agent struct {
	host    plugin.Host
	servers *serverSet
}

func (r *serverSet) join(ctx context.Context, host plugin.Host) {
	a := &agent{host, r}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.agents[a] = true
	a.offer(r.directory)
	context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.agents, a)
	})
}

// offer replaces the agent's tools with those of a directory.
func (a *agent) offer(d *directory) {
	var tools []tool.Tool
	if len(d.sources) > 0 {
		tools = append(tools, a.gateway(d))
	}
	advised := map[*source]bool{}
	for _, t := range d.direct {
		direct := tool.Tool{
			Tool: llm.Tool{
				Name: t.name, Description: fmt.Sprintf("%.*s", maxDescriptionRunes, t.Description),
				Parameters: t.parameters,
			},
			Aliases: t.aliases, Effect: effectOf(t),
			Reaches: func(jsonx.Value) []string { return []string{t.source.Name + "/" + t.Name} },
			Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
				return a.call(ctx, call, request{Server: t.source.Name, Tool: t.Name, Args: call.Args}), nil
			},
		}
		if instructions := t.source.catalog.Instructions; instructions != "" && !advised[t.source] {
			direct.Guidance = fmt.Sprintf("The MCP server %s says of its tools: %s", t.source.Name,
				brief(instructions, maxInstructionsRunes))
			advised[t.source] = true
		}
		tools = append(tools, direct)
	}
	a.host.SetTools(tools)
}

func effectOf(t *remoteTool) tool.Effect {
	if t.ReadOnly {
		return tool.Reads
	}
	return tool.Mutates
}

// call runs a server's tool. It goes by the server's present list, which a cached one may have fallen behind.
func (a *agent) call(ctx context.Context, call tool.Call, asked request) tool.Result {
	target := status.Target{Server: asked.Server, Tool: asked.Tool}
	result, err := func() (result tool.Result, _ error) {
		m, err := a.owner(ctx, asked)
		if err != nil {
			return result, err
		}
		target.Server = m.Name
		err = a.reach(ctx, m, func() error {
			if err := m.live.Connect(ctx); err != nil {
				return err
			}
			t, err := a.find(m.Name, asked.Tool)
			if err != nil {
				return err
			}
			target = t.target()
			if call.Effect != tool.Mutates && !t.ReadOnly {
				return errors.New(
					"not run: the tool is no longer read-only, so it must be vetted again. Repeat the call",
				)
			}
			answer, err := m.live.CallTool(ctx, a.caller(m, call.Progress), t.Name, tool.Conform(t.Schema, asked.Args))
			if err == nil {
				result = a.toolResult(m.Name, answer)
			}
			return err
		})
		return result, err
	}()
	if err != nil {
		result = tool.Failure(err)
	}
	result.Details = status.CallDetails.Encode(target)
	return result
}

func (a *agent) caller(m member, progress func(tool.Result)) client.Caller {
	caller := client.Caller{Ask: elicitor{a.host, m.Name}.ask}
	if progress != nil {
		caller.Progress = func(text string) { progress(tool.Text(text)) }
	}
	return caller
}

// reach does work with a server, signs in for it if the settings say so, and words a failure for the model.
func (a *agent) reach(ctx context.Context, m member, work func() error) error {
	err := work()
	if errors.Is(err, signin.ErrNeeded) && m.OAuth != nil && autoAuth.Get(a.host) &&
		a.host.Info().Attended {
		if err = a.servers.signIn(ctx, a.host, m); err == nil {
			err = work()
		}
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("the call was cancelled; the server may have acted on it")
	case errors.Is(err, signin.ErrNeeded) && m.SignsIn():
		return fmt.Errorf("MCP server %s: %w. The user can sign in with /mcp auth %[1]s", m.Name, err)
	}
	return fmt.Errorf("MCP server %s: %w", m.Name, err)
}
