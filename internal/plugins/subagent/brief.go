package subagent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/plugin"
)

// maxDirection is the bytes of a person's message that a parent is told.
const maxDirection = 2000

// noteDirection keeps what the person is about to send a run, since its answer may come at once.
func (c *caller) noteDirection(r *run, text string) (forget func()) {
	direction := fmt.Sprintf("The user sent it this message directly: %q", clip(text, maxDirection))
	c.fleet.runs.locked(func() { r.directions = append(r.directions, direction) })
	return func() {
		c.fleet.runs.locked(func() {
			at := slices.Index(r.directions, direction)
			r.directions = slices.Delete(r.directions, at, at+1)
			r.directionsTold = min(r.directionsTold, len(r.directions))
		})
	}
}

// brief tells an agent what the person has said to its children, and after a compaction which are still at work.
func (c *caller) brief(_ context.Context, occasion plugin.Briefing) (paragraphs []string) {
	runs := c.fleet.runs
	runs.mu.Lock()
	defer runs.mu.Unlock()
	var live []*run
	for _, r := range runs.all {
		untold := r.directions[r.directionsTold:]
		awaited := occasion.Compacted && r.driver != nil
		if r.parent != c.self || len(untold) == 0 && !awaited || !c.knows(r) {
			continue
		}
		if awaited {
			live = append(live, r)
		}
		if len(untold) > 0 {
			paragraphs = append(paragraphs, "About your subagent "+heading(r)+":\n"+strings.Join(untold, "\n"))
			r.directionsTold = len(r.directions)
		}
	}
	if len(live) > 0 {
		paragraphs = append(paragraphs, listing(live))
	}
	return paragraphs
}

// knows reports false for a run that was started on a branch which the root has left.
func (c *caller) knows(r *run) bool {
	_, known := liveOn(c.host.Branch())[r.ID]
	return known || c.self != nil
}
