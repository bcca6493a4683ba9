package engine_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/engine/enginetest"
	"archimedes/internal/provider/scripted"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is an engine with one plugin, "probe", and a scripted model.
type rig struct {
	client
	engine   *engine.Engine
	model    *scripted.Server
	agentDir string
	// hosts has the probe's host from each time that it was set up.
	hosts chan plugin.Host
}

// newRig connects an attended client. The probe runs setup, which may be nil.
func newRig(t *testing.T, setup func(plugin.Host)) *rig {
	r := &rig{hosts: make(chan plugin.Host, 1000)}
	probe := plugin.Plugin{ID: "probe", Key: "probe", Setup: func(_ context.Context, host plugin.Host) error {
		r.hosts <- host
		if setup != nil {
			setup(host)
		}
		return nil
	}}
	w := enginetest.New(t, `{"retry":{"baseDelayMs":1},"compaction":{"keepRecentTokens":1}}`, probe)
	r.model, r.agentDir, r.engine = w.Model, w.AgentDir, w.Engine(w.Session())
	r.client = client{t: t, Conn: r.engine.Connect(true)}
	r.engine.Start()
	return r
}

func (r *rig) lastRequest() scripted.Request {
	requests := r.model.Requests()
	return requests[len(requests)-1]
}

type client struct {
	protocol.Conn
	t            *testing.T
	unread, seen []protocol.Record
}

// next reads on to the next record of a type.
func next[T protocol.Record](c *client) T {
	for {
		if len(c.unread) == 0 {
			c.unread = c.Receive()
			require.NotNil(c.t, c.unread, "the connection closed before a %T", *new(T))
		}
		record := c.unread[0]
		c.unread, c.seen = c.unread[1:], append(c.seen, record)
		if wanted, ok := record.(T); ok {
			return wanted
		}
	}
}

// seen returns the records of a type that have been read.
func seen[T protocol.Record](c *client) (records []T) {
	for _, record := range c.seen {
		if wanted, ok := record.(T); ok {
			records = append(records, wanted)
		}
	}
	return records
}

func (c *client) do(command protocol.Record) any {
	c.Send("", command)
	response := next[*protocol.Response](c)
	require.True(c.t, response.Success, response.Error)
	return response.Data
}

func (c *client) prompt(message string) {
	c.do(&protocol.Prompt{Message: message})
	next[*protocol.AgentSettled](c)
}

func newTool(name string, effect tool.Effect, run func(context.Context, tool.Call) (tool.Result, error)) tool.Tool {
	return tool.Tool{
		Tool:   llm.Tool{Name: name, Description: "For tests.", Parameters: []byte(`{"type":"object","properties":{}}`)},
		Effect: effect, Run: run,
	}
}

func calls(names ...string) (step scripted.Step) {
	for _, name := range names {
		step.Calls = append(step.Calls, scripted.Call{Name: name})
	}
	return step
}
