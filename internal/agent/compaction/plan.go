package compaction

import (
	"errors"
	"slices"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// ErrNothing means that every message is recent enough to keep.
var ErrNothing = errors.New("there is nothing to compact: the conversation is too short")

// Limits say when to compact, and how much to keep.
type Limits struct {
	Threshold  int
	KeepRecent int
}

// smallWindow is twice the default reserve. In a larger window, a reserve of more than half is the user's choice.
const smallWindow = 32768

// LimitsFor scales the settings down where a model's window is too small for them.
func LimitsFor(window, reserve, keepRecent int) Limits {
	if reserve >= window || window < smallWindow && reserve > window/2 {
		reserve = window / 4
	}
	return Limits{Threshold: window - reserve, KeepRecent: min(keepRecent, (window-reserve)/2)}
}

// Plan divides a context.
type Plan struct {
	// Earlier is the summary of the last compaction, if any, which the new one takes in.
	Earlier string
	Old     []session.Item
	// FirstKeptID is "" if nothing is kept.
	FirstKeptID string
	Files       protocol.Files
}

// Divide keeps about keepRecent tokens. A call stays with its results, and the last message, or the last call with
// its results, is always kept, with any hidden messages after it.
func Divide(items []session.Item, keepRecent int) (Plan, error) {
	said := startOfHidden(items)
	cut, kept, tokens, inBatch := 0, 0, Estimate(items[said:]), false
	for at, item := range slices.Backward(items[:said]) {
		tokens += messageTokens(item.Message)
		if tokens > keepRecent && kept > 0 {
			break
		}
		// A batch runs from a reply to its last result, and other messages may have landed inside it.
		role := item.Message.Role
		inBatch = role == llm.RoleToolResult || inBatch && role != llm.RoleAssistant
		if !inBatch {
			cut, kept = at, tokens
		}
	}
	return divideAt(items, cut)
}

// DivideAll keeps only the user's messages that have no reply yet. It is for results too large to send at all.
func DivideAll(items []session.Item) (Plan, error) {
	cut := len(items)
	for at, item := range slices.Backward(items) {
		if item.Message.Role == llm.RoleUser {
			cut = at
		} else if !isHidden(item.Message) {
			break
		}
	}
	return divideAt(items, cut)
}

// startOfHidden returns where the hidden messages at the end begin.
func startOfHidden(items []session.Item) int {
	end := len(items)
	for end > 0 && isHidden(items[end-1].Message) {
		end--
	}
	return end
}

// isHidden knows what only accompanies a prompt or a result, such as a brief.
func isHidden(m *llm.Message) bool { return m.Role == llm.RoleCustom && !m.Display }

func divideAt(items []session.Item, cut int) (Plan, error) {
	plan := Plan{Old: items[:cut], Files: TouchedFiles(items[:cut])}
	if Compacted(plan.Old) {
		plan.Earlier, plan.Old = items[0].Message.Summary, plan.Old[1:]
	}
	if Estimate(plan.Old) == 0 {
		return Plan{}, ErrNothing
	}
	if cut < len(items) {
		plan.FirstKeptID = items[cut].Entry.ID
	}
	return plan, nil
}

// TouchedFiles lists the files that messages read and changed, those behind earlier summaries included.
func TouchedFiles(items []session.Item) (files protocol.Files) {
	for _, item := range items {
		var earlier protocol.Files
		if item.Message.Summary != "" && !item.Entry.FromHook && jsonx.Unmarshal(item.Entry.Details, &earlier) == nil {
			files.Read = append(files.Read, earlier.Read...)
			files.Modified = append(files.Modified, earlier.Modified...)
		}
		for _, call := range item.Message.Content.Of(llm.BlockToolCall) {
			var args struct {
				Path string `json:"path"`
			}
			switch {
			case jsonx.Unmarshal(call.Arguments, &args) != nil || args.Path == "":
			case call.Name == "read":
				files.Read = append(files.Read, args.Path)
			case call.Name == "edit" || call.Name == "write":
				files.Modified = append(files.Modified, args.Path)
			}
		}
	}
	slices.Sort(files.Read)
	slices.Sort(files.Modified)
	files.Modified = slices.Compact(files.Modified)
	files.Read = slices.DeleteFunc(slices.Compact(files.Read), func(path string) bool {
		_, modified := slices.BinarySearch(files.Modified, path)
		return modified
	})
	return files
}
