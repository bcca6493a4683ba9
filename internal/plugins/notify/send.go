package notify

import (
	"context"
	"encoding/base64"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/sys/environ"
	"archimedes/internal/term"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

const (
	title = "Archimedes"
	// maxBody is in characters, and keeps within the 2,048 bytes that kitty takes at once.
	maxBody   = 160
	toastTime = 20 * time.Second
)

// toastScript reads the body, in base64, from its input, and so never as code. A toast needs a registered
// application, and borrows PowerShell.
const toastScript = `$ErrorActionPreference = 'Stop'; ` +
	`$body = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd())); ` +
	`$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ` +
	`ContentType = WindowsRuntime]; ` +
	`$xml = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02); ` +
	`$lines = $xml.GetElementsByTagName('text'); ` +
	`$null = $lines.Item(0).AppendChild($xml.CreateTextNode('` + title + `')); ` +
	`$null = $lines.Item(1).AppendChild($xml.CreateTextNode($body)); ` +
	`$manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe')` +
	`.Show([Windows.UI.Notifications.ToastNotification]::new($xml))`

func send(terminal view.Terminal, body string) {
	env := terminal.Env()
	body = fmt.Sprintf("%.*s", maxBody, term.OneLine(body))
	if env.Get("WT_SESSION") == "" {
		terminal.Signal(sequence(env, body))
		return
	}
	terminal.Go(func(ctx context.Context) func() {
		if powerShell := env.Program("powershell.exe"); powerShell == "" {
			terminal.Signal(sequence(env, body))
		} else if err := toast(ctx, env, powerShell, body); err != nil {
			terminal.Notify(protocol.SeverityWarning, "the notification was not shown: powershell.exe: "+err.Error())
		}
		return nil
	})
}

// sequence takes a body without control characters. It must not start with a digit, which OSC 9 reads as a command.
func sequence(env environ.Env, body string) string {
	var commands []string
	inITerm := env.Get("TERM_PROGRAM") == "iTerm.app" || env.Get("ITERM_SESSION_ID") != ""
	switch {
	case env.Get("KITTY_WINDOW_ID") != "" || env.Get("TERM") == "xterm-kitty":
		commands = []string{"\x1b]99;i=1:d=0;" + title + "\x1b\\", "\x1b]99;i=1:p=body;" + body + "\x1b\\"}
	case inITerm || env.Get("LC_TERMINAL") == "iTerm2":
		commands = []string{"\x1b]9;" + title + ": " + body + "\a"}
	default:
		commands = []string{"\x1b]777;notify;" + title + ";" + strings.ReplaceAll(body, ";", ",") + "\a"}
	}
	if env.Get("TMUX") != "" {
		for i, command := range commands {
			commands[i] = ansi.TmuxPassthrough(command)
		}
	}
	return strings.Join(commands, "")
}

func toast(ctx context.Context, env environ.Env, powerShell, body string) error {
	ctx, cancel := context.WithTimeout(ctx, toastTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, powerShell, "-NoProfile", "-NonInteractive", "-Command", toastScript)
	cmd.Env, cmd.Stdin = env, strings.NewReader(base64.StdEncoding.EncodeToString([]byte(body)))
	return cmd.Run()
}
