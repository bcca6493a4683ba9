package subagent

import (
	"context"
	"fmt"
	"time"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/plugin"
	"archimedes/protocol"
)

// pauseFor is the time between two updates of so many runs. It grows with them, so that their cost does not.
func pauseFor(runs int) time.Duration {
	return 50*time.Millisecond + time.Duration(runs)*time.Millisecond
}

// publisher sends the runs' state and the watched transcripts to the views, at a limited rate.
type publisher struct {
	root plugin.Host
	runs *registry
	// version is the registry's, as last published.
	version int
}

func (p *publisher) run(ctx context.Context) {
	for {
		select {
		case <-p.runs.changes:
		case <-ctx.Done():
			return
		}
		count := p.publish()
		select {
		case <-time.After(pauseFor(count)):
		case <-ctx.Done():
			return
		}
	}
}

// publish returns how many runs there are.
func (p *publisher) publish() int {
	state, feeds, version := p.gather()
	if version != p.version {
		p.version = version
		if status.Widget.Get(p.root) {
			state.WidgetRows = status.WidgetRows.Get(p.root)
		}
		status.Published.Publish(p.root, state)
		if state.WidgetRows > 0 {
			p.root.SetWidget(protocol.BelowEditor, plainWidget(state.Runs, state.WidgetRows))
		}
	}
	for _, feed := range feeds {
		status.Feeds.Emit(p.root, feed)
	}
	return len(state.Runs)
}

func (p *publisher) gather() (state status.Fleet, feeds []plugin.Feed, version int) {
	p.runs.mu.Lock()
	defer p.runs.mu.Unlock()
	for _, r := range p.runs.all {
		state.Runs = append(state.Runs, r.shortened())
		if feed, ok := r.transcript.takeFeed(); ok {
			feeds = append(feeds, feed)
		}
	}
	return state, feeds, p.runs.version
}

// plainWidget is for a client that does not draw the state.
func plainWidget(runs []status.Run, rows int) (lines []string) {
	for _, r := range runs {
		if r.Phase.Live() && len(lines) < rows {
			lines = append(lines, fmt.Sprintf("%s %s: %s", r.Name(), r.Phase, clip(firstLine(r.Task), 80)))
		}
	}
	return lines
}
