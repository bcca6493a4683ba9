// Package status is what the fleet tells its views, and what sessions keep of it.
package status

import (
	"fmt"

	"archimedes/llm"
)

// ID is the plugin's.
const ID = "subagent"

// Phase is where a run stands.
type Phase string

// A run is live in the first two. From any other, a follow-up queues it again.
const (
	Queued    Phase = "queued"
	Running   Phase = "running"
	Completed Phase = "completed"
	Failed    Phase = "failed"
	Stopped   Phase = "stopped"
	// Interrupted is a run whose session was left, or whose program died.
	Interrupted Phase = "interrupted"
)

// Live reports whether the run has yet to end.
func (p Phase) Live() bool { return p == Queued || p == Running }

// Fleet is the published state.
type Fleet struct {
	// Runs has each run after its parent, and its texts cut short.
	Runs []Run `json:"runs"`
	// WidgetRows is how many live runs a widget may show. It is 0 if the settings want none.
	WidgetRows int `json:"widgetRows,omitzero"`
}

// Run is one subagent. Its members' names are those that sessions of the suite have always had.
type Run struct {
	Number int    `json:"number"`
	ID     string `json:"runId"`
	// Parent is a number, and 0 for the root agent, whose children have the Depth 1.
	Parent int    `json:"parent,omitzero"`
	Depth  int    `json:"depth"`
	Agent  string `json:"agent"`
	Task   string `json:"task"`
	Model  string `json:"model,omitzero"`
	// Worker is the one on which its tools run, or "".
	Worker string `json:"worker,omitzero"`

	Phase Phase `json:"status"`
	// ExitCode is 0 once it has completed, 1 if it ended otherwise, and -1 while it is live.
	ExitCode int `json:"exitCode"`
	// Since is when it last started to run, in Unix milliseconds.
	Since   int64   `json:"since,omitzero"`
	Usage   Usage   `json:"usage"`
	Summary Summary `json:"progressSummary"`
	// Calls are the last few.
	Calls  []Call `json:"toolCalls,omitzero"`
	Output string `json:"finalOutput,omitzero"`
	Error  string `json:"error,omitzero"`
	// Branch and Changes are the outcome of work in a worktree.
	Branch  string `json:"branch,omitzero"`
	Changes string `json:"changes,omitzero"`
}

// Name is how people and models know a run.
func (r *Run) Name() string { return fmt.Sprintf("%s #%d", r.Agent, r.Number) }

// Usage covers a run and all its descendants, but for Turns.
type Usage struct {
	Input      int     `json:"input"`
	Output     int     `json:"output"`
	CacheRead  int     `json:"cacheRead"`
	CacheWrite int     `json:"cacheWrite"`
	Cost       float64 `json:"cost"`
	Turns      int     `json:"turns"`
}

// Add counts a request in.
func (u *Usage) Add(spent llm.Usage) {
	u.Input += spent.Input
	u.Output += spent.Output
	u.CacheRead += spent.CacheRead
	u.CacheWrite += spent.CacheWrite
	u.Cost += spent.Cost.Total
}

// Tokens is everything read and written.
func (u Usage) Tokens() int { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Summary counts a run's own work. DurationMs leaves out the time from Since while it runs.
type Summary struct {
	ToolCount  int   `json:"toolCount"`
	DurationMs int64 `json:"durationMs"`
}

// Call is a use of a tool by a run.
type Call struct {
	ID      string `json:"-"`
	Name    string `json:"name"`
	Preview string `json:"argsPreview"`
	Running bool   `json:"running,omitzero"`
	Failed  bool   `json:"error,omitzero"`
}

// Details are those of a call of the subagent tool.
type Details struct {
	// Mode is "single" or "parallel".
	Mode    string `json:"mode"`
	Async   bool   `json:"async,omitzero"`
	Results []Run  `json:"results"`
}

// Order is what the actions on a run take.
type Order struct {
	// Target is a number or a run's id.
	Target  string `json:"target"`
	Message string `json:"message,omitzero"`
}
