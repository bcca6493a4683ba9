package engine

import (
	"context"
	"fmt"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/tool"
)

// beforeCall fails closed: a guard that panics refuses the call.
func (st *stay) beforeCall(ctx context.Context, call tool.Call) error {
	if err := refuseMask(st.secrets(), call); err != nil {
		return err
	}
	for _, h := range st.hosts {
		for _, vet := range h.registered().beforeCall {
			if err := h.call("tool_call", func() error { return vet(ctx, call) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// afterCall withholds a result whose hook panics, since the hook may have been there to remove a secret.
func (st *stay) afterCall(ctx context.Context, call tool.Call, result tool.Result) tool.Result {
	for _, h := range st.hosts {
		for _, amend := range h.registered().afterCall {
			if err := h.call("tool_result", func() error { result = amend(ctx, call, result); return nil }); err != nil {
				return tool.Failure(fmt.Errorf("the call ran, but its result is lost: %w", err))
			}
		}
	}
	return result
}

func (st *stay) watchCommand(ctx context.Context) shell.Watcher {
	for _, h := range st.hosts {
		if watch := h.registered().watchCommand; watch != nil {
			return watch(ctx)
		}
	}
	return nil
}

func (st *stay) beforeRun(ctx context.Context, prompt *llm.Message) (added []*llm.Message) {
	for _, h := range st.loadedHosts() {
		for _, prepare := range h.registered().beforeRun {
			h.attempt("before_agent_start", func() error { added = append(added, prepare(ctx, prompt)...); return nil })
		}
	}
	return added
}

func (st *stay) beforeNavigate(ctx context.Context, leaf *session.Entry) error {
	leafID := ""
	if leaf != nil {
		leafID = leaf.ID
	}
	for _, h := range st.hosts {
		for _, vet := range h.registered().beforeNavigate {
			if err := h.call("session_before_tree", func() error { return vet(ctx, leafID) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (st *stay) beforeReload() error {
	for _, h := range st.hosts {
		for _, vet := range h.registered().beforeReload {
			if err := h.call("reload", vet); err != nil {
				return err
			}
		}
	}
	return nil
}
