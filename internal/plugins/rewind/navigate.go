package rewind

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/sys/i18n"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	messageOnly    = "Message only"
	withCode       = "Message and code"
	withAllTheCode = "Message and code, overwriting"
)

// navigator keeps the files and the conversation in step.
type navigator struct {
	*changeLog
	// flush records what background jobs have done.
	flush func(context.Context)
	// rewoundFrom is the leaf at a rewind, until the move that it was for has been marked. It needs mu.
	rewoundFrom *string
	// trip is set while /rewind or /undo moves.
	trip atomic.Pointer[trip]
}

// beforeNavigate offers to take the files along. A move without them changes nothing here: see catchUp.
func (n *navigator) beforeNavigate(ctx context.Context, leafID string) error {
	n.markRewind() // news of the last move may still be on its way, and must write nothing during this one
	n.mu.Lock()
	n.rewoundFrom = nil
	n.mu.Unlock()
	if planned := n.trip.Load(); planned != nil && planned.leafID == leafID {
		return n.follow(ctx, planned)
	}
	if !n.host.Info().Attended {
		return nil
	}
	steps, uncovered := n.stepsTo(ctx, leafID)
	if len(steps) == 0 {
		if uncovered.Text != "" {
			n.host.Notify(protocol.SeverityInfo, "The files stay as they are. "+uncovered.Text)
		}
		return nil
	}
	chosen, err := n.ask(ctx, moveForm(steps, uncovered))
	if errors.Is(err, plugin.ErrNobody) || chosen == messageOnly {
		return nil
	}
	if err != nil {
		return err
	}
	result, err := n.takeFiles(ctx, leafID, steps, chosen == withAllTheCode)
	if err == nil {
		n.report("Rewound", result, restoring)
	}
	return err
}

// stepsTo returns what takes the files to the end of a branch, and names the changes on the way that are not recorded.
func (n *navigator) stepsTo(ctx context.Context, leafID string) (steps []step, uncovered i18n.Message) {
	n.flush(ctx)
	n.mu.Lock()
	route := n.routeTo(leafID)
	plan := n.ledger().Plan(route)
	n.mu.Unlock()
	move := history.Between(n.host.Branch(), n.host.BranchTo(leafID))
	crossed := slices.Concat(route.Back, route.Forward, move.Back, move.Forward)
	uncovered = i18n.Join("{first} {second}", changes.DescribeGaps(history.Gaps(crossed)))
	return planner{n.changeLog}.check(ctx, plan), uncovered
}

// takeFiles takes the steps for a move that is about to be made.
func (n *navigator) takeFiles(
	ctx context.Context, leafID string, steps []step, overwrite bool,
) (changes.Outcome, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.host.Info().Running { // a subagent
		return changes.Outcome{}, errWorking
	}
	ledger := n.ledger()
	ledger.Follow(n.routeTo(leafID))
	result, err := restorer{n.changeLog}.restore(ctx, steps, overwrite, restoring)
	if err != nil {
		return result, err
	}
	// These files are now as the conversation has them.
	ledger.Unreported = slices.DeleteFunc(ledger.Unreported, func(name string) bool {
		return ledger.Files[name].Diverged == nil
	})
	n.rewoundFrom = new(n.leafID())
	n.warn(n.save())
	return result, nil
}

// markRewind marks the place that a rewind led to, once the conversation is there. A session reopens at its last
// entry, which must go with its files.
func (n *navigator) markRewind() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.rewoundFrom == nil {
		return
	}
	route := n.routeTo(n.leafID())
	isOldLeaf := func(entry *plugin.Entry) bool { return entry.ID == *n.rewoundFrom }
	if len(route.Back) > 0 || slices.ContainsFunc(route.Forward, isOldLeaf) {
		return
	}
	n.rewoundFrom = nil
	appended := n.catchUp() || n.append(nil, nil)
	if appended {
		n.warn(n.save())
	}
}

// beforeRun tells the model, once, of the files that went back.
func (n *navigator) beforeRun(context.Context, *llm.Message) []*llm.Message {
	n.mu.Lock()
	defer n.mu.Unlock()
	ledger := n.ledger()
	unreported := ledger.Unreported
	ledger.Unreported = nil
	n.recordedGaps = nil
	appended := len(ledger.Files) > 0 && n.catchUp()
	if appended || len(unreported) > 0 {
		n.warn(n.save())
	}
	if len(unreported) == 0 {
		return nil
	}
	text := "The user has put these files back to other versions, which may mean removed. " +
		"Read them before relying on them:\n" +
		strings.Join(firstOf(unreported, maxTold), "\n")
	return []*llm.Message{
		{Role: llm.RoleCustom, CustomType: "rewind", Content: llm.Content{llm.Text(text)}, Timestamp: llm.Now()},
	}
}
