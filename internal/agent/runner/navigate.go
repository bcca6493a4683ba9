package runner

import (
	"errors"
	"fmt"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/journal"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Navigate moves the leaf within the session. It may wait for a person and for a summary, so it reports from another
// goroutine.
func (r *Runner) Navigate(target *session.Entry, how *protocol.NavigateTree, report func(protocol.Switched, error)) {
	a := r.claimIdle()
	if a == nil {
		report(protocol.Switched{}, errors.New("the agent is working: move in the tree when it has settled"))
		return
	}
	go func() {
		leaf, prompt := Landing(target)
		switched, err := protocol.Switched{Text: prompt}, a.moveTo(leaf, how)
		if err != nil && a.ctx.Err() != nil || errors.Is(err, plugin.ErrDismissed) {
			switched, err = protocol.Switched{Cancelled: true}, nil
		}
		r.release(func() { report(switched, err) })
	}()
}

func (a *activity) moveTo(leaf *session.Entry, how *protocol.NavigateTree) error {
	from := a.Journal.Session.Leaf()
	abandoned := session.Abandoned(from, leaf)
	supplied, err := hooks.Run(a.ctx, a.Hooks, hooks.PrepareMove, hooks.Move{NavigateTree: how, Left: abandoned}, nil)
	if err != nil {
		return err
	}
	left := session.Items(abandoned)
	var entries []*session.Entry

	// The summary comes first: plugins may change files for the move, and then it must not fail.
	if how.Summarize && len(left) > 0 {
		a.summarizing.Store(true)
		defer a.summarizing.Store(false)
		plan := compaction.Plan{Old: left, Files: compaction.TouchedFiles(left)}
		resumed := &protocol.SummaryRetryStart{Source: "branchSummary"}
		summary, err := a.summarize(plan, how.CustomInstructions, supplied, resumed)
		if err != nil {
			return fmt.Errorf("the branch was not summarised, and not left: %w", err)
		}
		summary.Kind, summary.FromID = session.KindBranchSummary, from.ID
		entries = append(entries, summary)
	}
	if err := hooks.Check(a.ctx, a.Hooks, plugin.BeforeNavigate, LeafID(leaf)); err != nil {
		return err
	}
	if how.Mark {
		move := protocol.Move{Version: 1}
		if len(left) > 0 {
			move.From = from.ID
		}
		entries = append(entries, journal.Custom(protocol.MoveEntry, jsonx.MustMarshal(move)))
	}
	a.Journal.MoveTo(leaf, entries...)
	return nil
}

// Landing is the leaf after a move to an entry. A prompt is taken back, and its text returned.
func Landing(target *session.Entry) (leaf *session.Entry, prompt *string) {
	message := target.AsMessage()
	if message != nil && (message.Role == llm.RoleUser || message.Role == llm.RoleCustom) {
		return target.Parent(), new(message.Content.Text())
	}
	return target, nil
}

// LeafID is "" for the start of a session.
func LeafID(leaf *session.Entry) string {
	if leaf == nil {
		return ""
	}
	return leaf.ID
}
