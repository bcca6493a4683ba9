package runner

import (
	"context"
	"errors"
	"strings"
	"time"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/agent/request"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// summarize returns an entry that has no kind yet, and holds the summary that a plugin supplied or else the model's.
// resumed is emitted at each retry.
func (a *activity) summarize(
	plan compaction.Plan, focus string, supplied *plugin.Summary, resumed protocol.Record,
) (*session.Entry, error) {
	if supplied != nil && strings.TrimSpace(supplied.Text) != "" {
		return &session.Entry{
			Summary: supplied.Text, FirstKeptEntryID: supplied.FirstKeptID, Details: supplied.Details,
			Usage: supplied.Usage, FromHook: true,
		}, nil
	}
	model := a.Models.Current().Model
	summarizer := compaction.Summarizer{
		Window: model.ContextWindow, MaxTokens: model.MaxTokens, Focus: focus,
		Ask: func(ctx context.Context, system, prompt string, maxTokens int) (*llm.Message, error) {
			return a.askWithRetries(ctx, resumed, a.Requests.Aside(model, llm.LevelOff, plugin.Completion{
				System: system, Messages: []*llm.Message{llm.UserMessage(llm.Text(prompt))}, MaxTokens: maxTokens,
			}))
		},
	}
	summary, usage, err := summarizer.Summarize(a.ctx, plan)
	if err != nil {
		return nil, err
	}
	return &session.Entry{Summary: summary, Usage: usage, Details: jsonx.MustMarshal(plan.Files)}, nil
}

// askWithRetries makes one request of a summary. The reply's usage covers every attempt.
func (a *activity) askWithRetries(
	ctx context.Context, resumed protocol.Record, req *llm.Request,
) (*llm.Message, error) {
	var retries request.Backoff
	var spent llm.Usage
	for {
		reply, err := a.Requests.Stream(ctx, req, func(llm.Delta) {})
		spent.Add(reply.Usage)
		wait, retry := retries.Next(a.Workspace.Settings().Retry, err)
		if retry {
			err = a.backOff(&protocol.SummaryRetryScheduled{Backoff: wait}, wait)
			if err == nil {
				a.Events.Emit(resumed)
				continue
			}
		}
		if retries.Attempts > 0 {
			a.Events.Emit(&protocol.SummaryRetryFinished{})
		}
		reply.Usage = &spent
		return reply, err
	}
}

// backOff announces a wait and sits it out, unless Abort or AbortRetry comes first.
func (a *activity) backOff(announcement protocol.Record, wait protocol.Backoff) error {
	a.backingOff.Store(true)
	defer a.backingOff.Store(false)
	a.Requests.Log().Warn("retry", "attempt", wait.Attempt, "of", wait.MaxAttempts, "delayMs", wait.DelayMs)
	a.Events.Emit(announcement)
	select {
	case <-time.After(time.Duration(wait.DelayMs) * time.Millisecond):
		return nil
	case <-a.ctx.Done():
		return errors.New("the retry was cancelled")
	}
}
