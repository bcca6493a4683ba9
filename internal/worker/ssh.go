package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/worker/wire"
)

// The scripts are for sh. They have no quote but ", no backslash and no newline, so that any login shell hands them on.
const (
	platformStart = "archimedes platform "
	copies        = `dir="${XDG_CACHE_HOME:-$HOME/.cache}/` + wire.Folder + `/bin"; `
	// startScript takes the name of our copy, and our version. It asks one on PATH for its version first, since a release
	// without workers would take "worker" for a prompt.
	startScript = copies + `[ -x "$dir/$1" ] && exec "$dir/$1" worker; echo "` + platformStart + `$(uname -sm)"; ` +
		`have=$(archimedes --version 2>/dev/null </dev/null) || exit 0; [ "$have" = "$2" ] && exec archimedes worker; ` +
		`echo "` + wire.GreetingStart + `$have"`
	// copyScript takes the name and the size of the copy, since a lost connection looks like the end of the file.
	copyScript = copies + `umask 077; mkdir -p "$dir" && cd "$dir" && find . -type f -mtime +30 -exec rm -f {} + && ` +
		`cat >"$1.$$" && [ $(wc -c <"$1.$$") -eq "$2" ] && chmod +x "$1.$$" && mv "$1.$$" "$1"`
)

// ssh asks for no password, which nobody could type, and lends the worker nothing of this machine.
func (w *Worker) ssh(script string, args ...string) []string {
	return slices.Concat([]string{"ssh"}, w.Args, []string{
		"-T", "-a", "-x", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15", "-o", "ClearAllForwardings=yes",
		"-o", "RemoteCommand=none", "-o", "ServerAliveInterval=10",
		"--", w.SSH, "sh -c '" + script + "' sh " + strings.Join(args, " "),
	})
}

func (w *Worker) dialSSH(ctx context.Context, local Local) (*link, error) {
	select {
	case w.dialling <- struct{}{}:
		defer func() { <-w.dialling }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	name, _ := local.copyName()
	l, err := dial(ctx, local.Version, local.Env, w.ssh(startScript, name, local.Version))
	if platform := platformIn(err); platform != "" && !w.canCopy(err) {
		const remedy = "it needs Archimedes %s on the PATH of ssh's commands, and this program cannot run on %.40s: " +
			"install that version there"
		return nil, fmt.Errorf(remedy, local.Version, platform)
	}
	return l, err
}

// connectSSH copies this program there if no worker of its version is.
func (w *Worker) connectSSH(ctx context.Context, local Local) (*link, error) {
	l, err := w.dialSSH(ctx, local)
	if !w.canCopy(err) {
		return l, err
	}
	if w.copying.TryLock() {
		err = w.copyProgram(ctx, local)
	} else {
		w.copying.Lock() // another task is at it
		err = nil
	}
	w.copying.Unlock()
	if err != nil {
		return nil, fmt.Errorf("copy Archimedes there: %w", err)
	}
	return w.dialSSH(ctx, local)
}

func (w *Worker) copyProgram(ctx context.Context, local Local) error {
	path, err := local.Path()
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	name, size := local.copyName()
	return run(ctx, local.Env, w.ssh(copyScript, name, strconv.FormatInt(size, 10)), file)
}

// copyName tells the builds of one version apart.
func (p Program) copyName() (name string, size int64) {
	if p.Path == nil {
		return "none", 0
	}
	path, _ := p.Path()
	info, err := os.Stat(path)
	if err != nil {
		return "none", 0
	}
	return fmt.Sprintf("archimedes-%s-%x-%x", p.Version, info.Size(), info.ModTime().Unix()), info.Size()
}

// canCopy reports whether dialling failed only for want of a program that ours can stand in for.
func (w *Worker) canCopy(err error) bool {
	return w.local().Path != nil && platformIn(err) == runtime.GOOS+"/"+runtime.GOARCH
}

// platformIn returns the platform of a machine that was reached and has no fit worker, in Go's words, or "".
func platformIn(err error) string {
	unfit, ok := errors.AsType[*unfitError](err)
	if !ok {
		return ""
	}
	_, rest, _ := strings.Cut(unfit.preamble, platformStart)
	platform, _, _ := strings.Cut(strings.ToLower(rest), "\n")
	return strings.NewReplacer(" ", "/", "x86_64", "amd64", "aarch64", "arm64").Replace(strings.TrimSpace(platform))
}
