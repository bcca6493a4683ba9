package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	// maxOutput is the bytes that are kept of a run's last words.
	maxOutput  = 50 << 10
	shownCalls = 3
)

// drive takes a run from the queue to its end, which is recorded whatever happens.
func (f *fleet) drive(ctx context.Context, r *run, s *stint) {
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		phase, failure := f.outcome(ctx, err)
		f.wrapUp(r, s)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.conclude(r, phase, failure)
	}()
	select {
	case <-s.admitted:
		err = f.converse(ctx, r, s)
	case <-ctx.Done():
		err = ctx.Err()
	}
}

func (f *fleet) outcome(ctx context.Context, err error) (phase status.Phase, failure string) {
	switch {
	case err == nil:
		return status.Completed, ""
	case f.ctx.Err() != nil:
		return status.Interrupted, ""
	case ctx.Err() != nil:
		return status.Stopped, "It was stopped " + context.Cause(ctx).Error() + "."
	}
	return status.Failed, err.Error()
}

// wrapUp ends the run's own children first, since they may be writing to its worktree.
func (f *fleet) wrapUp(r *run, s *stint) {
	f.mu.Lock()
	s.closing = true
	ends := append(f.stopOwned(r, errAborted), f.stopLodgers(r)...)
	f.mu.Unlock()
	s.stop(nil)
	for _, ended := range ends {
		<-ended
	}
	f.closeTree(r)
}

// converse runs the child until it has nothing left to do, or is stopped.
func (f *fleet) converse(ctx context.Context, r *run, s *stint) error {
	if err := f.afford(ctx, 0); err != nil { // one that makes no call is checked nowhere else
		return err
	}
	child, err := f.prepare(ctx, r)
	if err != nil {
		return err
	}
	conn, err := s.owner.host.Spawn(child)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Its children stop first, so that they take its closing for a stop and not for a failure.
	defer context.AfterFunc(ctx, func() {
		f.mu.Lock()
		if !s.closing {
			s.closing = true
			f.stopOwned(r, errAborted)
		}
		f.mu.Unlock()
		conn.Close()
	})()
	for prompts := f.takeInbox(s, conn); prompts != nil; prompts = f.takeInbox(s, conn) {
		for _, prompt := range prompts {
			conn.Send("", prompt)
		}
	}
	for events := conn.Receive(); events != nil; events = conn.Receive() {
		if done, err := f.follow(r, s, events); done {
			return err
		}
	}
	return errors.New("it ended without an answer")
}

// takeInbox lets later messages go straight to the child once none is waiting, so that they keep their order.
func (f *fleet) takeInbox(s *stint, conn protocol.Conn) (prompts []*protocol.Prompt) {
	f.mu.Lock()
	defer f.mu.Unlock()
	prompts, s.inbox = s.inbox, nil
	if prompts == nil {
		s.conn = conn
	}
	s.unanswered += len(prompts)
	return prompts
}

func (f *fleet) prepare(ctx context.Context, r *run) (child plugin.Child, err error) {
	if _, err := os.Stat(r.WorkDir); err != nil {
		return child, fmt.Errorf("its directory is gone: %w", err)
	}
	if err := f.openTree(ctx, r); err != nil {
		return child, err
	}
	scratch, err := f.scratch()
	if err != nil {
		return child, err
	}
	history := f.history(r)
	f.mu.Lock()
	defer f.mu.Unlock()
	child = plugin.Child{
		Name: r.Name(), WorkDir: r.WorkDir, TempDir: filepath.Join(scratch, strconv.Itoa(r.Number)),
		Model: r.Pattern, Thinking: r.Thinking, Tools: r.Tools, Denied: r.Denied, History: history, Instructions: briefing,
	}
	if r.Tree != nil {
		child.WorkDir, child.Copy, child.Original = r.Tree.WorkDir(), r.Tree.Dir, r.WorkDir
	} else if holder := f.lodgesWith(r); holder != nil {
		child.Copy = f.treeDir(holder)
	}
	if first := r.stint.inbox[0]; len(history) == 0 && first.Message != r.Task {
		first.Message = r.Task + "\n\n" + first.Message // it was stopped before it got its task
	}
	r.transcript.resume(history)
	if r.Saved {
		child.SessionFile = f.transcriptPath(r)
	}
	if agent, _ := f.agent(r.Agent); agent.Replaces { // one that has since been deleted goes on without its body
		child.System = agent.Body
	} else if agent.Body != "" {
		child.Instructions += "\n\n" + agent.Body
	}
	return child, os.MkdirAll(child.TempDir, 0o700)
}

const briefing = "Another agent has given you one task. It sees only your last message, so make that complete. " +
	"Put temporary files in $TMPDIR, which is yours alone."

// follow takes in a child's events, and reports whether it is done.
func (f *fleet) follow(r *run, s *stint, events []protocol.Record) (done bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, event := range events {
		if r.Kept && r.transcript.capture(event) {
			f.wake()
		}
		s.track(event)
		if r.track(event) {
			f.changed()
		}
	}
	if s.busy || s.unanswered > 0 || s.awaited > 0 || s.closing {
		return false, nil
	}
	s.closing = true
	f.stopOwned(r, errAborted)
	if s.failure != "" {
		return true, errors.New(s.failure)
	}
	return true, nil
}

func (s *stint) track(event protocol.Record) {
	switch event := event.(type) {
	case *protocol.Response:
		if event.Command == new(protocol.Prompt).Type() {
			s.unanswered--
			s.busy, s.failure = s.busy || event.Success, cmp.Or(event.Error, s.failure)
		}
	case *protocol.AgentStart:
		s.busy = true
	case *protocol.AgentSettled:
		s.busy = false
	case *protocol.MessageEnd:
		if reply := event.Message; reply.Role == llm.RoleAssistant {
			s.failure = ""
			if reply.Failed() {
				s.failure = cmp.Or(reply.ErrorMessage, "its request failed")
			} else if reply.StopReason == llm.StopLength {
				s.failure = "its answer reached the model's output limit"
			}
		}
	}
}

// track reports whether the event changes what views show. They share Calls, so it is replaced and never changed.
func (r *run) track(event protocol.Record) bool {
	switch event := event.(type) {
	case *protocol.ToolStart:
		subject, detail := tool.Describe(event.ToolName, event.Args)
		call := status.Call{ID: event.ToolCallID, Name: event.ToolName, Preview: clip(cmp.Or(subject, detail), shownLength), Running: true}
		r.Calls = append(slices.Clone(r.Calls[max(len(r.Calls)+1-shownCalls, 0):]), call)
		r.Summary.ToolCount++
	case *protocol.ToolEnd:
		if at := slices.IndexFunc(r.Calls, func(call status.Call) bool { return call.Running && call.ID == event.ToolCallID }); at >= 0 {
			r.Calls = slices.Clone(r.Calls)
			r.Calls[at].Running, r.Calls[at].Failed = false, event.IsError
		}
	case *protocol.MessageEnd:
		if event.Message.Role != llm.RoleAssistant {
			return false
		}
		r.Usage.Turns++
		if text := event.Message.Content.Text(); strings.TrimSpace(text) != "" {
			r.Output = clip(text, maxOutput)
		}
	default:
		return false
	}
	return true
}
