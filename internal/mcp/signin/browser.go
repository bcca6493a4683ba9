package signin

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
)

// OpenBrowser opens a web page with the first command of $BROWSER that starts, or else with the system's opener,
// though not over SSH. It does not wait, and a failure is silent: the caller shows the address too.
func OpenBrowser(env environ.Env, address string) {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return
	}
	commands := filepath.SplitList(env.Get("BROWSER"))
	if len(commands) == 0 && env.Get("SSH_CONNECTION") == "" {
		commands = systemOpeners()
	}
	for _, command := range commands {
		words := strings.Fields(command)
		if _, err := exec.LookPath(command); err == nil || len(words) == 0 { // a path may hold spaces
			words = []string{command}
		}
		if !filepath.IsAbs(words[0]) {
			words[0] = env.Program(words[0])
		}
		if i := slices.IndexFunc(words[1:], func(word string) bool { return strings.Contains(word, "%s") }); i >= 0 {
			words[1+i] = strings.Replace(words[1+i], "%s", address, 1)
		} else {
			words = append(words, address)
		}
		cmd := shell.Exec(context.Background(), words[0], words[1:]...)
		cmd.Env = env
		if cmd.Start() == nil {
			go func() { _ = cmd.Wait() }()
			return
		}
	}
}

func systemOpeners() []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"open"}
	case "windows":
		return []string{"rundll32 url.dll,FileProtocolHandler"}
	}
	return []string{"xdg-open", "wslview"}
}
