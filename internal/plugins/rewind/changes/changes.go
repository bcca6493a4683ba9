// Package changes is the changed files as data: what the plugin publishes, and its views draw.
package changes

import (
	"fmt"
	"strings"

	"archimedes/internal/sys/filediff"
	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

// ID is the plugin's.
const ID = "rewind"

// What the plugin declares.
var (
	Published = plugin.State[State]{Plugin: ID}

	// List yields the State as it is on disk now, and Diff the Preview of a file. Both also publish what they find.
	List   = plugin.Action[Choice, State]{Plugin: ID, Name: "list"}
	Diff   = plugin.Action[Choice, Preview]{Plugin: ID, Name: "diff"}
	Accept = plugin.Action[Choice, plugin.None]{Plugin: ID, Name: "accept"}
	Revert = plugin.Action[Choice, Outcome]{Plugin: ID, Name: "revert"}
	Undo   = plugin.Action[Choice, Outcome]{Plugin: ID, Name: "undo"}
	Redo   = plugin.Action[Choice, Outcome]{Plugin: ID, Name: "redo"}
	// Tell puts the list in words, as a notification.
	Tell    = plugin.Action[Choice, plugin.None]{Plugin: ID, Name: "tell"}
	Unified = plugin.Action[Choice, Patch]{Plugin: ID, Name: "patch"}
	// Baseline yields a file's text from before the changes, or null if it has no lines to compare.
	Baseline = plugin.Action[Choice, *string]{Plugin: ID, Name: "baseline"}

	Declarations = []plugin.Declaration{
		Published, List, Diff, Accept, Revert, Undo, Redo, Tell, Unified, Baseline, Offer, Offered, GoBack,
		plugin.Details[filediff.Set]{Tool: "bash"},
	}
)

// Choice names a file by its id or path. Where that makes sense, none means all.
type Choice struct {
	File string `json:"file,omitzero"`
	// Hunk narrows Accept or Revert to one of the Hunks of the file's Patch.
	Hunk string `json:"hunk,omitzero"`
	// Tight leaves the unchanged lines out of that Patch, so that each run of changed lines is a hunk.
	Tight bool `json:"tight,omitzero"`
}

// Context is how many unchanged lines a hunk has on each side.
func (c Choice) Context() int {
	if c.Tight {
		return 0
	}
	return contextLines
}

// State is what awaits review.
type State struct {
	Files []File `json:"files"`
	// Gaps name the changes that are not on record, since all was last accepted.
	Gaps []string `json:"gaps,omitzero"`
	// Unrecorded has a sentence for each of the Gaps, which Studio can translate.
	Unrecorded []i18n.Message `json:"unrecorded,omitzero"`
	// Undos and Redos count the steps that can be taken each way.
	Undos int `json:"undos,omitzero"`
	Redos int `json:"redos,omitzero"`
	// Preview is the one that was last asked for.
	Preview *Preview `json:"preview,omitzero"`
}

// File is how a file differs from what it was before the agent changed it.
type File struct {
	ID   int    `json:"id"`
	Path string `json:"path"`
	Difference
	// Conflict says that a revert would ask first, and Caution says why in a few words.
	Conflict bool   `json:"conflict,omitzero"`
	Caution  string `json:"caution,omitzero"`
	// NoteParts is the Note as Studio can translate it.
	NoteParts i18n.Message `json:"noteParts,omitzero"`
	// Edition changes when the diff does.
	Edition string `json:"edition"`
}

// Status says what happened to a file.
type Status string

// The statuses.
const (
	Created  Status = "created"
	Modified Status = "modified"
	Deleted  Status = "deleted"
)

// Difference sums up two versions of a file.
type Difference struct {
	Status  Status `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Note says what the lines do not, such as "binary" or "mode 644 → 755".
	Note i18n.ID `json:"note,omitzero"`
}

// Preview is the start of a file's diff.
type Preview struct {
	ID    int    `json:"id"`
	Lines []Line `json:"lines"`
	// More counts the lines that are left out at the end.
	More int `json:"more,omitzero"`
}

// Line is a line of a diff.
type Line struct {
	// Sign is "+", "-" or " ". A line without one stands for unchanged lines that are left out.
	Sign string `json:"sign,omitzero"`
	// Number is that in the old file for a removed line, and otherwise that in the new one.
	Number int    `json:"number,omitzero"`
	Text   string `json:"text,omitzero"`
}

// Patch is a file's whole diff.
type Patch struct {
	// Text is a unified diff without the files' names. It is empty if no lines can be shown.
	Text string `json:"text"`
	// Hunks has an id for each of its hunks, which holds until the file or its baseline changes. A file that was
	// created or deleted, or is a link, has none: it is accepted or reverted whole.
	Hunks []string `json:"hunks"`
	// Others are those of the Hunks that hold no change of the agent's.
	Others []string `json:"others,omitzero"`
}

// Outcome is what came of putting files back.
type Outcome struct {
	Restored  []string   `json:"restored"`
	Left      []LeftFile `json:"left"`
	Cancelled bool       `json:"cancelled,omitzero"`
}

// LeftFile is one that was not put back.
type LeftFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Leave adds a file to Left.
func (o *Outcome) Leave(name string, reason error) {
	o.Left = append(o.Left, LeftFile{name, reason.Error()})
}

// Total adds up the files' lines.
func (s State) Total() (total Difference) {
	for _, file := range s.Files {
		total.Added, total.Removed = total.Added+file.Added, total.Removed+file.Removed
	}
	return total
}

// IsZero reports whether there is nothing to show or to do.
func (s State) IsZero() bool { return len(s.Files)+len(s.Gaps)+s.Undos+s.Redos == 0 }

// Empty says why the list has no file.
func (s State) Empty() i18n.ID {
	if len(s.Gaps) == 0 {
		return "There are no changed files."
	}
	return "No change is on record.\n" + strings.Join(Unrecorded(s.Gaps), "\n")
}

// The gaps that have arguments. A session stores a gap in English.
const (
	GapWithin       i18n.ID = "what commands changed in {folder}"
	GapPartlyWithin i18n.ID = "some of what commands changed in {folder}"
	GapMove         i18n.ID = "the move of {from} to {to}"
	GapUnseen       i18n.ID = "what a command changed, since {error}"
)

// DescribeGaps returns a sentence for each gap.
func DescribeGaps(gaps []string) (sentences []i18n.Message) {
	for _, gap := range gaps {
		what := i18n.Recover(gap, GapWithin, GapPartlyWithin, GapMove, GapUnseen)
		sentences = append(sentences, i18n.New("Not recorded: {what}.", what))
	}
	return sentences
}

// Unrecorded is DescribeGaps in English.
func Unrecorded(gaps []string) (sentences []string) {
	for _, sentence := range DescribeGaps(gaps) {
		sentences = append(sentences, sentence.Text)
	}
	return sentences
}

// DescribeNote returns the Note with its arguments.
func (d Difference) DescribeNote() i18n.Message { return i18n.Recover(d.Note, modeChange) }

// Counts returns "+12 -4", without a part that is 0.
func (d Difference) Counts() string {
	var counts []string
	if d.Added > 0 {
		counts = append(counts, fmt.Sprint("+", d.Added))
	}
	if d.Removed > 0 {
		counts = append(counts, fmt.Sprint("-", d.Removed))
	}
	return strings.Join(counts, " ")
}

// Files returns "1 file" or "3 files".
func Files(n int) i18n.Message {
	if n == 1 {
		return i18n.New("1 file")
	}
	return i18n.New("{n} files", n)
}
