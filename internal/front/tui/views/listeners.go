package views

import (
	"archimedes/internal/term"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// listeners implements view.Notices. It belongs to the plugin's goroutine.
type listeners struct {
	screen   term.Screen
	status   view.Status
	screens  []func(term.Screen)
	statuses []func(view.Status)
	events   []func(protocol.Record)
	keys     []func(struct{})
	pastes   []func(string)
}

func notify[T any](listeners []func(T), news T) {
	for _, listener := range listeners {
		listener(news)
	}
}

func (l *listeners) setScreen(screen term.Screen) {
	l.screen = screen
	notify(l.screens, screen)
}

func (l *listeners) setStatus(status view.Status) {
	l.status = status
	notify(l.statuses, status)
}

func (l *listeners) OnScreen(listener func(term.Screen)) {
	l.screens = append(l.screens, listener)
	listener(l.screen)
}

func (l *listeners) OnStatus(listener func(view.Status)) {
	l.statuses = append(l.statuses, listener)
	listener(l.status)
}

func (l *listeners) OnEvent(listener func(protocol.Record)) { l.events = append(l.events, listener) }

func (l *listeners) OnKey(listener func()) { l.keys = append(l.keys, func(struct{}) { listener() }) }

func (l *listeners) OnPaste(listener func(string)) { l.pastes = append(l.pastes, listener) }
