package engine

import (
	"context"
	"errors"
	"fmt"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// maxTries bounds the compactions in a row that do not make enough room.
const maxTries = 2

func (now snapshot) limits() compaction.Limits {
	reserve, keepRecent := now.settings.Compaction.For(now.model)
	return compaction.LimitsFor(now.model.ContextWindow, reserve, keepRecent)
}

// compactOnRequest serves the compact command.
func (e *Engine) compactOnRequest(focus string, respond responder) {
	if err := e.readyToAsk(); err != nil {
		respond(nil, err)
		return
	}
	a, now := e.claim(), e.now()
	e.flag(&a.summarizing) // before the next command can ask
	go func() {
		result, err := e.compact(a, protocol.CompactManual, focus, func(items []session.Item) (compaction.Plan, error) {
			return compaction.Divide(items, now.limits().KeepRecent)
		})
		e.releaseAndRespond(respond, result, err)
	}()
}

// compactIfFull compacts ahead of a request that would leave less than the reserve free.
func (r *run) compactIfFull(ctx context.Context, req *llm.Request) {
	now := r.engine.now()
	if !now.settings.Compaction.Enabled || r.futile >= maxTries || ctx.Err() != nil {
		return
	}
	items, limits := r.stay.session.Context(), now.limits()
	size, _ := compaction.Size(items, overhead(req))
	if size <= limits.Threshold {
		return
	}
	// Our estimates run low for dense text; the provider's count says by how much.
	keepRecent := limits.KeepRecent * min(compaction.Estimate(items)+overhead(req), size) / size
	plan, err := compaction.Divide(items, keepRecent)
	if err != nil {
		return
	}
	result, err := r.engine.compact(r.activity, protocol.CompactThreshold, "", func([]session.Item) (compaction.Plan, error) {
		return plan, nil
	})
	if r.futile++; err == nil && result.EstimatedTokensAfter+overhead(req) <= limits.Threshold {
		r.futile = 0
	} else if err == nil && r.futile == maxTries {
		r.engine.warn(tooLarge(req, r.stay.session.Context()).Error())
	}
}

// makeRoom compacts after the provider found a request too large, and reports whether to send it again.
// The first try keeps recent messages, and the second none.
func (r *run) makeRoom() bool {
	now := r.engine.now()
	if !now.settings.Compaction.Enabled {
		return false
	}
	r.omitLastReply()
	r.overflows++
	_, err := r.engine.compact(r.activity, protocol.CompactOverflow, "", func(items []session.Item) (plan compaction.Plan, err error) {
		err = compaction.ErrNothing
		if r.overflows == 1 {
			// The real window may be far smaller than the declared one.
			plan, err = compaction.Divide(items, min(now.limits().KeepRecent, compaction.Estimate(items)/4))
		}
		if err != nil && r.overflows <= maxTries {
			plan, err = compaction.DivideAll(items)
		}
		if err != nil {
			return plan, tooLarge(r.draft(now), items)
		}
		return plan, nil
	})
	return err == nil
}

func tooLarge(req *llm.Request, items []session.Item) error {
	return fmt.Errorf("compacting cannot make enough room for %s: the system prompt and tools take "+
		"about %d tokens and the remaining messages about %d; shorten them, or choose a model with a larger context window",
		req.Model, overhead(req), compaction.Estimate(items))
}

// compact replaces older messages by a summary. If anything fails, the context stays as it was.
func (e *Engine) compact(
	a *activity, reason protocol.CompactionReason, focus string, divide func([]session.Item) (compaction.Plan, error),
) (result *protocol.Compaction, err error) {
	unflag := e.flag(&a.summarizing)
	e.emit(&protocol.CompactionStart{Reason: reason})
	defer func() {
		end := &protocol.CompactionEnd{Reason: reason, Result: result, WillRetry: err == nil && reason == protocol.CompactOverflow}
		if end.Aborted = err != nil && a.ctx.Err() != nil; end.Aborted {
			err = errors.New("the compaction was cancelled")
		} else if err != nil {
			end.ErrorMessage = err.Error()
		}
		unflag()
		e.emit(end)
	}()

	s := e.now().session
	items := s.Context()
	plan, err := divide(items)
	if err != nil {
		return nil, err
	}
	entry, err := e.summarize(a, plan, focus, &protocol.SummaryRetryStart{Source: "compaction", Reason: reason})
	if err != nil {
		return nil, fmt.Errorf("compaction failed, and the history is kept: %w", err)
	}
	entry.Kind, entry.FirstKeptEntryID = session.KindCompaction, plan.FirstKeptID
	entry.TokensBefore, _ = compaction.Size(items, 0)
	e.lockAndAppend(entry)
	return &protocol.Compaction{
		Summary: entry.Summary, FirstKeptEntryID: entry.FirstKeptEntryID, Usage: entry.Usage, Details: plan.Files,
		TokensBefore: entry.TokensBefore, EstimatedTokensAfter: compaction.Estimate(s.Context()),
	}, nil
}

// summarize returns an entry that holds a summary and has no kind yet.
func (e *Engine) summarize(a *activity, plan compaction.Plan, focus string, resumed *protocol.SummaryRetryStart) (*session.Entry, error) {
	now := e.now()
	summarizer := compaction.Summarizer{
		Window: now.model.ContextWindow, MaxTokens: now.model.MaxTokens, Focus: focus,
		Ask: func(ctx context.Context, system, prompt string, maxTokens int) (*llm.Message, error) {
			return e.askForSummary(ctx, a, e.sideRequest(now, now.model, llm.LevelOff, plugin.Completion{
				System: system, Messages: []*llm.Message{llm.UserMessage(llm.Text(prompt))}, MaxTokens: maxTokens,
			}), resumed)
		},
	}
	summary, usage, err := summarizer.Summarize(a.ctx, plan)
	if err != nil {
		return nil, err
	}
	return &session.Entry{Summary: summary, Usage: usage, Details: jsonx.MustMarshal(plan.Files)}, nil
}
