package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/internal/worker/wire"
)

// salvagePatience bounds a second connection, which fetches what a lost one has not.
const salvagePatience = time.Minute

// Task is the work of one run, which may take several sessions.
type Task struct {
	// ID is of lower-case letters and digits.
	ID string
	// Repo is the top of the project here, and Prefix leads from there to the working directory.
	Repo, Prefix string
	// Base is the commit from which the work starts, and Branch is where it arrives.
	Base, Branch string
	// Subject is that of the commit with what the agent has not committed.
	Subject string
	// Terms returns those of the gate for a command, or nil.
	Terms func(ctx context.Context) jsonx.Value
}

// Place is where the tools of a session work. Its paths are those of another machine.
type Place struct {
	Worker string
	wire.Machine
	// Top is that of the checkout, in which Dir is the working directory.
	Top, Dir, TempDir string
}

// Env is what is known here of the environment there.
func (p *Place) Env() environ.Env { return environ.Env{"HOME=" + p.Home, "TMPDIR=" + p.TempDir} }

// Session is a task while it has a connection. It is safe for concurrent use.
type Session struct {
	Place
	worker *Worker
	task   Task
	link   *link
	branch *branch

	// changed has a token while the checkout may differ from the branch.
	changed chan struct{}
	// touched says that it may ever have.
	touched atomic.Bool

	stopSaving    func()
	conversations atomic.Int64
}

// Open puts the project on the worker, or finds it there as a lost connection has left it.
func (w *Worker) Open(ctx context.Context, task Task) (*Session, error) {
	s := &Session{worker: w, task: task, branch: openBranch(ctx, task, w.local().Env), changed: make(chan struct{}, 1)}
	var err error
	s.link, err = w.connect(ctx, task.ID)
	if err == nil {
		err = s.explain(s.prepare(ctx))
	} else {
		err = fmt.Errorf("the worker %s cannot be used: %w", w.Name, err)
	}
	if err != nil {
		if s.link != nil {
			s.link.close()
		}
		if s.branch.isNew() { // or its Job may hold work
			s.deleteJob()
		}
		return nil, err
	}
	s.stopSaving = s.keepSaving()
	return s, nil
}

func (s *Session) prepare(ctx context.Context) (err error) {
	s.Worker = s.worker.Name
	s.Machine, err = s.link.describe(ctx)
	if err != nil {
		return err
	}
	claimed, err := s.claim(ctx, s.link, false)
	if err != nil {
		return err
	}
	s.Top, s.Dir, s.TempDir = claimed.Top, path.Join(claimed.Top, s.task.Prefix), claimed.TempDir()
	// Plugins and hooks see these paths, so a worker must not pass one of the person's folders off as its own.
	if !path.IsAbs(s.Top) || path.Clean(s.Top) != s.Top || path.Base(path.Dir(s.Top)) != s.project() {
		return errors.New("it names a checkout that is not the project's")
	}
	if claimed.Left {
		s.noteChange()
		return nil
	}
	// The set-up runs in no sandbox, so it comes before the files that the agent has changed.
	if err := s.checkOut(ctx, s.task.Base, claimed.Has); err != nil {
		return err
	}
	if err := s.setUp(ctx); err != nil || s.branch.isNew() {
		return err
	}
	return s.checkOut(ctx, s.branch.commit(), append(claimed.Has, s.task.Base))
}

// project names the folder of the project's checkouts.
func (s *Session) project() string {
	host, _ := os.Hostname() // without one, projects at the same path share their objects
	plain := func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}
	sum := sha256.Sum256([]byte(host + ":" + s.task.Repo))
	return fmt.Sprintf("%.32s-%x", strings.Map(plain, filepath.Base(s.task.Repo)), sum[:5])
}

func (s *Session) claim(ctx context.Context, l *link, onlyLeft bool) (wire.Claimed, error) {
	return calls.Call[wire.Claimed](ctx, l.Client, wire.Claim, wire.Task{
		Project: s.project(), ID: s.task.ID, Commit: s.branch.commit(), Prefix: s.task.Prefix, OnlyLeft: onlyLeft,
	})
}

func (s *Session) checkOut(ctx context.Context, commit string, has []string) error {
	repo := s.branch.repo
	if !slices.Contains(has, commit) {
		send := wire.Pieces(func(piece []byte) error { return s.link.do(ctx, wire.Receive, piece) })
		if err := send.Fill(func(to io.Writer) error { return repo.Pack(ctx, to, commit, has) }); err != nil {
			return err
		}
	}
	return s.link.do(ctx, wire.CheckOut, wire.Checkout{Branch: s.task.Branch, Commit: commit, Shallow: repo.Shallow(ctx)})
}

func (s *Session) setUp(ctx context.Context) error {
	const shownBytes = 2000
	if s.worker.Setup == "" {
		return nil
	}
	ran, err := s.run(ctx, wire.Command{Script: s.worker.Setup, IsSetup: true}, shell.Command{})
	if err == nil && ran.ExitCode != 0 {
		end := strings.ToValidUTF8(ran.Output[max(0, len(ran.Output)-shownBytes):], "")
		return fmt.Errorf("its setup ended with exit code %d:\n%s", ran.ExitCode, strings.TrimSpace(end))
	}
	return err
}

// Lost is closed when the connection is gone, and Err then says why.
func (s *Session) Lost() <-chan struct{} { return s.link.Life().Done() }

// Err is nil while the connection lasts.
func (s *Session) Err() error {
	if cause := context.Cause(s.link.Life()); cause != nil {
		return fmt.Errorf("the connection to the worker %s was lost: %w", s.worker.Name, cause)
	}
	return nil
}

// explain says whose an error is.
func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(s.Err(), fmt.Errorf("on the worker %s: %w", s.worker.Name, err))
}

// Close brings the work to its branch. After an error the branch has what had arrived, and the worker keeps the rest.
func (s *Session) Close() error {
	s.stopSaving()
	err := s.explain(s.finish(context.Background(), s.link))
	wasLost := s.Err() != nil
	s.link.close()
	if err != nil && wasLost && (!s.touched.Load() || s.salvage()) {
		err = nil
	}
	if err == nil {
		s.deleteJob()
	}
	return err
}

func (s *Session) finish(ctx context.Context, l *link) error {
	if err := s.branch.fetch(ctx, l, true); err != nil {
		return err
	}
	_ = l.do(ctx, wire.Release, calls.None{}) // if not, the checkout is only set aside for longer
	return nil
}

// salvage reports whether a second connection has brought the work.
func (s *Session) salvage() bool {
	ctx, cancel := context.WithTimeout(context.Background(), salvagePatience)
	defer cancel()
	connect := func(ctx context.Context) (*link, error) { return s.worker.connect(ctx, s.task.ID) }
	if s.worker.Kubernetes != nil {
		connect = s.worker.jobOf(s.task.ID).exec // a new pod would have nothing
	}
	l, err := connect(ctx)
	if err != nil {
		return false
	}
	defer l.close()
	claimed, err := s.claim(ctx, l, true)
	return err == nil && claimed.Left && s.finish(ctx, l) == nil
}

func (s *Session) deleteJob() {
	if s.worker.Kubernetes != nil {
		s.worker.jobOf(s.task.ID).delete()
	}
}
