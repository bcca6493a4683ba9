package shell

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"archimedes/internal/sys/environ"
)

// ShellName is that of the shell which the command would run in, as in "bash", or "" if there is none.
func (c Command) ShellName() string {
	path, err := locate(c)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(path), ".exe")
}

// locate returns the shell that a command runs in.
func locate(command Command) (string, error) {
	env, chosen := command.Env, command.ShellPath
	if chosen == "" && runtime.GOOS == "windows" {
		return findGitBash(env, isProgram)
	}
	if chosen == "" {
		if isProgram("/bin/bash") {
			return "/bin/bash", nil
		}
		return cmp.Or(onPath(env, "bash"), onPath(env, "sh"), "/bin/sh"), nil
	}
	path := env.Abs(command.Dir, NativePath(chosen))
	if filepath.Base(chosen) == chosen {
		path = cmp.Or(onPath(env, chosen), onPath(env, chosen+".exe"))
	}
	if !isProgram(path) {
		return "", fmt.Errorf("shellPath in settings.json is %q, which is no program; correct or remove it", chosen)
	}
	if isWSLLauncher(path) {
		return "",
			errors.New("shellPath in settings.json names the WSL launcher, whose paths differ from the file tools'; " +
				"remove it to use Git Bash, or run Archimedes inside WSL")
	}
	return path, nil
}

// onPath skips relative entries, through which a repository could supply its own shell.
func onPath(env environ.Env, name string) string {
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && isProgram(path) {
			return path
		}
	}
	return ""
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && (runtime.GOOS == "windows" || info.Mode()&0o111 != 0)
}
