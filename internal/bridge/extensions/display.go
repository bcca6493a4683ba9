package extensions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"

	"archimedes/internal/agent/events"
	"archimedes/plugin"
	"archimedes/protocol"
)

// display shows what every front end can: questions, notices, statuses and widgets, under the extensions' own keys.
type display struct {
	to     plugin.Host
	events *events.Hub
	open   atomic.Int32

	mu sync.Mutex
	// shown has the request that takes down each status and widget.
	shown map[[2]string]protocol.UIRequest
}

func (d *display) show(request protocol.UIRequest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if key := cmp.Or(request.StatusKey, request.WidgetKey); key != "" {
		if d.shown == nil {
			d.shown = map[[2]string]protocol.UIRequest{}
		}
		place := [2]string{request.Method, key}
		delete(d.shown, place)
		if request.StatusText != "" || len(request.WidgetLines) > 0 {
			d.shown[place] = protocol.UIRequest{
				Method: request.Method, StatusKey: request.StatusKey, WidgetKey: request.WidgetKey,
			}
		}
	}
	d.emit(request)
}

func (d *display) emit(request protocol.UIRequest) {
	request.ID = rand.Text()
	request.Message, request.Text = present(request.Message, request.Method == "notify"),
		present(request.Text, request.Method == "set_editor_text")
	d.events.Emit(&request)
}

// present makes up for an argument that an extension has left out.
func present(text *string, needed bool) *string {
	if text == nil && needed {
		return new("")
	}
	return text
}

func (d *display) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, removal := range d.shown {
		d.emit(removal)
	}
	d.shown = nil
}

// ask returns no answers, and no error, if the person gives none.
func (d *display) ask(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	d.open.Add(1)
	defer d.open.Add(-1)
	answers, err := d.to.Ask(ctx, form)
	if ctx.Err() != nil || errors.Is(err, plugin.ErrDismissed) || errors.Is(err, plugin.ErrTimedOut) {
		return nil, nil
	}
	return answers, err
}

func (d *display) asking() bool { return d.open.Load() > 0 }
