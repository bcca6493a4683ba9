package engine

import (
	"errors"
	"fmt"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// navigate moves the leaf within the session. It may wait for a person and for a summary, so it runs beside
// later commands.
func (e *Engine) navigate(command *protocol.NavigateTree, respond responder) {
	target, err := e.now().session.Entry(command.EntryID)
	if err == nil && command.Summarize {
		err = e.readyToAsk()
	}
	if err != nil {
		respond(nil, err)
		return
	}
	a := e.claimIdle()
	if a == nil {
		respond(nil, errors.New("the agent is working: move in the tree when it has settled"))
		return
	}
	go func() {
		switched, err := e.moveTo(a, target, command)
		if err != nil && a.ctx.Err() != nil || errors.Is(err, plugin.ErrDismissed) {
			switched, err = protocol.Switched{Cancelled: true}, nil
		}
		e.releaseAndRespond(respond, switched, err)
	}()
}

func (e *Engine) moveTo(a *activity, leaf *session.Entry, command *protocol.NavigateTree) (switched protocol.Switched, err error) {
	now := e.now()
	leaf, switched.Text = landing(leaf)

	// The summary comes first: plugins may change files for the move, and then it must not fail.
	from := now.session.Leaf()
	var summary *session.Entry
	left := session.Items(session.Abandoned(from, leaf))
	if command.Summarize && len(left) > 0 {
		defer e.flag(&a.summarizing)()
		plan := compaction.Plan{Old: left, Files: compaction.TouchedFiles(left)}
		summary, err = e.summarize(a, plan, command.CustomInstructions, &protocol.SummaryRetryStart{Source: "branchSummary"})
		if err != nil {
			return switched, fmt.Errorf("the branch was not summarised, and not left: %w", err)
		}
		summary.Kind, summary.FromID = session.KindBranchSummary, from.ID
	}
	if err := now.beforeNavigate(a.ctx, leaf); err != nil {
		return switched, err
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	now.session.MoveTo(leaf)
	if summary != nil {
		e.append(summary)
	}
	if command.Mark {
		move := protocol.Move{Version: 1}
		if len(left) > 0 {
			move.From = from.ID
		}
		e.append(&session.Entry{Link: session.Link{Kind: session.KindCustom}, CustomType: protocol.MoveEntry, Data: jsonx.MustMarshal(move)})
	}
	e.pushBranch(e.emit, true)
	e.emit(&protocol.Navigated{LeafID: idOf(now.session.Leaf())})
	return switched, nil
}

// landing is the leaf after a move to an entry. A prompt is taken back, and its text returned.
func landing(target *session.Entry) (leaf *session.Entry, prompt *string) {
	if message := target.AsMessage(); message != nil && (message.Role == llm.RoleUser || message.Role == llm.RoleCustom) {
		return target.Parent(), new(message.Content.Text())
	}
	return target, nil
}

func idOf(entry *session.Entry) *string {
	if entry == nil {
		return nil
	}
	return &entry.ID
}
