//go:build unix

package sudo

import (
	"os"
	"path/filepath"
	"syscall"
)

// The helper says that it is waiting, and then passes on one line. The shell's own commands put nothing in an argv.
const helper = `#!/bin/sh
echo >"${0%/*}/asks"
IFS= read -r line <"${0%/*}/answers" && [ -n "$line" ] && printf '%s\n' "$line"
`

// askpass hands sudo a password over a named pipe, when and only when sudo asks. "sudo -S" would share stdin with the
// command, which gets the password whenever sudo turns out not to need it.
type askpass struct {
	dir string
	// Both are open for reading and writing, so that neither side ever waits in open.
	asks, answers *os.File
}

func newAskpass(scratch string) (_ *askpass, err error) {
	a := new(askpass)
	if err = os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	a.dir, err = os.MkdirTemp(scratch, "sudo-")
	if err != nil {
		return nil, err
	}
	if err = os.WriteFile(a.program(), []byte(helper), 0o700); err == nil {
		a.asks, err = a.pipe("asks")
	}
	if err == nil {
		a.answers, err = a.pipe("answers")
	}
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *askpass) program() string { return filepath.Join(a.dir, "askpass") }

func (a *askpass) pipe(name string) (*os.File, error) {
	path := filepath.Join(a.dir, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// requests delivers one value each time that sudo asks, until stop is called.
func (a *askpass) requests() (asked <-chan struct{}, stop func()) {
	requests := make(chan struct{})
	go func() {
		defer close(requests)
		for mark := make([]byte, 1); ; requests <- struct{}{} {
			if n, _ := a.asks.Read(mark); n == 0 || mark[0] != '\n' {
				return
			}
		}
	}()
	return requests, func() {
		_, _ = a.asks.WriteString("x") // on macOS, closing a named pipe does not end a read of it
		for range requests {           //nolint:revive // a request that comes now has no sudo behind it
		}
	}
}

// answer with "" makes sudo give up, without a further attempt on the account.
func (a *askpass) answer(password string) { _, _ = a.answers.WriteString(password + "\n") }

func (a *askpass) close() {
	_ = a.asks.Close()
	_ = a.answers.Close()
	_ = os.RemoveAll(a.dir)
}
