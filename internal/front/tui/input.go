package tui

import (
	"runtime"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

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

// input tells typing from pasting, and single presses from double ones.
type input struct {
	lastText time.Time
	pasting  bool
	previous keys.Key
	// endWait is set while the previous key waits.
	endWait func()

	// armed is the action whose key was the last pressed, at armedAt.
	armed   keys.Action
	armedAt time.Time
}

func keyOf(press tea.KeyPressMsg) keys.Key {
	key := tea.Key(press)
	key.Mod &^= tea.ModCapsLock | tea.ModNumLock | tea.ModScrollLock
	if key.Code < 0x80 {
		key.BaseCode = 0 // the place of a key counts only where its letter is not Latin
	}
	if key.Code == tea.KeyKpEnter {
		key.Code = tea.KeyEnter
	}
	name, _ := keys.Canonical(key.Keystroke())
	return keys.Key{Name: name, Text: key.Text}
}

func (a *App) onKey(key keys.Key) {
	a.plugins.tellKey()
	in, gap := &a.input, time.Since(a.input.lastText)
	previous, waiting := in.previous, in.endWait != nil
	if in.previous = key; waiting {
		in.endWait()
		in.endWait = nil
	}
	pasted := pastedAs(key)
	in.pasting = pasted != "" && a.editing() && (waiting || in.pasting && gap < pasteGap)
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
		a.composer.insert(pasted)
	case waiting:
		a.route(previous)
		a.route(key)
	case (key.Name == "enter" || key.Name == "tab") && gap < burstGap && a.editing() && !a.composer.awaits(key):
		in.endWait = a.after(burstWait, func() {
			in.endWait = nil
			a.route(key)
		})
	default:
		a.route(key)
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

// editing reports whether the editor has the keyboard.
func (a *App) editing() bool { return len(a.dialogs) == 0 && a.finder == nil }

func (a *App) route(key keys.Key) {
	switch {
	case len(a.dialogs) > 0:
		a.dialogs[len(a.dialogs)-1].Key(key)
	case a.fullscreen() && a.scrollKey(key):
	case a.finder != nil:
		a.finderKey(key)
	default:
		a.editorKey(key)
	}
}

func (a *App) onPaste(text string) {
	a.plugins.tellKey()
	if a.input.endWait != nil {
		a.onKey(keys.Key{})
	}
	switch {
	case len(a.dialogs) > 0:
		a.dialogs[len(a.dialogs)-1].Paste(text)
	case a.finder != nil:
		a.finder.query.Paste(text)
		a.find()
	default:
		a.composer.editor.Paste(text)
		a.composer.closeOffer()
		a.plugins.tellPaste(text)
	}
}

func (a *App) scrollKey(key keys.Key) bool {
	_, v := a.stage()
	is := func(action keys.Action) bool { return a.keys.Is(key, action) }
	page := max(v.Height()-2, 1)
	for action, lines := range map[keys.Action]int{
		keys.ScrollPageUp: -page, keys.ScrollPageDown: page, keys.ScrollHalfPageUp: -page / 2, keys.ScrollHalfPageDown: page / 2,
		keys.ScrollLineUp: -1, keys.ScrollLineDown: 1,
	} {
		if is(action) {
			v.Scroll(lines)
			return true
		}
	}
	switch {
	case is(keys.ScrollTop):
		v.ToStart()
	case is(keys.ScrollBottom):
		v.ToEnd()
	case is(keys.ScrollPreviousPrompt):
		v.ToPrompt(-1)
	case is(keys.ScrollNextPrompt):
		v.ToPrompt(1)
	case is(keys.Search):
		a.openFinder()
	default:
		return false
	}
	return true
}

func (a *App) onMouse(message tea.MouseMsg) {
	mouse := message.Mouse()
	_, viewport := a.stage()
	at := term.Point{X: mouse.X, Y: mouse.Y}
	switch message.(type) {
	case tea.MouseWheelMsg:
		viewport.Scroll(a.wheelLines(mouse) * map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[mouse.Button])
	case tea.MouseClickMsg:
		if mouse.Button == tea.MouseLeft {
			viewport.Press(at)
		}
	case tea.MouseMotionMsg:
		viewport.Drag(at)
	case tea.MouseReleaseMsg:
		viewport.Release()
		if selected := viewport.Selected(); a.settings.FullscreenCopyOnSelect && strings.TrimSpace(selected) != "" {
			a.Copy(selected)
		}
	}
}

func (a *App) wheelLines(mouse tea.Mouse) int {
	lines, err := strconv.Atoi(string(a.settings.FullscreenWheelScrollLines))
	if err != nil {
		lines = 3
		if runtime.GOOS == "darwin" {
			lines = 1 // its terminals speed the wheel up themselves
		}
	}
	if mouse.Mod.Contains(tea.ModAlt) {
		lines *= 5
	}
	return min(max(lines, 1), 500)
}
