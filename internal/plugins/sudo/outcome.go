package sudo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/internal/term"
)

// maxPassword is sudo's own limit. It also fits any pipe, so writing one never waits.
const maxPassword = 1023

// job is one use of sudo.
type job struct {
	sudo       string
	invocation invocation
	dir        string
	env        environ.Env
	// scratch is a directory of the user's from which a script can run.
	scratch string
	// timeout does not count the time that password takes.
	timeout  time.Duration
	password func(context.Context) (string, error)
}

type outcome struct {
	code           int
	stdout, stderr tail
	// password is what sudo was given, if it asked. askedAgain says that it then asked for another.
	password   string
	askedAgain bool
	// killed says that the timeout or an abort ended the command, and survivors that some of it is still running.
	killed, survivors bool
}

// verdict is what a run shows of the password.
type verdict int

const (
	unused verdict = iota
	accepted
	rejected
	doubtful
)

// verdict knows that sudo fails with 1, and writes nothing to stdout. With passwd_tries=1 it does not ask again.
func (o *outcome) verdict() verdict {
	switch {
	case o.password == "" || o.killed:
		return unused
	case o.code != 1 || len(o.stdout.kept) > 0:
		return accepted
	case o.askedAgain || strings.Contains(string(o.stderr.kept), "incorrect password attempt"):
		return rejected
	}
	return doubtful
}

// ending is empty for a success.
func (o *outcome) ending(timeout time.Duration) string {
	how := "The command was aborted"
	if o.code == timedOut {
		how = fmt.Sprintf("The command timed out after %s", timeout)
	}
	switch {
	case o.survivors:
		return how + ", but some of its processes could not be killed."
	case o.killed:
		return how + " and was killed."
	case o.code != 0:
		return fmt.Sprintf("Exit code %d.", o.code)
	}
	return ""
}

// tail keeps the end of a stream.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	const limit = shell.MaxBytes / 2
	t.kept = append(t.kept, p...)
	if len(t.kept) > limit {
		t.kept, t.cut = t.kept[len(t.kept)-limit:], true
	}
	return len(p), nil
}

// scrubbed returns clean text without the lines that hold a secret, or may hold the end of one.
func (t *tail) scrubbed(secrets ...string) string {
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(t.kept), "\uFFFD"), "\n"), "\n")
	for i, line := range lines {
		lines[i] = term.Clean(line)
		if slices.ContainsFunc(secrets,
			func(secret string) bool { return secret != "" && strings.Contains(line+"\n"+lines[i], secret) }) {
			lines[i] = "[redacted]"
		}
	}
	if t.cut {
		lines[0] = "[earlier output is left out]"
	}
	return strings.Join(lines, "\n")
}
