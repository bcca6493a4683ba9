package display

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"

	xterm "golang.org/x/term"

	"archimedes/internal/term"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// Modes are what a frame wants of the terminal besides its lines.
type Modes struct {
	Title    string
	Progress bool
}

const (
	keyboardFlags = ansi.KittyDisambiguateEscapeCodes | ansi.KittyReportAlternateKeys
	enterModes    = ansi.SetModeBracketedPaste + ansi.SetModeLightDark + ansi.SetModifyOtherKeys2
	leaveModes    = ansi.ResetModeBracketedPaste + ansi.ResetModeLightDark + ansi.ResetModifyOtherKeys + ansi.ShowCursor
	enterWhole    = ansi.SetModeAltScreenSaveCursor + ansi.SetModeMouseButtonEvent + ansi.SetModeMouseExtSgr
	leaveWhole    = ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseExtSgr + ansi.ResetModeAltScreenSaveCursor
)

// hold is the application's use of the terminal, from Acquire to Release.
type hold struct {
	console uv.Console
	reader  *reader
	resizes chan os.Signal
	painter painter
	modes   Modes
	// clusters says that the terminal has been told to measure text as we do.
	clusters bool
	// out is kept between frames.
	out []byte
}

// Acquire takes the terminal: it makes it raw, sets its modes, and reads it.
func (d *Display) Acquire() (err error) {
	h := &hold{console: uv.NewConsole(d.in, d.out, d.env), resizes: make(chan os.Signal, 1)}
	if _, err := h.console.MakeRaw(); err != nil {
		return fmt.Errorf("take the terminal: %w", err)
	}
	h.reader, err = startReader(d.in, d.env, d.queue, &d.Listener)
	if err != nil {
		return errors.Join(fmt.Errorf("read the terminal: %w", err), h.console.Restore())
	}
	notifyResizes(h.resizes)
	go func() {
		for range h.resizes {
			d.queue.Post(func() { d.Listener.Event(uv.WindowSizeEvent{}) })
		}
	}()
	d.hold = h
	d.measure()
	queries := d.colorQueries()
	if program := d.env.Get("TERM_PROGRAM"); program != "Apple_Terminal" && (program != "" || d.env.Get("SSH_TTY") == "") {
		queries += ansi.RequestModeUnicodeCore // which that one would print, and over ssh it may be that one
	}
	h.painter.whole = d.Fullscreen()
	d.Write(enterModes + h.enterScreen() + h.reader.ask(queries))
	return nil
}

// Release takes the frame away, and leaves the terminal as Acquire found it.
func (d *Display) Release() {
	h := d.hold
	if h == nil {
		return
	}
	d.hidePictures()
	out := h.leaveScreen() + h.change(Modes{}) + leaveModes
	if h.clusters {
		out += ansi.ResetModeUnicodeCore
	}
	d.Write(out)
	signal.Stop(h.resizes)
	close(h.resizes)
	h.reader.stop()
	_ = h.console.Restore() // a terminal that refuses is gone
	d.hold = nil
}

// TakeOver is Acquire for a terminal that another display has. What it sends still comes through that one's queue.
func (d *Display) TakeOver(other *Display) {
	d.hold, other.hold = other.hold, nil
	other.Listener = d.Listener
	d.Resized()
}

// Lend lets another program have the terminal while use runs.
func (d *Display) Lend(use func()) {
	d.Release()
	use()
	if err := d.Acquire(); err != nil {
		d.Listener.Failed(err)
	}
}

// enterScreen sets the keyboard too, of whose modes each screen has its own.
func (h *hold) enterScreen() string {
	if h.painter.whole {
		return enterWhole + ansi.EraseEntireScreen + ansi.PushKittyKeyboard(keyboardFlags)
	}
	return ansi.PushKittyKeyboard(keyboardFlags)
}

func (h *hold) leaveScreen() string {
	if h.painter.whole {
		return ansi.PopKittyKeyboard(1) + leaveWhole
	}
	return string(h.painter.erase(nil)) + ansi.PopKittyKeyboard(1)
}

func (h *hold) change(to Modes) (sequences string) {
	if to.Title != h.modes.Title {
		sequences += ansi.SetWindowTitle(to.Title)
	}
	if to.Progress && !h.modes.Progress {
		sequences += ansi.SetIndeterminateProgressBar
	} else if h.modes.Progress && !to.Progress {
		sequences += ansi.ResetProgressBar
	}
	h.modes = to
	return sequences
}

// Paint shows a frame. The lines above it go to the scrollback.
func (d *Display) Paint(above []string, frame term.Frame, modes Modes) {
	h := d.hold
	if h == nil {
		return
	}
	h.out = append(h.out[:0], h.change(modes)...)
	if h.painter.whole != d.Fullscreen() {
		h.out = append(h.out, h.leaveScreen()...)
		h.painter = painter{whole: d.Fullscreen()}
		h.out = append(h.out, h.enterScreen()...)
	}
	h.painter.width = d.Screen.Width
	h.out = h.painter.paint(h.out, above, frame)
	if len(h.out) == 0 {
		return
	}
	if _, err := d.out.Write(d.reduced(h.out)); err != nil {
		d.Listener.Failed(fmt.Errorf("write to the terminal: %w", err))
	}
}

// reduced has only the colours that the terminal can show.
func (d *Display) reduced(text []byte) []byte {
	if d.Profile == colorprofile.TrueColor {
		return text
	}
	var out bytes.Buffer
	_, _ = (&colorprofile.Writer{Forward: &out, Profile: d.Profile}).Write(text) // a buffer takes all
	return out.Bytes()
}

// repaint has the next frame drawn whole.
func (d *Display) repaint() {
	if d.hold != nil {
		d.hold.painter.stale = true
	}
}

// measure keeps the size that it has where the terminal gives none.
func (d *Display) measure() {
	width, height, _ := xterm.GetSize(int(d.out.Fd()))
	d.Screen.Width, d.Screen.Height = cmp.Or(width, d.Screen.Width), cmp.Or(height, d.Screen.Height)
}

// Resized comes when the terminal has another size, and may have moved what it shows.
func (d *Display) Resized() {
	d.measure()
	d.repaint()
}

// LearnMode takes the terminal's answer about a mode.
func (d *Display) LearnMode(report uv.ModeReportEvent) {
	if d.hold != nil && report.Mode == ansi.ModeUnicodeCore && report.Value == ansi.ModeReset {
		d.hold.clusters = true
		d.Write(ansi.SetModeUnicodeCore)
		d.repaint()
	}
}
