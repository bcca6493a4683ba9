package rewind

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/plugins/rewind/track"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/watch"
	"archimedes/plugin"
	"archimedes/tool"
)

const abortGrace = 200 * time.Millisecond

const (
	gapOutlived i18n.ID = "what a process changes that a command left running"
	gapJob      i18n.ID = "what a background job changed"
	gapKilled   i18n.ID = "what an unwatched command changed before Archimedes was killed"
)

// recorder finds what the calls of one session's agents do to files, and enters it in the change log. The tracker's
// lock comes before the fallback's, and that before the change log's.
type recorder struct {
	*changeLog
	tracker  func() *track.Tracker
	fallback fallback
	pruning  sync.Once
	// begun spares a session that only reads the making of the tracker.
	begun atomic.Bool
	// successor has taken over the running steps. The tracker's lock guards it.
	successor *recorder
}

func newRecorder(log *changeLog) *recorder {
	return &recorder{
		changeLog: log,
		tracker:   sync.OnceValue(func() *track.Tracker { return track.New(log.store, log.tracked()) }),
		fallback:  fallback{project: log.project},
	}
}

// takeOverFrom takes over the jobs that ran through a reload. The earlier ledger would otherwise be saved over this
// one.
func (r *recorder) takeOverFrom(earlier *recorder) {
	if earlier == nil || earlier.sessionID != r.sessionID || !earlier.begun.Load() {
		return
	}
	earlier.tracker().HandOver(r.store, r.tracked(), func() {
		earlier.successor = r
		r.tracker = earlier.tracker
		r.begun.Store(true)
	})
}

// recording is one command, or one call of another tool. It is a shell.Watcher.
type recording struct {
	recorder *recorder
	ctx      context.Context
	step     *track.Step
	// changed is set when it ends.
	changed atomic.Pointer[[]history.Change]
	ending  sync.Once

	mu sync.Mutex
	// compared says that it relies on the fallback, and detached that it has become a job.
	compared, detached bool
}

// begin returns nil if nobody could ever ask for the files back.
func (r *recorder) begin(ctx context.Context) *recording {
	if info := r.host.Info(); info.SessionFile == "" && !info.Attended {
		return nil
	}
	r.begun.Store(true)
	return &recording{recorder: r, ctx: ctx, step: r.tracker().Begin(ctx)}
}

func (rec *recording) Begin(command shell.Command) { rec.step.Runs(command) }

func (rec *recording) Before(call watch.Call) { rec.step.Before(call) }

// Unwatched compares no files round a job: all that the person saves for hours would be in doubt.
func (rec *recording) Unwatched(background bool) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if background || rec.detached {
		rec.step.AddGap(gapJob)
		return
	}
	rec.step.AddGapIfKilled(gapKilled)
	rec.compared = true
	rec.recorder.fallback.open(rec.ctx)
}

func (*recording) Pauses() bool { return false }

func (*recording) Started(shell.Pause) {}

// Detach ends the comparison round a command that becomes a job. One that is watched is followed as before.
func (rec *recording) Detach() {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.detached = true
	if rec.compared {
		rec.end(gapJob)
	}
}

func (rec *recording) End(outlived bool) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if outlived {
		rec.end(gapOutlived)
	} else {
		rec.end()
	}
}

// end needs mu.
func (rec *recording) end(gaps ...i18n.ID) {
	rec.ending.Do(func() {
		r := rec.recorder
		for _, gap := range gaps {
			rec.step.AddGap(gap)
		}
		// A command that was interrupted has still changed what it changed.
		r.tracker().End(rec.step, func(report track.Report) {
			for r.successor != nil {
				r = r.successor
			}
			rec.changed.Store(new(r.record(context.WithoutCancel(rec.ctx), report, rec.compared)))
		})
	})
}

// flush records what background jobs have done so far.
func (r *recorder) flush(ctx context.Context) {
	if r.begun.Load() && !r.host.Info().Running {
		r.tracker().Flush(func(report track.Report) { r.record(ctx, report, false) })
	}
}

