// Package transcript turns a conversation and its events into the rows that a page draws, and tells each page what
// has changed since it last asked. Nothing here is safe for concurrent use.
package transcript

import (
	"strings"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// Kind says which members of a row are in use.
type Kind string

// The kinds of row.
const (
	Prompt   Kind = "prompt"
	Text     Kind = "text"
	Thinking Kind = "thinking"
	Call     Kind = "call"
	// Shell is a command of the user's own, which is its Name.
	Shell Kind = "shell"
	// Custom is a plugin's message, whose type is its Name.
	Custom        Kind = "custom"
	Compaction    Kind = "compaction"
	BranchSummary Kind = "branchSummary"
	// Note is a line from the program. The kinds after it are notes that a page words itself, or offers a way out of.
	Note    Kind = "note"
	Failure Kind = "failure"
	Stopped Kind = "stopped"
	// Branched has the leaf of a branch that was left here as its ID.
	Branched Kind = "branched"
)

// Row is one block of a conversation. A call's Text, Details and Images are those of its result.
type Row struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// Images counts those that Transcript.Images has for it.
	Images int `json:"images,omitzero"`
	// Live says that it still grows or runs.
	Live   bool `json:"live,omitzero"`
	Failed bool `json:"failed,omitzero"`
	// Final marks the text with which the model ended its turn.
	Final bool `json:"final,omitzero"`

	ID      string      `json:"id,omitzero"`
	Name    string      `json:"name,omitzero"`
	Args    jsonx.Value `json:"args,omitzero"`
	Details jsonx.Value `json:"details,omitzero"`

	Severity protocol.Severity `json:"severity,omitzero"`
	// Tokens is the size of the context before a compaction.
	Tokens   int  `json:"tokens,omitzero"`
	ExitCode *int `json:"exitCode,omitzero"`
}

type row struct {
	Row
	index   int
	content llm.Content
	// sentAt is a prompt's timestamp.
	sentAt int64
	// grown holds the text while it streams, so that adding to it copies nothing.
	grown strings.Builder
}

// Transcript is the rows of a branch, and the notes that came while it was shown. The zero value is empty.
type Transcript struct {
	rows      []*row
	followers map[*Follower]bool
	// epoch counts the loads, since each gives the indexes a new meaning.
	epoch int

	// reply has the rows of the streaming reply by content index; calls and shells have those that await a result.
	reply         map[int]*row
	calls, shells map[string]*row
	// newest is the last message loaded, whose event may still be on its way.
	newest *llm.Message
}

// Load replaces the rows by a branch's. Calls without a result stay open until Settle.
func (t *Transcript) Load(branch []*session.Entry) {
	*t = Transcript{followers: t.followers, epoch: t.epoch + 1}
	for _, entry := range branch {
		if message := entry.AsMessage(); message != nil {
			t.message(message)
			t.failure(message)
			t.newest = message
		} else if move := new(protocol.Move); entry.CustomType == protocol.MoveEntry && jsonx.Unmarshal(entry.Data, move) == nil && move.From != "" {
			t.Add(Row{Kind: Branched, ID: move.From})
		}
	}
}

// Rows returns those from one index up to another, as far as there are any.
func (t *Transcript) Rows(from, to int) (rows []Row) {
	for i := max(from, 0); i < min(to, len(t.rows)); i++ {
		rows = append(rows, t.rows[i].Row)
	}
	return rows
}

// Len counts the rows.
func (t *Transcript) Len() int { return len(t.rows) }

// Epoch names the load that indexes refer to.
func (t *Transcript) Epoch() int { return t.epoch }

// Images returns a row's. They are kept apart, so that a page fetches only those that it shows.
func (t *Transcript) Images(index int) llm.Content {
	if index < 0 || index >= len(t.rows) {
		return nil
	}
	return t.rows[index].content.Of(llm.BlockImage)
}

// Prompts returns the user's texts, oldest first.
func (t *Transcript) Prompts() (prompts []string) {
	for _, r := range t.rows {
		if r.Kind == Prompt && r.Text != "" {
			prompts = append(prompts, r.Text)
		}
	}
	return prompts
}

// PromptAt finds in the branch the user's message that a row shows or answers, or returns nil.
func (t *Transcript) PromptAt(index int, branch []*session.Entry) *session.Entry {
	var prompts []*row
	for _, r := range t.rows[:max(min(index+1, len(t.rows)), 0)] {
		if r.Kind == Prompt {
			prompts = append(prompts, r)
		}
	}
	seen := 0
	for _, entry := range branch {
		if !entry.Is(llm.RoleUser) {
			continue
		}
		if seen++; seen == len(prompts) && entry.Message.Timestamp == prompts[seen-1].sentAt {
			return entry
		}
	}
	return nil
}

// Add appends a note.
func (t *Transcript) Add(note Row) { t.add(note, nil) }

func (t *Transcript) add(shown Row, content llm.Content) *row {
	r := &row{Row: shown, index: len(t.rows)}
	t.rows = append(t.rows, r)
	t.fill(r, content)
	return r
}

// fill gives a row its images, and marks it as changed.
func (t *Transcript) fill(r *row, content llm.Content) {
	r.content, r.Images = content, len(content.Of(llm.BlockImage))
	t.changed(r, whole)
}

func put[K comparable](rows *map[K]*row, key K, r *row) {
	if *rows == nil {
		*rows = map[K]*row{}
	}
	(*rows)[key] = r
}
