package runner

import (
	"cmp"
	"errors"
	"fmt"

	"archimedes/internal/agent"
	"archimedes/internal/agent/compaction"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// maxTries bounds the compactions in a row that do not make enough room.
const maxTries = 2

var (
	// ErrCompactionCancelled is the outcome of one that was stopped.
	ErrCompactionCancelled = errors.New("the compaction was cancelled")
	// ErrCompactionDue refuses a second compaction.
	ErrCompactionDue = errors.New("a summary is on its way already")
)

// askedCompaction is one that the person has asked for.
type askedCompaction struct {
	focus  string
	report func(*protocol.Compaction, error)
}

// Compact aborts whatever is going on, and replaces the older messages by a summary. It reports from another goroutine.
func (r *Runner) Compact(focus string, report func(*protocol.Compaction, error)) {
	r.compactAlone(r.claim(), askedCompaction{focus, report})
}

// CompactSoon is Compact that lets a run go on: it comes ahead of the run's next request, or after its end.
func (r *Runner) CompactSoon(focus string, report func(*protocol.Compaction, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch a := r.busy; {
	case a == nil:
		r.compactAlone(r.begin(), askedCompaction{focus, report})
	case a.running && a.asked == nil:
		a.asked = &askedCompaction{focus, report}
	default:
		report(nil, ErrCompactionDue)
	}
}

// compactAlone makes a compaction the whole of an activity. It does not wait.
func (r *Runner) compactAlone(a *activity, asked askedCompaction) {
	a.summarizing.Store(true) // before the next command can ask
	go func() {
		result, err := (&compactor{activity: a}).compactByHand(asked.focus)
		r.release(func() { asked.report(result, err) })
	}()
}

// Limits are what the settings say of compacting for a model.
func Limits(parts *agent.Parts, model *llm.Model) compaction.Limits {
	reserve, keepRecent := parts.Workspace.Settings().Compaction.For(model)
	return compaction.LimitsFor(model.ContextWindow, reserve, keepRecent)
}

// compactor makes the compactions of one activity.
type compactor struct {
	*activity
	// overflows counts the compactions since the last reply that fitted.
	overflows int
	// futile counts the compactions in a row that failed or left the context too full, so that they are not paid
	// for at every turn.
	futile int
	// unbriefed is set by a compaction, until the model has been told again how things stand.
	unbriefed bool
}

func (c *compactor) compactByHand(focus string) (*protocol.Compaction, error) {
	return c.compact(protocol.CompactManual, focus, func(items []session.Item) (compaction.Plan, error) {
		return compaction.Divide(items, Limits(c.Parts, c.Models.Current().Model).KeepRecent)
	})
}

// compactIfFull compacts ahead of a request that would leave less than the reserve free.
func (c *compactor) compactIfFull(req *llm.Request) {
	if !c.Workspace.Settings().Compaction.Enabled || c.futile >= maxTries || c.ctx.Err() != nil {
		return
	}
	items, limits := c.Journal.Session.Context(), Limits(c.Parts, req.Model)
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
	result, err := c.compact(protocol.CompactThreshold, "", func([]session.Item) (compaction.Plan, error) {
		return plan, nil
	})
	c.futile++
	switch {
	case err != nil:
	case result.EstimatedTokensAfter+overhead(req) <= limits.Threshold:
		c.futile = 0
	case c.futile == maxTries:
		c.Events.Warn(tooLarge(req, c.Journal.Session.Context()).Error())
	}
}

// makeRoom compacts after the provider found a request too large. The first try keeps recent messages, and the second
// none.
func (c *compactor) makeRoom(req *llm.Request) error {
	c.overflows++
	_, err := c.compact(protocol.CompactOverflow, "", func(items []session.Item) (plan compaction.Plan, err error) {
		err = compaction.ErrNothing
		if c.overflows == 1 {
			// The real window may be far smaller than the declared one.
			keepRecent := min(Limits(c.Parts, req.Model).KeepRecent, compaction.Estimate(items)/4)
			plan, err = compaction.Divide(items, keepRecent)
		}
		if err != nil && c.overflows <= maxTries {
			plan, err = compaction.DivideAll(items)
		}
		if err != nil {
			return plan, tooLarge(req, items)
		}
		return plan, nil
	})
	return err
}

// divider says which messages a summary replaces.
type divider func(items []session.Item) (compaction.Plan, error)

// compact announces a compaction and its outcome. If anything fails, the context stays as it was.
func (c *compactor) compact(why protocol.CompactionReason, focus string, divide divider) (*protocol.Compaction, error) {
	c.summarizing.Store(true)
	c.Events.Emit(&protocol.CompactionStart{Reason: why})
	result, err := c.replace(why, focus, divide)
	end := &protocol.CompactionEnd{Reason: why, Result: result}
	switch {
	case err == nil:
		end.WillRetry = why == protocol.CompactOverflow
	case c.ctx.Err() != nil || errors.Is(err, plugin.ErrDismissed):
		end.Aborted = true
		err = ErrCompactionCancelled
	default:
		end.ErrorMessage = err.Error()
	}
	c.summarizing.Store(false)
	c.Events.Emit(end)
	return result, err
}

func (c *compactor) replace(why protocol.CompactionReason, focus string, divide divider) (*protocol.Compaction, error) {
	items := c.Journal.Session.Context()
	plan, err := divide(items)
	if err != nil {
		return nil, err
	}
	about := plugin.Compacting{
		Reason: why, Instructions: focus, Earlier: plan.Earlier,
		Messages: session.Messages(plan.Old), FirstKeptID: plan.FirstKeptID,
	}
	about.TokensBefore, _ = compaction.Size(items, 0)
	supplied, err := hooks.Run(c.ctx, c.Hooks, plugin.BeforeCompact, about, nil)
	if err != nil {
		return nil, err
	}
	entry, err := c.summarize(plan, focus, supplied, &protocol.SummaryRetryStart{Source: "compaction", Reason: why})
	if err != nil {
		return nil, fmt.Errorf("compaction failed, and the history is kept: %w", err)
	}
	entry.Kind, entry.TokensBefore = session.KindCompaction, about.TokensBefore
	entry.FirstKeptEntryID = cmp.Or(entry.FirstKeptEntryID, plan.FirstKeptID)
	c.Journal.Append(entry)
	c.unbriefed = true
	made := plugin.Compacted{Reason: why, Summary: entry.Summary}
	added, _ := hooks.Run(c.ctx, c.Hooks, plugin.AfterCompact, made, nil) // clients hear of a failure
	for _, message := range added {
		c.Journal.Append(session.MessageEntry(message))
		c.Events.Emit(&protocol.MessageStart{Message: message})
		c.Events.Emit(&protocol.MessageEnd{Message: message})
	}
	return &protocol.Compaction{
		Summary: entry.Summary, FirstKeptEntryID: entry.FirstKeptEntryID, Usage: entry.Usage, Details: plan.Files,
		TokensBefore: entry.TokensBefore, EstimatedTokensAfter: compaction.Estimate(c.Journal.Session.Context()),
	}, nil
}

// overhead estimates the tokens of a request's system prompt and tools.
func overhead(req *llm.Request) int {
	bytes := len(req.System)
	for _, t := range req.Tools {
		bytes += len(t.Name) + len(t.Description) + len(t.Parameters)
	}
	return compaction.TextTokens(bytes)
}

func tooLarge(req *llm.Request, items []session.Item) error {
	return fmt.Errorf("compacting cannot make enough room for %s: the system prompt and tools take about %d tokens "+
		"and the remaining messages about %d; shorten them, or choose a model with a larger context window",
		req.Model, overhead(req), compaction.Estimate(items))
}
