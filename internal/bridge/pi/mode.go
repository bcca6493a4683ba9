package pi

import (
	"cmp"

	"archimedes/client"
	"archimedes/plugin"
	"archimedes/protocol"
)

// A plugin holds the mode that a person chose in memory. It must not fall back to a laxer one with a new process.

// readMode reports whether a record is the state of a plugin that has modes, and how they stand.
func readMode(p plugin.Plugin, record protocol.Record) (state plugin.ModeState, ok bool) {
	published, ok := record.(*protocol.PluginState)
	if !ok || published.Plugin != p.ID || p.Capabilities.Modes == nil || published.State.Kind() != '{' {
		return state, false
	}
	return p.Capabilities.Modes.Read(published.State), true
}

// reportMode lets the adapter hand the mode to the next child. It keeps one: that of the last plugin with modes.
func (c *child) reportMode(conn protocol.Conn) {
	owner := c.plugins.Last(func(has plugin.Capabilities) bool { return has.Modes != nil })
	watcher := client.New(conn, client.Options{OnRecord: func(record protocol.Record) {
		if state, _ := readMode(owner, record); state.Chosen != "" {
			c.order(Order{Chosen: state.Chosen})
		}
	}})
	client.Go(watcher, &protocol.Hello{}, nil)
}

// noteMode needs mu.
func (r *Remote) noteMode(published *protocol.PluginState) {
	p := r.launch.Plugins.Find(published.Plugin)
	if state, ok := readMode(p, published); ok {
		state.Chosen = cmp.Or(state.Chosen, r.modes[p.ID].Chosen)
		r.modes[p.ID] = state
	}
}

// modeCommands returns what brings a new process to the modes of the last. It needs mu.
func (r *Remote) modeCommands() (commands []*protocol.PluginAction) {
	for id, state := range r.modes {
		set := r.launch.Plugins.Find(id).Capabilities.Modes.Set
		if state.Chosen != "" {
			commands = append(commands, set(state.Chosen))
		}
		if state.Temporary {
			commands = append(commands, set(state.Current))
		}
	}
	return commands
}
