package picture

import (
	"fmt"
	"strings"

	"archimedes/internal/sys/environ"
)

// Protocol is a terminal's way to show sharp images.
type Protocol int

// The protocols.
const (
	None Protocol = iota
	Kitty
	ITerm2
)

const (
	// kittyChunk is the most base64 that one of kitty's commands may carry.
	kittyChunk = 4096
	// firstID keeps clear of the ids of images that other programs left in the scrollback, which count from 1.
	firstID = 0x41_5200
)

// Detect goes by the terminal.images setting, then by PI_IMAGE_PROTOCOL, and then by the terminal's own variables.
func Detect(env environ.Env, setting string) Protocol {
	for _, chosen := range []string{setting, env.Get("PI_IMAGE_PROTOCOL")} {
		switch strings.ToLower(chosen) {
		case "kitty":
			return Kitty
		case "iterm2":
			return ITerm2
		case "false", "none", "0":
			return None
		}
	}
	name := strings.ToLower(env.Get("TERM"))
	multiplexed := env.Get("TMUX")+env.Get("STY")+env.Get("ZELLIJ") != ""
	if multiplexed || strings.HasPrefix(name, "tmux") || strings.HasPrefix(name, "screen") {
		return None // a multiplexer would not move or clip the image with its pane
	}
	// These two name the innermost terminal. Other variables are inherited by any that is started from it.
	switch program := strings.ToLower(env.Get("TERM_PROGRAM")); {
	case name == "xterm-kitty" || name == "xterm-ghostty":
		return Kitty
	case program == "kitty" || program == "ghostty" || program == "wezterm" || program == "warpterminal":
		return Kitty
	case program == "iterm.app" || program == "" && env.Get("LC_TERMINAL") == "iTerm2":
		return ITerm2
	}
	return None
}

// Place returns the sequence that lays the sharp image over the cells at the cursor, and asks for no answer. The
// cursor may move. An image with the same id, a small positive number, is replaced.
func (p *Picture) Place(protocol Protocol, id int) string {
	switch protocol {
	case Kitty:
		var out strings.Builder
		keys := fmt.Sprintf("a=T,f=100,i=%d,c=%d,r=%d,C=1,", firstID+id, p.Columns, p.Rows)
		for rest := p.png; rest != ""; keys = "" {
			chunk := rest[:min(len(rest), kittyChunk)]
			rest = rest[len(chunk):]
			fmt.Fprintf(&out, "\x1b_G%sq=2,m=%d;%s\x1b\\", keys, min(len(rest), 1), chunk)
		}
		return out.String()
	case ITerm2:
		size := len(strings.TrimRight(p.png, "=")) * 3 / 4
		return fmt.Sprintf("\x1b]1337;File=inline=1;size=%d;width=%d;height=%d;preserveAspectRatio=0:%s\a", size,
			p.Columns, p.Rows, p.png)
	}
	return ""
}

// Remove returns the sequence that takes an image away and frees it. iTerm2 has none: its images go when their cells
// are drawn again.
func Remove(protocol Protocol, id int) string {
	if protocol != Kitty {
		return ""
	}
	return fmt.Sprintf("\x1b_Ga=d,d=I,i=%d,q=2\x1b\\", firstID+id)
}
