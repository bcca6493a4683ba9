package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/watch"
)

const (
	// maxArgumentBytes stays under Linux's limit of 128 KB for one argument.
	maxArgumentBytes = 100 << 10
	killedCode       = 128 + int(syscall.SIGKILL)
)

// process is a running shell.
type process struct {
	cmd  *exec.Cmd
	tree tree
	// scriptFile holds a script that could not be an argument.
	scriptFile string
	// nowhere is "" unless the working directory is gone.
	nowhere nowhere
	// listener and unwatch are nil unless its calls are watched. unwatch reports whether any process outlives the watching.
	listener *watch.Listener
	unwatch  func() (outlived bool)
	// box is nil unless it is confined.
	box *sandbox.Box
}

type exit struct {
	code int
	// killedFor is the cause of the context's end, if that is what ended the shell.
	killedFor error
}

func launch(command Command, watcher Watcher, stdout, stderr io.Writer) (_ *process, err error) {
	script := command.Script
	if command.Prefix != "" {
		script = command.Prefix + "\n" + script
	}
	if strings.ContainsRune(script, 0) {
		return nil, errors.New("a shell cannot run a command that holds a NUL byte; " +
			`spell it as an escape, such as printf '\0'`)
	}
	shell, err := locate(command)
	if err != nil {
		return nil, err
	}
	p := &process{}
	defer func() {
		if err != nil {
			p.tidy()
		}
	}()
	_, err = os.Stat(cmp.Or(command.Dir, "."))
	if errors.Is(err, os.ErrNotExist) {
		p.nowhere, err = newNowhere(tempDir(command.Env))
		command.Dir, script = string(p.nowhere), leaveNowhere+script
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run commands in the working directory: %w", err)
	}
	// The blank keeps a script that starts with a dash from being taken for an option.
	args := []string{shell, "-c", " " + script}
	msys := runtime.GOOS == "windows" && isPOSIXShell(shell)
	if msys {
		script = redirectNul(script)
	}
	// Git Bash silently cuts an argument at 8 KB, and splits and globs it by rules of its own.
	if msys || len(script) > maxArgumentBytes {
		p.scriptFile, err = saveScript(tempDir(command.Env), script)
		if err != nil {
			return nil, fmt.Errorf("save the command for the shell: %w", err)
		}
		args = []string{shell, filepath.ToSlash(p.scriptFile)}
	}
	p.cmd = &exec.Cmd{
		Path: shell, Args: args, Dir: command.Dir, Env: command.Env.With("PWD", command.Dir),
		Stdin: command.stdin, Stdout: stdout, Stderr: stderr, WaitDelay: time.Second,
	}
	if err = p.start(command, watcher); err != nil {
		return nil, fmt.Errorf("start the shell: %w", err)
	}
	return p, nil
}

func (p *process) start(command Command, watcher Watcher) (err error) {
	if command.policy != nil {
		return p.startConfined(command, watcher)
	}
	if watcher != nil {
		if !needsPrivileges(command) {
			if err := p.startWatched(watcher, command.Leftovers); !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
		watcher.Unwatched(command.Background)
	}
	p.tree, err = startTree(p.cmd)
	return err
}

// wait returns when the shell has exited, and kills its tree if ctx ends first.
func (p *process) wait(ctx context.Context) exit {
	defer p.tidy()
	killed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		p.tree.kill()
		close(killed)
	})
	if p.unwatch != nil {
		watch.AwaitExit(p.cmd.Process.Pid)
	}
	_ = p.cmd.Wait() // ProcessState tells more than the error.
	result := exit{code: p.cmd.ProcessState.ExitCode()}
	if p.cmd.ProcessState != nil {
		if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			result.code = 128 + int(status.Signal())
		}
	}
	if !stop() {
		<-killed
		result.killedFor = context.Cause(ctx)
	}
	return result
}

func (p *process) tidy() {
	if p.box != nil && p.box.Listener == nil {
		p.box.Close()
	}
	if p.nowhere != "" {
		p.nowhere.remove()
	}
	if p.scriptFile != "" {
		_ = os.Remove(p.scriptFile)
	}
}

func saveScript(dir, script string) (string, error) {
	file, err := os.CreateTemp(dir, "archimedes-*.sh")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(script)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

func tempDir(env environ.Env) string {
	if dir := env.Get("TMPDIR"); filepath.IsAbs(dir) {
		return dir
	}
	return os.TempDir()
}
