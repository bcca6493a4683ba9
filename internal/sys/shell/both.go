package shell

import "archimedes/internal/sys/shell/watch"

// Both returns a watcher that tells first, which may be nil, and then second.
func Both(first, second Watcher) Watcher {
	if first == nil {
		return second
	}
	return both{first, second}
}

type both [2]Watcher

func (b both) each(tell func(Watcher)) {
	tell(b[0])
	tell(b[1])
}

func (b both) Begin(command Command)     { b.each(func(w Watcher) { w.Begin(command) }) }
func (b both) Before(call watch.Call)    { b.each(func(w Watcher) { w.Before(call) }) }
func (b both) Unwatched(background bool) { b.each(func(w Watcher) { w.Unwatched(background) }) }
func (b both) Pauses() bool              { return b[0].Pauses() || b[1].Pauses() }
func (b both) Started(pause Pause)       { b.each(func(w Watcher) { w.Started(pause) }) }
func (b both) Detach()                   { b.each(Watcher.Detach) }
func (b both) End(outlived bool)         { b.each(func(w Watcher) { w.End(outlived) }) }
