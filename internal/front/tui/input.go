package tui

import (
	"runtime"
	"strconv"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"archimedes/internal/front/tui/remote"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
)

// A terminal without bracketed paste sends pasted text as keys, only faster than anyone types.
const (
	// burstGap is the most time between two keys that were sent together.
	burstGap = 10 * time.Millisecond
	// burstWait is how long an Enter or a Tab at the end of such keys waits for more of them.
	burstWait = 40 * time.Millisecond
	// pasteGap is the longest pause within such a paste, once it has had a line break or a tab.
	pasteGap = 250 * time.Millisecond
)

// input takes keys, pastes and the mouse to what has the focus, and tells typing from pasting.
type input struct {
	core    *core
	window  *ownWindow
	actions *actions

	lastText time.Time
	pasting  bool
	previous keys.Key
	// endWait is set while the previous key waits.
	endWait func()
}

func keyOf(press uv.KeyPressEvent) keys.Key {
	key := uv.Key(press)
	key.Mod &^= uv.ModCapsLock | uv.ModNumLock | uv.ModScrollLock
	if key.Code < 0x80 {
		key.BaseCode = 0 // the place of a key counts only where its letter is not Latin
	}
	if key.Code == uv.KeyKpEnter {
		key.Code = uv.KeyEnter
	}
	name, _ := keys.Canonical(key.Keystroke())
	return keys.Key{Name: name, Text: key.Text}
}

func (in *input) onKey(key keys.Key) {
	in.core.views.TellKey()
	w, gap := in.window, time.Since(in.lastText)
	previous, waiting := in.previous, in.endWait != nil
	in.previous = key
	if waiting {
		in.endWait()
		in.endWait = nil
	}
	pasted, direct := pastedAs(key), w.editing() && in.core.remote.Scene().Editor == nil
	in.pasting = pasted != "" && direct && (waiting || in.pasting && gap < pasteGap)
	if key.Text != "" || in.pasting {
		in.lastText = time.Now()
	}

	switch {
	case in.pasting:
		if previous.Name == "enter" && key.Name == "ctrl+j" {
			pasted = "" // the second half of CRLF
		}
		if waiting {
			pasted = pastedAs(previous) + pasted
		}
		in.core.remote.InTurn(func() { w.composer.Insert(pasted) })
	case waiting:
		in.route(previous)
		in.route(key)
	case (key.Name == "enter" || key.Name == "tab") && gap < burstGap && direct &&
		!w.composer.Completion.Awaits(key):
		in.endWait = in.core.After(burstWait, func() {
			in.endWait = nil
			in.route(key)
		})
	default:
		in.route(key)
	}
}

// pastedAs returns the character that a key stands for if it is part of a paste.
func pastedAs(key keys.Key) string {
	switch key.Name {
	case "enter", "ctrl+j":
		return "\n"
	case "tab":
		return "\t"
	}
	return key.Text
}

func (in *input) route(key keys.Key) {
	w, bound := in.window, in.core.keys
	if dialog := in.core.Top(); dialog != nil {
		dialog.Key(key)
		return
	}
	scrolls := w.display.Fullscreen() && !in.core.remote.Scene().Focused
	scrolled := scrolls && w.viewport.Key(bound, key)
	switch {
	case scrolled:
	case scrolls && bound.Is(key, keys.Search):
		if w.finder == nil {
			w.finder = newFinder(w.viewport)
		}
	case w.finder != nil:
		if open := w.finder.key(bound, key); !open {
			w.finder = nil
		}
	default:
		if offered := in.offer(remote.Input{Key: key}); !offered {
			in.actions.key(key)
		}
	}
}

func (in *input) onPaste(text string) {
	in.core.views.TellKey()
	if in.endWait != nil {
		in.onKey(keys.Key{})
	}
	switch dialog := in.core.Top(); {
	case dialog != nil:
		dialog.Paste(text)
	case in.window.finder != nil:
		in.window.finder.paste(text)
	default:
		if offered := in.offer(remote.Input{Paste: text}); !offered {
			in.pasteInEditor(text)
		}
	}
}

func (in *input) pasteInEditor(text string) {
	in.window.composer.Paste(text)
	in.core.views.TellPaste(text)
}

func (in *input) onMouse(message uv.MouseEvent) {
	mouse := message.Mouse()
	viewport := in.window.shown()
	at := term.Point{X: mouse.X, Y: mouse.Y}
	switch message.(type) {
	case uv.MouseWheelEvent:
		direction := map[uv.MouseButton]int{uv.MouseWheelUp: -1, uv.MouseWheelDown: 1}[mouse.Button]
		viewport.Scroll(in.wheelLines(mouse) * direction)
	case uv.MouseClickEvent:
		if mouse.Button == uv.MouseLeft {
			viewport.Press(at)
		}
	case uv.MouseMotionEvent:
		viewport.Drag(at)
	case uv.MouseReleaseEvent:
		viewport.Release()
		selected := viewport.Selected()
		if in.core.settings.FullscreenCopyOnSelect && strings.TrimSpace(selected) != "" {
			in.core.Copy(selected)
		}
	}
}

func (in *input) wheelLines(mouse uv.Mouse) int {
	lines, err := strconv.Atoi(string(in.core.settings.FullscreenWheelScrollLines))
	if err != nil {
		lines = 3
		if runtime.GOOS == "darwin" {
			lines = 1 // its terminals speed the wheel up themselves
		}
	}
	if mouse.Mod.Contains(uv.ModAlt) {
		lines *= 5
	}
	return min(max(lines, 1), 500)
}
