package rewind

import (
	"context"
	"fmt"
	"slices"
	"time"

	"archimedes/internal/agent/resources"
	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/llm"
	"archimedes/plugin"
)

// maxPointFiles is how many of a prompt's files are named.
const maxPointFiles = 8

// isPrompt is false for a message that steered the agent, which was typed before the work in front of it was saved.
// One that came only after the model's answer is a prompt. This reads Pi's sessions too, which mark neither.
func isPrompt(branch []*plugin.Entry, at int) bool {
	if !branch[at].Is(llm.RoleUser) {
		return false
	}
	for _, before := range slices.Backward(branch[:at]) {
		if before.Is(llm.RoleAssistant) {
			return true
		}
		if before.Is(llm.RoleToolResult) || before.Is(llm.RoleUser) {
			saved, err := time.Parse(time.RFC3339, before.Timestamp)
			typed := branch[at].Message.Timestamp
			return err != nil || typed == 0 || typed > saved.UnixMilli()
		}
	}
	return true
}

func promptText(entry *plugin.Entry) string { return resources.AsTyped(entry.Message.Content.Text()) }

// points goes back along the active branch, and so knows at each prompt how the files were before it.
func (n *navigator) points(ctx context.Context) (points []changes.Point) {
	n.flush(ctx)
	then := earlierFiles{project: n.project, onDisk: map[string]snapshot.State{}, differing: map[string]bool{}}
	n.mu.Lock()
	leftBehind := n.ledger().Plan(n.routeTo(n.leafID()))
	n.mu.Unlock()
	for _, change := range leftBehind {
		then.set(change.Path, change.After.State)
	}

	branch := n.host.Branch()
	end, incomplete := len(branch), false
	for at := range slices.Backward(branch) {
		if !isPrompt(branch, at) {
			continue
		}
		turn := branch[at:end]
		end = at
		for _, change := range slices.Backward(changesIn(turn)) {
			then.set(change.Path, change.Before.State)
		}
		incomplete = incomplete || len(history.Gaps(turn)) > 0
		point := pointOf(turn)
		point.Restores, point.Incomplete = len(then.differing), incomplete
		points = append(points, point)
	}
	slices.Reverse(points)
	return points
}

// pointOf leaves out the records after the turn's last message, which tell of reverts and of moves in the tree.
func pointOf(turn []*plugin.Entry) changes.Point {
	for turn[len(turn)-1].Message == nil {
		turn = turn[:len(turn)-1]
	}
	changed := history.Net(changesIn(turn))
	point := changes.Point{
		EntryID: turn[0].ID, Prompt: fmt.Sprintf("%.300s", promptText(turn[0])), Changed: len(changed),
	}
	for _, change := range changed[:min(len(changed), maxPointFiles)] {
		status := changes.StatusOf(change.Before.State, change.After.State)
		point.Files = append(point.Files, changes.Touched{Path: change.Path, Status: status})
	}
	return point
}

func changesIn(entries []*plugin.Entry) (all []history.Change) {
	for _, record := range history.Records(entries) {
		all = append(all, record.Changes...)
	}
	return all
}

// earlierFiles knows which files were different at some point from what they are now.
type earlierFiles struct {
	project   *project
	onDisk    map[string]snapshot.State
	differing map[string]bool
}

func (e earlierFiles) set(name string, then snapshot.State) {
	now, known := e.onDisk[name]
	if !known {
		now = e.project.onDisk(name).State
		e.onDisk[name] = now
	}
	if now.Same(then) {
		delete(e.differing, name)
	} else {
		e.differing[name] = true
	}
}
