package subagent

import (
	"context"
	"slices"
	"strings"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/subagent/worktree"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

const (
	// entryType is that of the session entries that hold a record, at each start and end of a run.
	entryType     = "fleet-run"
	recordVersion = 1
	idLength      = 12
)

// record is what the session keeps of a run: enough to show it, and to start it again.
type record struct {
	Version int `json:"version"`
	status.Run
	WorkDir  string    `json:"cwd"`
	Pattern  string    `json:"modelPattern,omitzero"`
	Thinking llm.Level `json:"thinking,omitzero"`
	// Tools is nil for all. It, Denied and Cap are what its ancestors allow, too.
	Tools  []string `json:"tools,omitzero"`
	Denied []string `json:"deniedTools,omitempty"`
	// Cap, if set, is the depth down to which it and its descendants may delegate.
	Cap *int `json:"cap,omitzero"`
	// Tree is the worktree that it has to itself.
	Tree *worktree.Tree `json:"worktree,omitzero"`
	// Kept says that its transcript is, and Saved that this is in a file.
	Kept  bool `json:"kept,omitzero"`
	Saved bool `json:"saved,omitzero"`
}

// run is one subagent. The fleet's mu guards it.
type run struct {
	record
	parent *run
	// notes say how it differs from what its agent's file asks for.
	notes []string
	// stint is nil unless the run is live.
	stint *stint
	// reported says that an agent has been given its latest outcome.
	reported bool

	// granted is a cap that the person has set for its subtree, and excepted lets it delegate once past its cap.
	granted  *int
	excepted bool

	transcript transcript
}

// stint is a run's time from being queued to its end.
type stint struct {
	// owner started it, and takes it down when it ends itself.
	owner *member
	path  string
	stop  context.CancelCauseFunc
	// admitted is closed when it gets a slot, and ended when its outcome is final.
	admitted, ended chan struct{}
	// batch is nil unless the owner is to be told of the end.
	batch *batch

	// conn is nil until the child has been given its inbox. Once it is closing, it takes no more messages.
	conn    protocol.Conn
	inbox   []*protocol.Prompt
	closing bool
	// unanswered counts the messages that the child has yet to accept, and busy says that it works on one.
	unanswered int
	busy       bool
	// children counts the live stints that it owns or waits for, and awaited the batches of which it is yet to be told.
	children, awaited int
	// slotted says that it is counted as working.
	slotted bool
	// failure is that of its last reply.
	failure string
}

// descendsFrom takes nil for the root.
func (r *run) descendsFrom(ancestor *run) bool {
	for ancestor != nil && r != nil && r.parent != ancestor {
		r = r.parent
	}
	return r != nil
}

// keep needs mu. It fails only once the session is left, and then the record before this one says "interrupted".
func (f *fleet) keep(r *run) {
	r.Version = recordVersion
	_ = f.root.host.Store(entryType, jsonx.MustMarshal(r.record))
}

// restore takes the last record of each run.
func (f *fleet) restore(branch []*session.Entry) {
	byID, byNumber := map[string]*run{}, map[int]*run{}
	for _, entry := range branch {
		var stored record
		if entry.CustomType != entryType || jsonx.Unmarshal(entry.Data, &stored) != nil || !stored.valid() {
			continue
		}
		if stored.Phase.Live() {
			stored.Phase, stored.ExitCode, stored.Calls = status.Interrupted, 1, nil
			stored.Error = "It ended when the session was left. A follow-up continues it."
		}
		if known := byID[stored.ID]; known != nil && known.Number == stored.Number {
			known.record = stored
		} else if known == nil && byNumber[stored.Number] == nil {
			r := &run{record: stored, parent: byNumber[stored.Parent], reported: true}
			byID[r.ID], byNumber[r.Number], f.runs = r, r, append(f.runs, r)
		}
	}
	slices.SortFunc(f.runs, func(a, b *run) int { return a.Number - b.Number })
	if len(f.runs) > 0 {
		f.changed()
	}
}

// valid also keeps an imported session from naming a path, or a place in the tree that no run can have.
func (r record) valid() bool {
	return r.Version == recordVersion && len(r.ID) == idLength && strings.Trim(r.ID, "abcdefghijklmnopqrstuvwxyz234567") == "" &&
		r.Depth > 0 && r.Parent >= 0 && r.Parent < r.Number && (r.Tree == nil || r.Tree.Valid())
}
