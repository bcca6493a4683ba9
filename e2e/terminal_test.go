//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	xterm "golang.org/x/term"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/tasks"
)

// screenPatience bounds the wait for something to be drawn.
const screenPatience = 20 * time.Second

// screen is a program in a terminal emulator.
type screen struct {
	*world
	cmd *exec.Cmd
	// pty is the emulator's end of the line, and tty the program's, whose settings were cooked at first.
	pty, tty *os.File
	cooked   *xterm.State
	exited   chan struct{}
	masks    []mask
	// typed is set while the last input was text.
	typed bool

	mu       sync.Mutex
	emulator *vt.Emulator
	output   bytes.Buffer
	drawn    chan struct{}
	modes    map[ansi.Mode]bool
	title    string
	// heldBack is the start of a frame whose end has yet to come.
	heldBack []byte
}

// terminal starts our binary, and returns once it has drawn a frame. Every reply then reports the same usage.
func (w *world) terminal(columns, rows int, args ...string) *screen {
	w.t.Helper()
	w.model.Charge(scripted.Usage{Input: 1200, Output: 80})
	s := w.emulate(w.command(archimedes, args...), columns, rows)
	s.await("──")
	return s
}

// emulate starts any command in a dark terminal with 24-bit colour. The world's environment can say otherwise.
func (w *world) emulate(cmd *exec.Cmd, columns, rows int) *screen {
	s := &screen{
		world: w, cmd: cmd, emulator: vt.NewEmulator(columns, rows), modes: map[ansi.Mode]bool{},
		exited: make(chan struct{}), drawn: make(chan struct{}, 1),
	}
	s.paint(true)
	s.emulator.SetCallbacks(vt.Callbacks{
		Title:       func(title string) { s.title = title },
		EnableMode:  func(mode ansi.Mode) { s.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { delete(s.modes, mode) },
	})
	s.pty, s.tty = openPTY(w.t)
	require.NoError(w.t, pty.Setsize(s.pty, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
	var err error
	s.cooked, err = xterm.GetState(int(s.tty.Fd()))
	require.NoError(w.t, err)

	cmd.Env = slices.Concat([]string{"TERM=xterm-256color", "COLORTERM=truecolor"}, cmd.Env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.tty, s.tty, s.tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(w.t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	go func() { _, _ = io.Copy(s, s.pty) }()
	go s.answerQueries()
	w.t.Cleanup(func() {
		s.kill()
		s.hangUp()
		s.emulator.InputPipe().(io.Closer).Close()
	})
	return s
}

// answerQueries passes on the emulator's answers. Like a real terminal, it reads on while a long paste holds them up.
func (s *screen) answerQueries() {
	var answers tasks.Queue
	for {
		answer := make([]byte, 256)
		n, err := s.emulator.Read(answer)
		if err != nil {
			return
		}
		answers.Add(func() { _, _ = s.pty.Write(answer[:n]) })
	}
}

// Write takes the program's output. Like a real terminal, it shows a synchronized frame whole or not at all.
func (s *screen) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ready := slices.Concat(s.heldBack, output)
	s.heldBack = nil
	start := bytes.LastIndex(ready, []byte(ansi.SetModeSynchronizedOutput))
	if start > bytes.LastIndex(ready, []byte(ansi.ResetModeSynchronizedOutput)) {
		ready, s.heldBack = ready[:start], ready[start:]
	}
	s.output.Write(ready)
	select {
	case s.drawn <- struct{}{}:
	default:
	}
	_, err := s.emulator.Write(ready)
	return len(output), err
}

// look runs a function while no output arrives.
func (s *screen) look(at func(*vt.Emulator)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at(s.emulator)
}

// text returns the screen's characters, without the spaces that end its lines.
func (s *screen) text() (text string) {
	s.look(func(e *vt.Emulator) { text = e.String() })
	return text
}

// scrollback returns the lines that have left the top of the normal screen.
func (s *screen) scrollback() (text string) {
	s.look(func(e *vt.Emulator) {
		for _, line := range e.Scrollback().Lines() {
			text += strings.TrimRight(line.String(), " ") + "\n"
		}
	})
	return text
}

// written returns every byte that the program has sent the terminal.
func (s *screen) written() (output string) {
	s.look(func(*vt.Emulator) { output = s.output.String() })
	return output
}

// find returns the cell at which a text last starts on the screen.
func (s *screen) find(text string) (x, y int) {
	s.t.Helper()
	s.await(text)
	whole := s.text()
	before := whole[:max(strings.LastIndex(whole, text), 0)]
	return ansi.StringWidth(before[strings.LastIndexByte(before, '\n')+1:]), strings.Count(before, "\n")
}

// colors returns those of the first character of a text, as "#rrggbb", or "" for the terminal's own.
func (s *screen) colors(text string) (foreground, background string) {
	s.t.Helper()
	hex := func(c color.Color) string {
		if c == nil {
			return ""
		}
		r, g, b, _ := c.RGBA()
		return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
	}
	x, y := s.find(text)
	s.look(func(e *vt.Emulator) {
		foreground, background = hex(e.CellAt(x, y).Style.Fg), hex(e.CellAt(x, y).Style.Bg)
	})
	return foreground, background
}

// eventually reports whether a condition comes to hold. It is tried after each output, and now and then besides.
func (s *screen) eventually(within time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(within); !holds(); {
		if time.Now().After(deadline) {
			return false
		}
		select {
		case <-s.drawn:
		case <-time.After(20 * time.Millisecond):
		}
	}
	return true
}

// until waits for a condition, on the screen or off it.
func (s *screen) until(what string, holds func() bool) {
	s.t.Helper()
	if !s.eventually(screenPatience, holds) {
		s.t.Fatalf("waited in vain for %s; the screen is:\n%s", what, s.text())
	}
}

// await waits until all the texts are on the screen.
func (s *screen) await(texts ...string) {
	s.t.Helper()
	s.until(fmt.Sprintf("%q", texts), func() bool {
		shown := s.text()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) })
	})
}

func (s *screen) awaitGone(text string) {
	s.t.Helper()
	s.until(fmt.Sprintf("%q to go", text), func() bool { return !strings.Contains(s.text(), text) })
}

func (s *screen) awaitWritten(sequence string) {
	s.t.Helper()
	s.until(fmt.Sprintf("the sequence %q", sequence), func() bool { return strings.Contains(s.written(), sequence) })
}

// awaitReply waits for a text, and then for the agent to stop working.
func (s *screen) awaitReply(text string) {
	s.t.Helper()
	s.await(text)
	s.awaitGone("esc stops")
}

func (s *screen) resize(columns, rows int) {
	s.look(func(e *vt.Emulator) {
		e.Resize(columns, rows)
		require.NoError(s.t, pty.Setsize(s.pty, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
	})
}

func (s *screen) paint(dark bool) {
	foreground, background := color.RGBA{0x26, 0x24, 0x1f, 0xff}, color.RGBA{0xff, 0xff, 0xff, 0xff}
	if dark {
		foreground, background = color.RGBA{0xde, 0xdc, 0xd6, 0xff}, color.RGBA{0x16, 0x17, 0x1a, 0xff}
	}
	s.look(func(e *vt.Emulator) {
		e.SetDefaultForegroundColor(foreground)
		e.SetDefaultBackgroundColor(background)
	})
}

// setDark changes the terminal's colours, and says so as terminals do.
func (s *screen) setDark(dark bool) {
	s.paint(dark)
	s.send(ansi.LightDarkReport(dark))
}

func (s *screen) kill() {
	_ = s.cmd.Process.Kill()
	<-s.exited
}

// hangUp closes the line, as closing a window does.
func (s *screen) hangUp() {
	s.tty.Close()
	s.pty.Close()
}

// quit leaves by Ctrl+C twice.
func (s *screen) quit() {
	s.t.Helper()
	s.press("ctrl+c", "ctrl+c")
	assert.Zero(s.t, s.awaitExit())
}

// awaitExit returns the exit code once all output is shown, and checks that the terminal is left as it was found.
func (s *screen) awaitExit() int {
	s.t.Helper()
	s.until("the exit", func() bool {
		select {
		case <-s.exited:
			return true
		default:
			return false
		}
	})
	// Its last words may still be on the line. Terminals ignore the NUL that is sent after them.
	_, err := s.tty.WriteString("\x00")
	require.NoError(s.t, err)
	s.awaitWritten("\x00")
	s.awaitRestored()
	return s.cmd.ProcessState.ExitCode()
}

func (s *screen) awaitRestored() {
	s.t.Helper()
	left := func() (left []string) {
		s.look(func(e *vt.Emulator) {
			for mode := range s.modes {
				if mode != ansi.ModeTextCursorEnable && mode != ansi.ModeAutoWrap {
					left = append(left, fmt.Sprint("mode ", mode))
				}
			}
			if e.CursorHidden() {
				left = append(left, "a hidden cursor")
			}
			// The emulator has no kitty keyboard protocol, so its last request is read from the output.
			if requests := keyboardRequest.FindAllString(s.output.String(), -1); len(requests) > 0 && !keyboardReset.MatchString(requests[len(requests)-1]) {
				left = append(left, "the keyboard protocol")
			}
		})
		if now, err := xterm.GetState(int(s.pty.Fd())); err != nil || *now != *s.cooked {
			left = append(left, "raw mode")
		}
		return left
	}
	s.eventually(screenPatience, func() bool { return len(left()) == 0 })
	require.Empty(s.t, left(), "the terminal was not restored")
}
