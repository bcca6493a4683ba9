package engine

import (
	"crypto/rand"

	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// shown is what a plugin has on display, which must be taken down when its stay ends.
type shown struct {
	state          jsonx.Value
	status, widget bool
}

func (h *host) show(request protocol.UIRequest, remember func()) {
	_ = h.during(func() error {
		request.ID = rand.Text()
		h.engine.emit(&request)
		remember()
		return nil
	})
}

func (h *host) Publish(state jsonx.Value) {
	_ = h.during(func() error {
		h.shown.state = state
		h.engine.emit(&protocol.PluginState{Plugin: h.plugin.ID, State: state})
		return nil
	})
}

func (h *host) Emit(news jsonx.Value) {
	_ = h.during(func() error {
		h.engine.emit(&protocol.PluginNews{Plugin: h.plugin.ID, News: news})
		return nil
	})
}

func (h *host) Notify(severity protocol.Severity, message string) {
	h.show(protocol.UIRequest{Method: "notify", NotifyType: severity, Message: &message}, func() {})
}

func (h *host) SetStatus(text string) {
	h.show(protocol.UIRequest{Method: "setStatus", StatusKey: h.plugin.ID, StatusText: text}, func() { h.shown.status = text != "" })
}

func (h *host) SetWidget(place protocol.Place, lines []string) {
	request := protocol.UIRequest{Method: "setWidget", WidgetKey: h.plugin.ID, WidgetPlacement: place}
	request.WidgetLines = append(request.WidgetLines, lines...) // a copy, and nil if empty
	h.show(request, func() { h.shown.widget = len(lines) > 0 })
}

func (h *host) SetTitle(title string) {
	h.show(protocol.UIRequest{Method: "setTitle", Title: title}, func() {})
}

func (h *host) SetEditorText(text string) {
	h.show(protocol.UIRequest{Method: "set_editor_text", Text: &text}, func() {})
}

// clearDisplay runs once the stay is over, when shown can change no more.
func (h *host) clearDisplay() {
	if h.shown.status {
		h.engine.emit(&protocol.UIRequest{ID: rand.Text(), Method: "setStatus", StatusKey: h.plugin.ID})
	}
	if h.shown.widget {
		h.engine.emit(&protocol.UIRequest{ID: rand.Text(), Method: "setWidget", WidgetKey: h.plugin.ID})
	}
	if h.shown.state != nil {
		h.engine.emit(&protocol.PluginState{Plugin: h.plugin.ID, State: protocol.Null()})
	}
}
