// Package tool is the contract between the loop and anything that a model can call.
package tool

import (
	"context"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Effect says what a tool does to the world, which decides how the calls of one turn are ordered.
type Effect int

const (
	// Mutates may change files, so it runs alone, in call order.
	Mutates Effect = iota
	// Reads changes nothing, and runs beside its neighbours.
	Reads
	// Delegates hands work to other agents, and runs beside its neighbours.
	Delegates
)

// JSON is encoded JSON, as a []byte that json.Marshal gives and json.Unmarshal takes.
type JSON = jsonx.Value

// Tool is something that a model can call.
type Tool struct {
	llm.Tool
	Effect Effect
	// EffectOf, if set, replaces Effect for a tool that does several things. It gets the arguments unprepared.
	EffectOf func(args JSON) Effect
	// Instant says that Run waits for nothing. It ends before the next call starts, so such calls act in order.
	Instant bool
	// Aliases are other names that reach the tool, and that choices of tools know it by. They are not declared.
	Aliases []string
	// Usable, if set, is asked before each request. A tool that cannot be used is not declared, and a model that
	// calls it all the same is told Unusable.
	Usable   func() bool
	Unusable string
	// Writes, if set, returns the absolute paths of all files that a call with these prepared arguments would change.
	Writes func(args JSON) []string
	// Reads, if set, returns those of the files, or directories of them, whose content such a call would show.
	Reads func(args JSON) []string
	// Reaches, if set, names the tools of other programs that such a call may run, each as "server/tool".
	Reaches func(args JSON) []string
	// Preview, if set, returns the change that such a call would make, in lines that start with "+", "-" or a blank.
	// It fails where Run would.
	Preview func(ctx context.Context, args JSON) (diff string, err error)
	// Watched says that it changes files only by a command that carries the agent's shell.Watcher.
	Watched bool
	// Guidance is a sentence or two for the system prompt while the tool is active. It may be empty.
	Guidance string
	// Prepare repairs and checks a call's arguments. Guards and Run see only what it returns. It may be nil.
	Prepare func(args JSON) (JSON, error)
	// DryRun, if set, is for a call that Pi runs with its own tool of this name. It refuses what Run would, and
	// returns the prepared arguments with which Pi's tool does what Run would.
	DryRun func(ctx context.Context, args JSON) (JSON, error)
	// Run does the work, and returns soon after ctx ends. An error becomes a failed result holding its text.
	Run func(ctx context.Context, call Call) (Result, error)
}

// Names returns the tool's name, and then its aliases.
func (t Tool) Names() []string { return append([]string{t.Name}, t.Aliases...) }

// Annotate adds to a call what the tool says of its prepared arguments.
func (t Tool) Annotate(call *Call) {
	args := call.Args
	if t.Writes != nil {
		call.Writes = t.Writes(args)
	}
	if t.Reads != nil {
		call.Reads = t.Reads(args)
	}
	if t.Reaches != nil {
		call.Reaches = t.Reaches(args)
	}
	if t.Preview != nil {
		call.Preview = func(ctx context.Context) (string, error) { return t.Preview(ctx, args) }
	}
}

// Call is one use of a tool.
type Call struct {
	ID   string
	Name string
	Args JSON
	// The fields from Effect to Watched are what the tool says of this call. Each is nil where the tool cannot tell.
	Effect  Effect
	Writes  []string
	Reads   []string
	Reaches []string
	Preview func(ctx context.Context) (diff string, err error)
	Watched bool
	// Progress shows a partial result in place of the last one. It may be called from any goroutine.
	Progress func(Result)
}

// Result is what a tool has to say.
type Result struct {
	// Content goes to the model.
	Content llm.Content `json:"content"`
	// Details are for display only.
	Details JSON `json:"details,omitzero"`
	// Usage is what the tool spent on models of its own.
	Usage   *llm.Usage `json:"usage,omitzero"`
	IsError bool       `json:"-"`
	// Terminate ends the run without another reply, if every result of the turn says so.
	Terminate bool `json:"terminate,omitzero"`
}

// Text returns a result that is only text.
func Text(text string) Result { return Result{Content: llm.Content{llm.Text(text)}} }

// Failure returns a failed result that holds the error's text.
func Failure(err error) Result {
	return Result{Content: llm.Content{llm.Text(err.Error())}, Details: JSON("{}"), IsError: true}
}
