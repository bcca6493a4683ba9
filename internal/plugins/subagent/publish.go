package subagent

import (
	"context"
	"fmt"
	"time"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/plugin"
	"archimedes/protocol"
)

// shownLength is the bytes of a task, an error or an argument that views get while a run is live.
const shownLength = 200

// pauseFor is the time between two updates of so many runs. It grows with them, so that their cost does not.
func pauseFor(runs int) time.Duration {
	return 50*time.Millisecond + time.Duration(runs)*time.Millisecond
}

// changed needs mu.
func (f *fleet) changed() {
	f.edition++
	f.wake()
}

func (f *fleet) wake() {
	select {
	case f.changes <- struct{}{}:
	default:
	}
}

// brief is a run as views get it.
func (r *run) brief() status.Run {
	brief := r.Run
	brief.Task, brief.Error, brief.Output, brief.Changes = clip(r.Task, shownLength), clip(r.Error, shownLength), "", ""
	if !r.Phase.Live() {
		brief.Output = clip(firstLine(r.Output), shownLength)
	}
	return brief
}

func (f *fleet) publish(ctx context.Context) {
	host, published := f.root.host, 0
	for pause := time.Duration(0); ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		select {
		case <-f.changes:
		case <-ctx.Done():
			return
		}
		state, feeds, edition := f.gather()
		if edition != published {
			if status.Widget.Get(host) {
				state.WidgetRows = status.WidgetRows.Get(f.root.host)
			}
			status.Published.Publish(host, state)
			if state.WidgetRows > 0 {
				host.SetWidget(protocol.BelowEditor, plainWidget(state.Runs, state.WidgetRows))
			}
		}
		for _, feed := range feeds {
			status.Feeds.Emit(host, feed)
		}
		published, pause = edition, pauseFor(len(state.Runs))
	}
}

func (f *fleet) gather() (state status.Fleet, feeds []plugin.Feed, edition int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.runs {
		state.Runs = append(state.Runs, r.brief())
		if feed := r.transcript.feed; feed != nil && (feed.Anew || feed.Pieces != nil) {
			feeds, *feed = append(feeds, *feed), plugin.Feed{Number: r.Number}
		}
	}
	return state, feeds, f.edition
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
