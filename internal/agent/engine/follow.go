package engine

import (
	"reflect"
	"slices"

	"archimedes/internal/store/session"
	"archimedes/protocol"
)

func (e *Engine) pushBranch(send func(protocol.Record), moved bool) {
	send(&protocol.BranchLoaded{Entries: session.Branch(e.stay.session.Leaf()), Moved: moved})
}

func (e *Engine) pushWorkspace(send func(protocol.Record)) {
	now := e.now()
	send(&protocol.WorkspaceChanged{Workspace: now.workspace()})
	e.spawn(now.stay, func() { send(&protocol.CommandsListed{SlashCommands: e.slashCommands()}) })
}

// withState puts the state into a batch, ahead of any response, if it has changed.
func (c *conn) withState(records []protocol.Record) []protocol.Record {
	if !c.follows.Load() || !slices.ContainsFunc(records, mayChangeState) {
		return records
	}
	records = slices.DeleteFunc(records, is[*protocol.StateChanged])
	state := &protocol.StateChanged{State: c.engine.state(), Stats: c.engine.stats()}
	if len(records) > 0 && reflect.DeepEqual(state, c.state) {
		return records
	}
	c.state = state
	at := slices.IndexFunc(records, is[*protocol.Response])
	if at < 0 {
		at = len(records)
	}
	return slices.Insert(records, at, protocol.Record(state))
}

func mayChangeState(record protocol.Record) bool {
	return !is[*protocol.MessageUpdate](record) && !is[*protocol.ToolUpdate](record) && !is[*protocol.BashUpdate](record)
}

func is[T protocol.Record](record protocol.Record) bool {
	_, ok := record.(T)
	return ok
}
