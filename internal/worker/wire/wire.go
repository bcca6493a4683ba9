// Package wire is what an agent and a worker say to each other. After the worker's greeting, they are calls in JSON
// lines, all from the agent. One connection serves one task.
package wire

import (
	"bufio"
	"io"
	"slices"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/llm"
)

// The methods, in the order in which a task uses them.
const (
	// Describe takes nothing, and gives a Machine.
	Describe = "describe"
	// Claim takes a Task, and gives a Claimed.
	Claim = "claim"
	// Receive takes the next piece of a pack, as bytes.
	Receive = "receive"
	// CheckOut takes a Checkout.
	CheckOut = "checkOut"
	// Run takes a Command, and streams Output.
	Run = "run"
	// Use takes a ToolCall, and gives a ToolResult.
	Use = "use"
	// Hand takes a Handing, and streams Work.
	Hand = "hand"
	// Release takes nothing. The task's work has arrived, so its checkout may go to another.
	Release = "release"
)

const (
	// GreetingStart is followed by the Version, on the worker's first line.
	GreetingStart = "archimedes worker "
	// PieceSize is that of the pieces of a pack.
	PieceSize = 1 << 20
	// Folder holds all that a worker keeps, below its user's cache directory.
	Folder = "archimedes/worker"
)

// Version is what both ends must agree on. The number changes with any message.
func Version(release string) string { return release + ", protocol 1" }

// Machine is where a worker runs. Its paths lead through no link.
type Machine struct {
	OS, Arch string
	Home     string
	Sandbox  sandbox.Level
	// Problem says why it can take no task.
	Problem string
}

// Task asks for a checkout.
type Task struct {
	// Project and ID are fit to be the names of files.
	Project, ID string
	// Commit is the task's work as far as the agent has it, or else where it starts.
	Commit string
	// Prefix leads from the top of the project to the working directory.
	Prefix string
	// OnlyLeft asks for nothing but a checkout that the task has left.
	OnlyLeft bool
}

// Claimed is a checkout that one task has to itself.
type Claimed struct {
	// Top is "" if only one that was left was asked for, and there is none.
	Top string
	// Left says that it is as a lost connection has left it, at the task's Commit or further.
	Left bool
	// Has are commits of which the worker has all objects.
	Has []string
}

// TempDir is the task's own directory for temporary files.
func (c Claimed) TempDir() string { return c.Top + ".tmp" }

// Checkout puts a branch at a commit, after taking in the pack that has been received.
type Checkout struct {
	Branch, Commit string
	// Shallow lists the commits whose parents are missing.
	Shallow string
}

// Command is a script to run in the working directory.
type Command struct {
	Script string
	// Timeout is in nanoseconds.
	Timeout int64
	// Terms are the gate's, from which the worker makes the sandbox and the masks for its own files.
	Terms jsonx.Value `json:",omitzero"`
	// Confined asks for the sandbox, which the steps in Outside leave.
	Confined bool
	Outside  []string
	// Chunks and Progress ask for those kinds of Output.
	Chunks, Progress bool
	// IsSetup says that what it changes is no work to be kept.
	IsSetup bool
}

// Output has one member.
type Output struct {
	Chunk    string        `json:",omitzero"`
	Progress *shell.Result `json:",omitzero"`
	Result   *shell.Result `json:",omitzero"`
}

// ToolCall is a call of a tool for files.
type ToolCall struct {
	Name string
	Args jsonx.Value
	// Judged are the files that the gate took it to touch.
	Judged  []string
	Preview bool
	Images  llm.ImageSize

	// Conversation tells the agents of one task apart. What its model has seen of files is in the first Keep of the
	// messages that were sent before, and then in Seen. Only calls that change a file need that.
	Conversation, Keep int
	Seen               []*llm.Message
}

// ToolResult is a tool.Result, or the text of a preview.
type ToolResult struct {
	Content llm.Content
	Details jsonx.Value `json:",omitzero"`
	Failed  bool
}

// Handing asks for the task's work as a commit.
type Handing struct {
	// Since is the last that the agent has of it.
	Since, Subject string
	// Final first ends what commands have left running.
	Final bool
}

// Work is the pieces of a pack, if there is anything new, and then its commit.
type Work struct {
	Piece  []byte `json:",omitzero"`
	Commit string `json:",omitzero"`
}

// Pieces is an io.Writer for a pack.
type Pieces func(piece []byte) error

func (send Pieces) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, PieceSize) {
		if err := send(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Fill sends what write writes, in pieces that are worth a round trip.
func (send Pieces) Fill(write func(io.Writer) error) error {
	gathered := bufio.NewWriterSize(send, PieceSize)
	if err := write(struct{ io.Writer }{gathered}); err != nil { // hides ReadFrom, which would not gather
		return err
	}
	return gathered.Flush()
}
