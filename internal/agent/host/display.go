package host

import (
	"crypto/rand"
	"sync"

	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// display implements plugin.Display. It remembers what is shown, which must be taken down when the plugin ends.
type display struct {
	scope

	mu                   *sync.Mutex
	state                jsonx.Value
	hasStatus, hasWidget bool
}

// show emits an event and then calls remember, if that is set, unless the plugin has ended.
func (d *display) show(event protocol.Record, remember func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Tasks.Context().Err() != nil {
		return
	}
	d.Events.Emit(event)
	if remember != nil {
		remember()
	}
}

func (d *display) Publish(state jsonx.Value) {
	d.show(&protocol.PluginState{Plugin: d.owner.ID, State: state}, func() { d.state = state })
}

func (d *display) Emit(news jsonx.Value) {
	d.show(&protocol.PluginNews{Plugin: d.owner.ID, News: news}, nil)
}

func (d *display) Notify(severity protocol.Severity, message string) {
	d.show(&protocol.UIRequest{ID: rand.Text(), Method: "notify", NotifyType: severity, Message: &message}, nil)
}

func (d *display) SetStatus(text string) {
	d.show(d.status(text), func() { d.hasStatus = text != "" })
}

func (d *display) SetWidget(place protocol.Place, lines []string) {
	d.show(d.widget(place, lines), func() { d.hasWidget = len(lines) > 0 })
}

func (d *display) SetTitle(title string) {
	d.show(&protocol.UIRequest{ID: rand.Text(), Method: "setTitle", Title: title}, nil)
}

func (d *display) SetEditorText(text string) {
	d.show(&protocol.UIRequest{ID: rand.Text(), Method: "set_editor_text", Text: &text}, nil)
}

func (d *display) status(text string) *protocol.UIRequest {
	return &protocol.UIRequest{ID: rand.Text(), Method: "setStatus", StatusKey: d.owner.ID, StatusText: text}
}

func (d *display) widget(place protocol.Place, lines []string) *protocol.UIRequest {
	return &protocol.UIRequest{
		ID: rand.Text(), Method: "setWidget", WidgetKey: d.owner.ID, WidgetPlacement: place,
		WidgetLines: append([]string(nil), lines...), // a copy, and nil if empty
	}
}

// clear runs once the plugin has ended.
func (d *display) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.hasStatus {
		d.Events.Emit(d.status(""))
	}
	if d.hasWidget {
		d.Events.Emit(d.widget("", nil))
	}
	if d.state != nil {
		d.Events.Emit(&protocol.PluginState{Plugin: d.owner.ID, State: protocol.Null()})
	}
}
