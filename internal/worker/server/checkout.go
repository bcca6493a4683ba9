package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
	"archimedes/internal/worker/wire"
)

// keepLeft is how long a checkout with work that was never handed over waits for its task.
const keepLeft = 14 * 24 * time.Hour

// checkout is a numbered folder of a project, which one task has at a time. The next finds the ignored files, and so a
// warm build, but nothing else of the last. Beside it stand its lock and its claim: the id of the task whose work it
// holds, and then each commit that the agent may have of that.
type checkout struct {
	wire.Claimed
	task wire.Task
	env  environ.Env
	lock *flock.Flock

	mu sync.Mutex
	// store is nil once the checkout may hold work.
	store *store
	// ready says that nothing went wrong in checking out.
	ready bool
	// handed is the last commit that was made of the work, and state is its tree and parent.
	handed, state string
}

// claim returns nil if the task wants only a checkout that it has left, and there is none.
func claim(ctx context.Context, env environ.Env, project string, task wire.Task) (*checkout, error) {
	if err := os.MkdirAll(project, 0o700); err != nil {
		return nil, err
	}
	project = filepath.Join(safefile.RealPath(filepath.Dir(project)), filepath.Base(project))
	numbered := func(n int) *checkout {
		top := filepath.Join(project, strconv.Itoa(n))
		return &checkout{Claimed: wire.Claimed{Top: top}, task: task, env: env, lock: flock.New(top + ".lock")}
	}
	for n := 1; exists(numbered(n).lock.Path()); n++ {
		if c := numbered(n); c.isTasks() {
			// The worker that has it may not know yet that its connection is lost.
			if err := await(ctx, c.lock); err != nil {
				return nil, err
			}
			if c.isTasks() {
				c.Left = true
				return c, nil
			}
			_ = c.lock.Unlock()
		}
	}
	for n := 1; !task.OnlyLeft; n++ {
		c := numbered(n)
		locked, err := c.lock.TryLock()
		if err != nil {
			return nil, err
		}
		if locked && c.isFree() {
			return c, c.take(ctx, project)
		}
		_ = c.lock.Unlock()
	}
	return nil, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (c *checkout) claimFile() string { return c.Top + ".claim" }

func (c *checkout) workDir() string { return filepath.Join(c.Top, c.task.Prefix) }

func (c *checkout) git() git.Runner { return git.In(c.Top, c.env).AsOurselves() }

// isTasks is false if the person has moved the branch, so that the work here does not go on from it.
func (c *checkout) isTasks() bool {
	claim := readList(c.claimFile())
	return len(claim) > 1 && claim[0] == c.task.ID && slices.Contains(claim, c.task.Commit)
}

func (c *checkout) isFree() bool {
	info, err := os.Stat(c.claimFile())
	return err != nil || time.Since(info.ModTime()) > keepLeft
}

func (c *checkout) take(ctx context.Context, project string) (err error) {
	_ = os.Remove(c.claimFile())
	c.store, err = openStore(ctx, c.env, project, c.task.Commit)
	if err == nil {
		c.Has = c.store.commits()
	}
	return err
}

func (c *checkout) receive(_ context.Context, piece []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store == nil {
		return errHoldsWork
	}
	return c.store.receive(piece)
}

var errHoldsWork = errors.New("the checkout holds work that has not been handed over")

func (c *checkout) checkOut(ctx context.Context, asked wire.Checkout) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store == nil {
		return errHoldsWork
	}
	if err := c.store.takeIn(ctx, asked.Commit); err != nil {
		return err
	}
	if !c.ready {
		if err := c.renew(ctx, asked); err != nil {
			return err
		}
	}
	err := c.git().Run(ctx, nil, nil, "checkout", "--quiet", "--force", "-B", asked.Branch, asked.Commit, "--")
	if err == nil && !c.ready { // the second time, these are the set-up's
		err = c.git().Run(ctx, nil, nil, "clean", "-ffdq")
	}
	c.ready = err == nil
	if err != nil && ctx.Err() == nil { // as with a folder that cannot be cleared, which would fail each task in turn
		_ = writeList(c.claimFile(), []string{"unusable"})
	}
	return cmp.Or(err, os.MkdirAll(c.workDir(), 0o755))
}

// renew makes the repository anew. It keeps the index, by which git writes only the files that differ.
func (c *checkout) renew(ctx context.Context, asked wire.Checkout) error {
	dotGit := filepath.Join(c.Top, ".git")
	entries, _ := os.ReadDir(dotGit)
	for _, entry := range entries {
		if entry.Name() != "index" && !strings.HasPrefix(entry.Name(), "sharedindex.") {
			_ = os.RemoveAll(filepath.Join(dotGit, entry.Name()))
		}
	}
	_ = os.RemoveAll(c.TempDir())
	err := errors.Join(initRepository(ctx, c.env, c.Top, asked.Commit), os.MkdirAll(c.TempDir(), 0o700))
	if err != nil {
		return err
	}
	err = errors.Join(os.Mkdir(filepath.Join(dotGit, "hooks"), 0o755), // so that the sandbox can mount it
		writeList(filepath.Join(dotGit, "objects", "info", "alternates"), []string{"../../../store/objects"}))
	if err == nil && asked.Shallow != "" {
		err = writeList(filepath.Join(dotGit, "shallow"), strings.Fields(asked.Shallow))
	}
	if plain := git.In(c.Top, c.env); err == nil && plain.Run(ctx, nil, nil, "config", "user.email") != nil {
		err = errors.Join(plain.Run(ctx, nil, nil, "config", "user.name", "Archimedes"),
			plain.Run(ctx, nil, nil, "config", "user.email", "archimedes@localhost"))
	}
	return err
}

// reserve comes before anything that may change a file. From then on only this task gets the checkout.
func (c *checkout) reserve() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store == nil {
		return nil
	}
	if err := writeList(c.claimFile(), []string{c.task.ID, c.task.Commit}); err != nil {
		return err
	}
	c.store = nil
	return nil
}

func (c *checkout) hand(ctx context.Context, asked wire.Handing, send func(wire.Work) error) error {
	commit, err := c.snapshot(ctx, asked.Subject)
	if err == nil && commit != asked.Since {
		pieces := wire.Pieces(func(piece []byte) error { return send(wire.Work{Piece: piece}) })
		err = pieces.Fill(func(to io.Writer) error { return c.git().Pack(ctx, to, commit, []string{asked.Since}) })
	}
	if err != nil {
		return err
	}
	return send(wire.Work{Commit: commit})
}

// snapshot gives the same commit for as long as nothing changes.
func (c *checkout) snapshot(ctx context.Context, subject string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store != nil { // the model has changed nothing
		return c.task.Commit, nil
	}
	if !exists(filepath.Join(c.Top, ".git")) {
		return "", errors.New("the checkout's repository has been deleted") // git would find one further up
	}
	commit, err := c.git().Snapshot(ctx, subject, nil)
	if err != nil {
		return "", err
	}
	state, err := c.git().Line(ctx, "show", "--no-patch", "--no-show-signature", "--format=%T %P %B", commit, "--")
	if err != nil || state == c.state {
		return c.handed, err
	}
	if err := writeList(c.claimFile(), append(readList(c.claimFile()), commit)); err != nil {
		return "", err
	}
	c.handed, c.state = commit, state
	return commit, nil
}

func (c *checkout) release(context.Context, calls.None) error {
	_ = os.RemoveAll(c.TempDir())
	if err := os.Remove(c.claimFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
