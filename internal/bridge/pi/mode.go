package pi

import (
	"cmp"

	"archimedes/client"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// The gate holds the mode that a person chose in memory. It must not fall back to a laxer one with a new process.

func gateState(record protocol.Record) (state permission.State, ok bool) {
	published, ok := record.(*protocol.PluginState)
	if !ok || published.Plugin != "permission" || published.State.Kind() != '{' {
		return state, false
	}
	err := jsonx.Unmarshal(published.State, &state)
	return state, err == nil
}

// reportMode lets the adapter hand the mode to the next child.
func (c *child) reportMode(conn protocol.Conn) {
	gate := client.New(conn, client.Options{OnRecord: func(record protocol.Record) {
		if state, _ := gateState(record); state.Chosen != "" {
			c.order(Order{Chosen: state.Chosen})
		}
	}})
	client.Go(gate, &protocol.Hello{}, nil)
}

// noteMode needs mu.
func (r *Remote) noteMode(event protocol.Record) {
	if state, ok := gateState(event); ok {
		r.gate.Chosen, r.gate.Plan = cmp.Or(state.Chosen, r.gate.Chosen), state.Plan
	}
}

func (p *process) restoreMode(state permission.State) {
	set := func(mode permission.Mode) {
		// This fails only if the gate has been switched off.
		_, _ = p.child.await(&protocol.PluginAction{
			Plugin: "permission", Action: "mode", Data: jsonx.MustMarshal(mode),
		})
	}
	if state.Chosen != "" {
		set(state.Chosen)
	}
	if state.Plan {
		set(permission.Plan)
	}
}
