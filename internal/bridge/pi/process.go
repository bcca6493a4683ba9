package pi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/protocol"
)

const (
	startPatience = time.Minute
	// stopPatience covers the adapter's wait for its child.
	stopPatience = 3500 * time.Millisecond
	maxComplaint = 2000
)

var errNoChild = errors.New("the plugins are not running inside Pi")

// Launch says how to start Pi.
type Launch struct {
	Program string
	Args    []string
	Env     environ.Env
	// Package is the directory of our package, and Binary the program that it is to start.
	Package, Binary string
	// Plugins are those that the program has.
	Plugins manifest.List
}

// Unpack puts the package's files in a directory of dir, and returns that. The same files get the same one, for
// which Pi has them compiled.
func Unpack(files fs.FS, dir string) (string, error) {
	sum := sha256.New()
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := fs.ReadFile(files, name) // a directory has none
		_, _ = fmt.Fprintf(sum, "%s %q", name, content)
		return nil
	})
	path := filepath.Join(dir, fmt.Sprintf("%.8x", sum.Sum(nil)))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(dir, "unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, files); err != nil {
		return "", err
	}
	_ = os.Rename(scratch, path) // another process may have been first
	_, err = os.Stat(path)
	return path, err
}

// process is one run of Pi.
type process struct {
	rpc, child peer
	cmd        *exec.Cmd
	stdin      io.Closer
	exited     chan struct{}
	stopping   atomic.Bool
	complaint  firstBytes
}

// start returns once Pi answers. last is the state of the process before, if there was one.
func start(launch Launch, s *session.Session, last protocol.State, r *Remote) (*process, error) {
	private, err := os.MkdirTemp("", "archimedes-")
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(private, "studio")
	listener, err := net.Listen("unix", socket)
	cleanUp := func() { _ = os.RemoveAll(private) }
	if err != nil {
		cleanUp()
		return nil, err
	}
	p := &process{exited: make(chan struct{})}
	p.rpc.absent, p.child.absent = errors.New("Pi has stopped"), errNoChild //nolint:staticcheck // It is a name.
	go p.accept(listener, r)

	args := slices.Concat([]string{"--mode", "rpc", "-e", launch.Package}, launch.Args, sessionFlags(s, last))
	p.cmd = shell.Exec(context.Background(), launch.Program, args...)
	p.cmd.Dir, p.cmd.Stderr, p.cmd.WaitDelay = s.Header().WorkDir, &p.complaint, time.Second
	p.cmd.Env = launch.Env.With(StudioVariable, socket).With("ARCHIMEDES_BIN", launch.Binary)
	stdin, _ := p.cmd.StdinPipe() // Start fails too if there are no descriptors
	stdout, _ := p.cmd.StdoutPipe()
	if err := p.cmd.Start(); err != nil {
		_ = listener.Close()
		cleanUp()
		return nil, err
	}
	p.stdin = stdin
	ended := p.rpc.connect(newStream(stdout, stdin), r.fromPi)
	go func() {
		<-ended
		_ = p.cmd.Wait()
		_ = listener.Close()
		cleanUp()
		close(p.exited)
		if !p.stopping.Load() {
			r.end()
		}
	}()
	return p, p.awaitAnswer()
}

// sessionFlags also keep the model of a session that has no file yet.
func sessionFlags(s *session.Session, last protocol.State) []string {
	if _, err := os.Stat(cmp.Or(last.SessionFile, s.Path())); err == nil {
		return []string{"--session", cmp.Or(last.SessionFile, s.Path())}
	}
	flags := []string{"--session-dir", filepath.Dir(s.Path()), "--session-id", s.Header().ID}
	if last.Model != nil {
		flags = append(flags, "--model", last.Model.String(), "--thinking", string(last.ThinkingLevel))
	}
	return flags
}

func (p *process) awaitAnswer() error {
	answered := make(chan error, 1)
	p.rpc.ask(new(protocol.GetState), func(_ any, err error) { answered <- err })
	var err error
	select {
	case err = <-answered:
	case <-time.After(startPatience):
		err = errors.New("it does not answer")
	}
	if err == nil {
		return nil
	}
	p.stop()
	return fmt.Errorf("starting Pi: %s", cmp.Or(strings.TrimSpace(string(p.complaint)), err.Error()))
}

// accept serves the adapter's child, and the next one if that dies.
func (p *process) accept(listener net.Listener, r *Remote) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		ended := p.child.connect(newStream(conn, conn), r.fromChild)
		p.child.ask(&protocol.Hello{Masks: true}, func(any, error) {})
		<-ended
		_ = conn.Close()
		r.childGone()
	}
}

func (p *process) stop() {
	p.stopping.Store(true)
	_ = p.stdin.Close()
	kill := time.AfterFunc(stopPatience, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	<-p.exited
}

type firstBytes []byte

func (b *firstBytes) Write(text []byte) (int, error) {
	*b = append(*b, text[:min(len(text), maxComplaint-len(*b))]...)
	return len(text), nil
}
