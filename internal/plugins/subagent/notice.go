package subagent

import (
	"slices"
	"time"

	"archimedes/plugin"
	"archimedes/protocol"
)

// gatherTime is how long the news of one batch waits for that of others, so that the model is woken once for them.
const gatherTime = 200 * time.Millisecond

// batch is the runs of one call, of whose ends their owner is told together. A nil batch tells nobody.
// The fleet's mu guards it.
type batch struct {
	owner *member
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
	if s := b.owner.stint; s != nil && b.runs == nil {
		s.awaited++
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
		b.owner.host.Notify(protocol.SeverityInfo, "The subagents of a branch that you left have ended. The agent is not told; /fleet has their results.")
		return
	}
	b.owner.due = append(b.owner.due, b.runs...)
	time.AfterFunc(gatherTime, b.owner.deliver)
}

// deliver runs once for each batch, and tells of all runs that are due and that the agent has not asked after.
func (m *member) deliver() {
	m.mu.Lock()
	// One that someone else has started again is told of as it stands, since no later news of it will come here.
	due := slices.DeleteFunc(m.due, func(r *run) bool {
		return r.reported || r.stint != nil && r.stint.batch != nil && r.stint.owner == m
	})
	m.due = nil
	send := func() {}
	if text := outcomes(due); m.self != nil {
		send = m.deliverToChild(text)
	} else if text != "" {
		send = func() {
			if m.host.Send(resultMessage(text), protocol.AsSteer) == nil {
				plugin.Mail.Publish(m.host.Bus(), "")
			}
		}
	}
	m.mu.Unlock()
	send()
}

// deliverToChild needs mu.
func (m *member) deliverToChild(text string) (send func()) {
	s := m.stint
	if s.closing {
		return func() {}
	}
	s.awaited--
	if text != "" {
		send, _ = m.tell(m.self, text, protocol.AsSteer, nil) // it is live and open
		return send
	}
	if conn := s.conn; conn != nil {
		return func() { conn.Send("", &protocol.GetState{}) } // any response has its driver look again at whether it is done
	}
	return func() {}
}
