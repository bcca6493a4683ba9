package subagent

import (
	"slices"
	"time"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// gatherTime is how long the news of one batch waits for that of others, so that the model is woken once for them.
const gatherTime = 200 * time.Millisecond

// notifier tells an agent the results of the runs that it does not wait for.
type notifier struct {
	*caller
	// due holds the ended runs of which it is about to be told. The registry's mu guards it.
	due []*run
}

// newBatch notes where on the root's branch a call stands.
func (n *notifier) newBatch() *batch {
	b := &batch{owner: n}
	if branch := n.host.Branch(); n.self == nil && len(branch) > 0 {
		b.entry = branch[len(branch)-1].ID
	}
	return b
}

// deliver runs once for each batch.
func (n *notifier) deliver() {
	switch text := n.takeDue(); {
	case n.driver != nil:
		n.driver.child.fulfil(text)
	case text != "":
		if err := n.host.Send(resultMessage(text), protocol.AsSteer); err == nil {
			plugin.Mail.Publish(n.host.Bus(), "")
		}
	}
}

// takeDue reports on all runs that are due and that the agent has not asked after.
func (n *notifier) takeDue() string {
	n.fleet.runs.mu.Lock()
	defer n.fleet.runs.mu.Unlock()
	// One that someone else has started again is told of as it stands, since no later news of it will come here.
	due := slices.DeleteFunc(n.due, func(r *run) bool {
		return r.reported || r.driver != nil && r.driver.batch != nil && r.driver.owner == n.caller
	})
	n.due = nil
	return outcomes(due)
}

func resultMessage(text string) *llm.Message {
	return &llm.Message{
		Role: llm.RoleCustom, CustomType: "subagent-result", Display: true, Content: llm.Content{llm.Text(text)},
		Timestamp: llm.Now(),
	}
}

// batch is the runs of one call, of whose ends their owner is told together. A nil batch tells nobody.
// The registry's mu guards it.
type batch struct {
	owner *notifier
	runs  []*run
	live  int
	// entry was the root's last when it made the call, and is "" for another owner.
	entry string
	// silent says that they were stopped with their owner, which has no wish to be woken by that.
	silent bool
}

func (b *batch) add(r *run) {
	if b == nil {
		return
	}
	if d := b.owner.driver; d != nil && b.runs == nil {
		d.child.expect()
	}
	b.runs = append(b.runs, r)
	b.live++
}

func (b *batch) cancel() {
	if b != nil {
		b.silent = true
	}
}

func (b *batch) ended() {
	if b == nil {
		return
	}
	b.live--
	if b.live > 0 || b.silent {
		return
	}
	if b.abandoned() {
		b.owner.host.Notify(protocol.SeverityInfo,
			"The subagents of a version that you left have ended. The agent is not told; /fleet has their results.")
		return
	}
	b.owner.due = append(b.owner.due, b.runs...)
	time.AfterFunc(gatherTime, b.owner.deliver)
}

// abandoned reports whether a rewind has taken back the call that started the batch.
func (b *batch) abandoned() bool {
	return b != nil && b.entry != "" &&
		!slices.ContainsFunc(b.owner.host.Branch(), func(entry *plugin.Entry) bool { return entry.ID == b.entry })
}
