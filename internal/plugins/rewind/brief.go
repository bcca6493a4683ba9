package rewind

import (
	"context"
	"fmt"
	"strings"

	"archimedes/plugin"
)

// brief names the changed files after a compaction. The summary knows only those of edit and write.
func (log *changeLog) brief(_ context.Context, occasion plugin.Briefing) []string {
	if !occasion.Compacted {
		return nil
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	var names []string
	for _, change := range log.ledger().Pending() {
		if !change.Before.Same(change.After.State) {
			names = append(names, fmt.Sprintf("%q", change.Path))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"You have changed these files:\n" + strings.Join(firstOf(names, maxTold), "\n")}
}
