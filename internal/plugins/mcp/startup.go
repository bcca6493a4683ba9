package mcp

import (
	"context"
	"fmt"
	"time"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/client"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// startup makes the first connections. Its fields are set while the plugin loads, before any run.
type startup struct {
	root plugin.Host
	// awaited are the connections that a run waits for, until deadline.
	awaited  []<-chan struct{}
	deadline time.Time
}

func (s *startup) connect(members []member) {
	for _, m := range members {
		if m.live == nil {
			continue
		}
		before := m.live.State()
		over := m.live.Start()
		// One that failed last time is likely to again, and would hold up every start.
		unknown := before.Catalog == nil && before.Outcome.Status != cache.Failed
		if unknown && m.MayBeDirect(directTools.Get(s.root)) {
			s.awaited = append(s.awaited, over)
		}
		s.reportStart(m, before.Outcome, over)
	}
	s.deadline = time.Now().Add(client.Slow)
}

// reportStart tells the person of a server that failed to connect by itself.
func (s *startup) reportStart(m member, before cache.Outcome, over <-chan struct{}) {
	if state := m.live.State(); !state.Connecting && state.Outcome == before {
		return
	}
	s.root.Go(func(ctx context.Context) {
		select {
		case <-ctx.Done():
			return
		case <-over:
		}
		switch outcome := m.live.State().Outcome; {
		case outcome == before:
		case outcome.Status == cache.NeedsAuth && m.SignsIn():
			s.root.Notify(protocol.SeverityWarning,
				fmt.Sprintf("The MCP server %s needs a sign-in: /mcp auth %[1]s", m.Name))
		case outcome.Status != cache.Connected:
			s.root.Notify(protocol.SeverityWarning,
				fmt.Sprintf("The MCP server %s did not connect: %s", m.Name, outcome.Error))
		}
	})
}

func (s *startup) awaitTools(ctx context.Context, _ *llm.Message) error {
	ctx, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	for _, over := range s.awaited {
		select {
		case <-over:
		case <-ctx.Done():
		}
	}
	return nil
}
