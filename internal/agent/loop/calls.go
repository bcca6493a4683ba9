package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

var (
	errCutOff = errors.New("not run: the reply reached the output limit, so the arguments may be incomplete; " +
		"call again with less at a time")
	errMalformed = errors.New("not run: the arguments are not a complete JSON object")
	errAborted   = errors.New("not run: the user stopped the turn")
)

// FinalError is a refusal after which the model need not be asked again; see tool.Result.Terminate.
type FinalError struct{ Reason string }

func (e FinalError) Error() string { return e.Reason }

// outcome is how a call ended, and how long it ran.
type outcome struct {
	result *llm.Message
	took   time.Duration
}

// runCalls gives each call of a reply exactly one result, in call order. Calls are vetted in that order too.
// One that may change files runs alone; the others run beside their neighbours. unanswered says that the model is to
// see the results.
func (l *Loop) runCalls(ctx context.Context, reply *llm.Message) (results []*llm.Message, unanswered bool) {
	calls := reply.Content.Of(llm.BlockToolCall)
	l.repeats.turn++
	var running []<-chan outcome
	collect := func() {
		for _, done := range running {
			ended := <-done
			result := ended.result
			if notice := l.repeats.count(calls[len(results)], ended); notice != "" {
				result.Content = append(slices.Clip(result.Content), llm.Text(notice))
			}
			results = append(results, l.announce(result))
			unanswered = unanswered || !result.Terminate
		}
		running = nil
	}
	for _, block := range calls {
		found, err := l.Tool(block.Name)
		if found.EffectOf != nil {
			err = guarded(func() error { found.Effect = found.EffectOf(block.Arguments); return nil })
		}
		if found.Effect == tool.Mutates {
			collect()
		}
		switch {
		case reply.StopReason == llm.StopLength:
			err = errCutOff
		case block.Malformed:
			err = errMalformed
		}
		running = append(running, l.start(ctx, found, block, err))
		if found.Effect == tool.Mutates {
			collect()
		}
	}
	collect()
	return results, unanswered
}

// start vets a call, unless it is refused already, and sets it running.
func (l *Loop) start(ctx context.Context, t tool.Tool, block llm.Block, refusal error) <-chan outcome {
	l.Emit(&protocol.ToolStart{ToolCallID: block.ID, ToolName: block.Name, Args: block.Arguments})
	call := tool.Call{ID: block.ID, Name: block.Name, Args: block.Arguments, Effect: t.Effect}
	if refusal == nil {
		refusal = guarded(func() error { return l.admit(ctx, t, &call) })
	}
	done := make(chan outcome, 1)
	if refusal != nil {
		result := l.end(call, tool.Failure(refusal), nil)
		_, result.Terminate = errors.AsType[FinalError](refusal)
		done <- outcome{result: result}
		return done
	}
	finish := func() {
		began := time.Now()
		result := Execute(ctx, t, call, func(partial tool.Result) {
			l.Emit(&protocol.ToolUpdate{
				ToolCallID: call.ID, ToolName: call.Name, Args: call.Args, PartialResult: partial,
			})
		})
		took := time.Since(began)
		result = l.Amend(ctx, call, result)
		done <- outcome{l.end(call, result, new(took.Milliseconds())), took}
	}
	if t.Instant {
		finish()
	} else {
		go finish()
	}
	return done
}

func (l *Loop) admit(ctx context.Context, t tool.Tool, call *tool.Call) (err error) {
	if t.Prepare != nil {
		call.Args, err = t.Prepare(call.Args)
		if err != nil {
			return err
		}
	}
	call.Watched = t.Watched
	t.Annotate(call)
	if ctx.Err() == nil {
		err = l.Vet(ctx, t, call)
	}
	if ctx.Err() != nil {
		return errAborted
	}
	return err
}

// Execute runs a call that has been admitted. Progress that the tool reports after its end is dropped.
func Execute(ctx context.Context, t tool.Tool, call tool.Call, progress func(tool.Result)) (result tool.Result) {
	var mu sync.Mutex
	finished := false
	call.Progress = func(partial tool.Result) {
		mu.Lock()
		defer mu.Unlock()
		if !finished {
			progress(partial)
		}
	}
	err := guarded(func() (err error) {
		result, err = t.Run(ctx, call)
		return err
	})
	mu.Lock()
	defer mu.Unlock()
	finished = true
	if err != nil {
		return tool.Failure(err)
	}
	return result
}

func (l *Loop) end(call tool.Call, result tool.Result, tookMs *int64) *llm.Message {
	result = result.Bounded()
	l.Emit(&protocol.ToolEnd{
		ToolCallID: call.ID, ToolName: call.Name, Result: result, IsError: result.IsError, DurationMs: tookMs,
	})
	return &llm.Message{
		Role: llm.RoleToolResult, ToolCallID: call.ID, ToolName: call.Name, Timestamp: llm.Now(),
		Content: result.Content, Details: result.Details, Usage: result.Usage, IsError: result.IsError,
		Terminate: result.Terminate,
	}
}

// guarded turns a panic into the failure of one call.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}