// record enters first what the fallback finds, so that a file's records form one chain in whichever order calls end.
func (r *recorder) record(ctx context.Context, report track.Report, compared bool) (all []history.Change) {
	var guessed track.Report
	if compared || len(report.Changes) > 0 {
		guessed = r.fallback.compare(ctx, report, compared)
	}
	if !report.Matters() && !guessed.Matters() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, each := range []track.Report{guessed, report} {
		if !each.Matters() {
			continue
		}
		r.catchUp()
		changes := r.enter(each)
		all = append(all, changes...)
		gaps := r.newGaps(each.Gaps)
		if len(changes)+len(gaps) > 0 {
			r.append(changes, gaps)
		}
	}
	r.warn(r.save())
	// Only now, so that a session which changes nothing pays nothing for it.
	r.pruning.Do(func() { r.host.Go(func(ctx context.Context) { snapshot.Prune(ctx, r.storeRoot) }) })
	return all
}

// enter notes a step in the ledger, and returns its changes. It needs mu.
func (log *changeLog) enter(report track.Report) []history.Change {
	findings := make([]history.Finding, len(report.Changes))
	sources := log.sourceListsOf(report)
	for i, change := range report.Changes {
		findings[i] = history.Finding{
			Path: log.name(change.Path), Before: change.Before, After: change.After, Removed: change.Removed,
			Sources: sources.of(change),
			Lost:    !log.store.Has(change.Before) && change.Before.Hash != change.After.Hash || !change.Before.Known(),
		}
		if change.Shared {
			findings[i].Doubt = history.Maybe
		} else if change.Imported || report.Originals.MayLiveIn(change.Path) {
			findings[i].Doubt = history.OnlyCopy
		}
	}
	ledger := log.ledger()
	ledger.Gaps = history.WithGaps(ledger.Gaps, report.Gaps)
	changes := ledger.Enter(findings, report.Destroyed, report.Head)
	for _, revert := range ledger.Pending() {
		if report.Originals.MayLiveIn(log.path(revert.Path)) {
			ledger.MarkOnlyCopy(revert.Path)
		}
	}
	return changes
}

// callRecorder records those of one agent's calls that are no watched command. Inside Pi, the calls of one reply are
// all vetted first, and then run together.
type callRecorder struct {
	recorder *recorder
	// finishes has the function that ends each call in progress, by its id. It returns the call's recording.
	finishes sync.Map
	// lastCommand is the one that began last. A call that may change files runs alone, so it is that call's.
	lastCommand atomic.Pointer[recording]
}

func (c *callRecorder) watchCommand(ctx context.Context, _ plugin.None, other shell.Watcher) (shell.Watcher, error) {
	rec := c.recorder.begin(ctx)
	if rec == nil {
		return other, nil
	}
	c.lastCommand.Store(rec)
	return shell.Both(other, rec), nil
}

// beforeCall refuses nothing: what it fails to see is recorded as unknown.
func (c *callRecorder) beforeCall(ctx context.Context, call tool.Call) error {
	if call.Watched {
		c.lastCommand.Store(nil)
	}
	if call.Effect != tool.Mutates || call.Watched || call.Writes != nil && len(call.Writes) == 0 {
		return nil
	}
	rec := c.recorder.begin(ctx)
	if rec == nil {
		return nil
	}
	if call.Writes == nil {
		rec.Unwatched(false)
	}
	for _, path := range call.Writes {
		rec.step.Declare(safefile.RealPath(path), func(before, after []byte) bool {
			return explains(call.Args, before, after)
		})
	}
	// A call that is stopped before it runs gets no afterCall. One that is stopped as it runs needs a moment to end.
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(abortGrace, func() { rec.End(false) }) })
	c.finishes.Store(call.ID, func() *recording {
		stop()
		rec.End(false)
		return rec
	})
	return nil
}

func (c *callRecorder) afterCall(_ context.Context, call tool.Call, result tool.Result) (tool.Result, error) {
	var rec *recording
	if finish, ok := c.finishes.LoadAndDelete(call.ID); ok {
		rec = finish.(func() *recording)()
	} else if call.Watched {
		rec = c.lastCommand.Swap(nil)
	}
	if rec == nil || call.Name != "bash" {
		return result, nil
	}
	if changed := rec.changed.Load(); changed != nil { // a job has yet to end
		result.Details = c.recorder.withDiffs(result.Details, history.Net(*changed))
	}
	return result, nil
}
