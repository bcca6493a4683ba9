//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/require"
)

var (
	keyboardRequest = regexp.MustCompile("\x1b\\[[<=>][0-9;]*u")
	keyboardReset   = regexp.MustCompile(`<|=0?[;u]|>0?u`)
)

// fingerTime is the least that a person takes from a letter to Enter. Anything faster is rightly taken for a paste.
const fingerTime = 25 * time.Millisecond

// send passes bytes to the program as they are.
func (s *screen) send(input string) {
	_, err := s.pty.WriteString(input)
	require.NoError(s.t, err)
}

// typeText types, and gives the echo time to start.
func (s *screen) typeText(text string) {
	before := s.text()
	s.send(text)
	s.typed = true
	s.eventually(time.Second, func() bool { return s.text() != before })
}

// submit types a line and presses Enter.
func (s *screen) submit(text string) {
	s.typeText(text)
	s.press("enter")
}

func (s *screen) paste(text string) {
	s.send(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd)
}

// press sends keys, named as in keybindings.json.
func (s *screen) press(keys ...string) {
	for _, key := range keys {
		if key == "enter" && s.typed {
			s.awaitStill(fingerTime)
		}
		before, wasTyped := s.text(), s.typed
		s.send(encodeKey(key))
		s.typed = len(key) == 1 || key == "space"
		if key == "enter" && wasTyped {
			s.eventually(time.Second, func() bool { return s.text() != before })
		}
	}
}

// awaitStill returns once the screen's text has not changed for so long, or has kept changing for two seconds.
func (s *screen) awaitStill(quiet time.Duration) {
	last, since := s.text(), time.Now()
	s.eventually(2*time.Second+quiet, func() bool {
		if now := s.text(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) >= quiet
	})
}

// encodeKey uses xterm's sequences, and the kitty protocol's for the keys that xterm cannot tell apart.
func encodeKey(key string) string {
	modifiers := 0
	for name, bit := range map[string]int{"shift+": 1, "alt+": 2, "ctrl+": 4} {
		if strings.Contains(key, name) {
			key, modifiers = strings.Replace(key, name, "", 1), modifiers|bit
		}
	}
	if final, ok := map[string]string{"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}[key]; ok {
		return fmt.Sprintf("\x1b[1;%d%s", modifiers+1, final)
	}
	if number, ok := map[string]int{"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6}[key]; ok {
		return fmt.Sprintf("\x1b[%d;%d~", number, modifiers+1)
	}
	code, named := map[string]rune{"enter": '\r', "tab": '\t', "escape": 0x1b, "backspace": 0x7f, "space": ' '}[key]
	if !named {
		if runes := []rune(key); len(runes) == 1 {
			code = runes[0]
		} else {
			panic("no such key: " + key)
		}
	}
	switch {
	case modifiers == 0 && key != "escape":
		return string(code)
	case modifiers == 4 && 'a' <= code && code <= 'z' && !strings.ContainsRune("him", code):
		return string(code - 'a' + 1)
	}
	return fmt.Sprintf("\x1b[%d;%du", code, modifiers+1)
}

// mouse reports a button event at a cell. Button 0 is the left one, 32 a drag with it, 64 and 65 the wheel.
func (s *screen) mouse(button byte, x, y int, release bool) {
	s.send(ansi.MouseSgr(button, x, y, release))
}

func (s *screen) click(text string) {
	x, y := s.find(text)
	s.mouse(0, x, y, false)
	s.mouse(0, x, y, true)
}
