package subagent

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/subagent/worktree"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	// entryType is that of the session entries that hold a record, at each start and end of a run.
	entryType     = "fleet-run"
	recordVersion = 1
	idLength      = 12

	// maxOutput is the bytes that are kept of a run's last words.
	maxOutput = 50 << 10
	// shownLength is the bytes of a task, an error or an argument that views get while a run is live.
	shownLength = 200
	shownCalls  = 3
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

// run is one subagent. The registry's mu guards what changes of it, but for its transcript.
type run struct {
	record
	parent *run
	// notes say how it differs from what its agent's file asks for.
	notes []string
	// directions are the person's messages to it, and directionsTold how many of them its parent has heard of.
	directions     []string
	directionsTold int
	// driver is nil unless the run is live.
	driver *driver
	// reported says that an agent has been given its latest outcome.
	reported bool

	// granted is a cap that the person has set for its subtree, and excepted lets it delegate once past its cap.
	granted  *int
	excepted bool

	transcript transcript
}

// descendsFrom takes nil for the root.
func (r *run) descendsFrom(ancestor *run) bool {
	for ancestor != nil && r != nil && r.parent != ancestor {
		r = r.parent
	}
	return r != nil
}

// worktreeHolder returns the nearest ancestor that has a worktree, or nil.
func (r *run) worktreeHolder() *run {
	holder := r.parent
	for holder != nil && holder.Tree == nil {
		holder = holder.parent
	}
	return holder
}

func (r *run) queue(d *driver) {
	r.driver = d
	r.reported = false
	r.Phase, r.ExitCode, r.Error = status.Queued, -1, ""
}

func (r *run) begin() {
	r.Phase = status.Running
	r.Since = time.Now().UnixMilli()
}

func (r *run) end(phase status.Phase, failure string) {
	if r.Phase == status.Running {
		r.Summary.DurationMs += time.Now().UnixMilli() - r.Since
	}
	r.Phase, r.ExitCode, r.Error = phase, 1, failure
	if phase == status.Completed {
		r.ExitCode = 0
	}
	r.Calls = slices.DeleteFunc(slices.Clone(r.Calls), func(call status.Call) bool { return call.Running })
	r.driver = nil
	r.transcript.release()
}

// track reports whether the event changes what views show. They share Calls, so it is replaced and never changed.
func (r *run) track(event protocol.Record) bool {
	switch event := event.(type) {
	case *protocol.ToolStart:
		subject, detail := tool.Describe(event.ToolName, event.Args)
		preview := clip(cmp.Or(subject, detail), shownLength)
		call := status.Call{ID: event.ToolCallID, Name: event.ToolName, Preview: preview, Running: true}
		r.Calls = append(slices.Clone(r.Calls[max(len(r.Calls)+1-shownCalls, 0):]), call)
		r.Summary.ToolCount++
	case *protocol.ToolEnd:
		isEnded := func(call status.Call) bool { return call.Running && call.ID == event.ToolCallID }
		if at := slices.IndexFunc(r.Calls, isEnded); at >= 0 {
			r.Calls = slices.Clone(r.Calls)
			r.Calls[at].Running, r.Calls[at].Failed = false, event.IsError
		}
	case *protocol.MessageEnd:
		if event.Message.Role != llm.RoleAssistant {
			return false
		}
		r.Usage.Turns++
		if text := event.Message.Content.Text(); strings.TrimSpace(text) != "" {
			r.Output = clip(text, maxOutput)
		}
	default:
		return false
	}
	return true
}

// shortened is a run as views get it.
func (r *run) shortened() status.Run {
	short := r.Run
	short.Task = clip(r.Task, shownLength)
	short.Error = clip(r.Error, shownLength)
	short.Output, short.Changes = "", ""
	if !r.Phase.Live() {
		short.Output = clip(firstLine(r.Output), shownLength)
	}
	return short
}

// valid also keeps an imported session from naming a path, or a place in the tree that no run can have.
func (r record) valid() bool {
	plainID := len(r.ID) == idLength && strings.Trim(r.ID, "abcdefghijklmnopqrstuvwxyz234567") == ""
	inTree := r.Depth > 0 && r.Parent >= 0 && r.Parent < r.Number
	return r.Version == recordVersion && plainID && inTree && (r.Tree == nil || r.Tree.Valid())
}
