package doctor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"

	"archimedes/internal/mcp/signin"
	"archimedes/internal/sys/shell"
	"archimedes/internal/term/clipboard"
)

const patience = 10 * time.Second

func (h Home) shell(ctx context.Context) []Finding {
	settings, _, _ := h.settings()
	ran, err := shell.Run(ctx, shell.Command{
		Script: `echo "$0 $BASH_VERSION"`, Dir: h.WorkDir, Env: h.Env, Timeout: patience,
		ShellPath: settings.ShellPath, Prefix: settings.ShellCommandPrefix,
	})
	switch {
	case err != nil:
		return Faults("install bash, or name a shell in the setting shellPath", err)
	case ran.ExitCode != 0 || ran.TimedOut:
		failure := fmt.Errorf("a command fails with code %d\n%s", ran.ExitCode, ran.Output)
		return Faults("correct the settings shellPath and shellCommandPrefix", failure)
	}
	return []Finding{{Text: ran.Output}}
}

func (h Home) git(context.Context) []Finding {
	if path := h.Env.Program("git"); path != "" {
		return []Finding{{Text: path}}
	}
	return []Finding{{Lacking, "git is not on PATH: there are no worktrees or commit messages", "install git"}}
}

func keyring(ctx context.Context) []Finding {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := signin.CheckKeyring(ctx); err != nil {
		const fix = "start and unlock a keyring, such as gnome-keyring or KeePassXC"
		return []Finding{{Lacking, "MCP servers cannot be signed in to: " + err.Error(), fix}}
	}
	return []Finding{{Text: "it answers"}}
}

func (h Home) clipboard(ctx context.Context) []Finding {
	if _, err := clipboard.ReadText(ctx, h.Env); err != nil {
		const fix = "on a desktop, install wl-clipboard or xclip; over SSH, attach a file with @path"
		return []Finding{{Lacking, "images cannot be pasted: " + err.Error(), fix}}
	}
	return []Finding{{Text: "it can be read"}}
}

func (h Home) terminal(context.Context) (findings []Finding) {
	windows, name := runtime.GOOS == "windows", h.Env.Get("TERM")
	profile := colorprofile.Env(h.Env)
	switch {
	case name == "dumb" || name == "" && !windows:
		const fix = "set TERM, as to xterm-256color, or use -p or archimedes studio"
		findings = append(findings, Finding{Lacking, h.named("TERM") + " cannot draw the terminal UI", fix})
	case profile == colorprofile.ANSI && h.Env.Get("NO_COLOR") == "":
		const fix = "set TERM=xterm-256color, or COLORTERM=truecolor, if the terminal has more"
		findings = append(findings, Finding{Lacking, h.named("TERM") + " has 16 colours", fix})
	}
	locale := cmp.Or(h.Env.Get("LC_ALL"), h.Env.Get("LC_CTYPE"), h.Env.Get("LANG"))
	if !windows && !regexp.MustCompile(`(?i)utf-?8`).MatchString(locale) {
		const text = "the locale is not UTF-8, so frames may be drawn wrongly"
		findings = append(findings, Finding{Lacking, text, "set LANG=C.UTF-8"})
	}
	return orSound(findings, strings.TrimSpace(name+" "+profile.String()))
}
