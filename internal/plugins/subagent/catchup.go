package subagent

import (
	"context"
	"errors"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// catchUp keeps the root's model from waiting for results that will not come.
type catchUp struct{ *caller }

func (c catchUp) hook() {
	plugin.Append(plugin.BeforeRun, c.host, c.missedResults)
	plugin.On(c.host, func(settled *protocol.AgentSettled) {
		if settled.Aborted && c.fleet.runs.anyLive() {
			c.host.Notify(protocol.SeverityInfo, "The subagents in the background go on. /fleet stops them.")
		}
	})
	plugin.BeforeReload.On(c.host, func(context.Context, plugin.None) error {
		if c.fleet.runs.anyLive() {
			return errors.New("subagents are working: reload when they have ended")
		}
		return nil
	})
}

// missedResults tells of the runs that ended while the conversation was elsewhere.
func (c catchUp) missedResults(context.Context, *llm.Message) []*llm.Message {
	runs := c.fleet.runs
	runs.mu.Lock()
	defer runs.mu.Unlock()
	if len(runs.all) == 0 {
		return nil
	}
	pending := liveOn(c.host.Branch())
	var ended []*run
	for _, r := range runs.all {
		if r.parent == nil && r.driver == nil && pending[r.ID] {
			runs.save(r)
			ended = append(ended, r)
		}
	}
	if len(ended) == 0 {
		return nil
	}
	return []*llm.Message{resultMessage(outcomes(ended))}
}

// liveOn returns the ids of the runs that are live as far as a branch knows.
func liveOn(branch []*plugin.Entry) map[string]bool {
	live := map[string]bool{}
	for _, entry := range branch {
		var stored struct {
			ID    string       `json:"runId"`
			Phase status.Phase `json:"status"`
		}
		if entry.CustomType == entryType && jsonx.Unmarshal(entry.Data, &stored) == nil {
			live[stored.ID] = stored.Phase.Live()
		}
	}
	return live
}
