package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
	"archimedes/internal/worker/wire"
)

const (
	// maxWork bounds the pack of one task's changes.
	maxWork = 2 << 30
	// savePause gathers the changes of calls that follow each other closely.
	savePause = 500 * time.Millisecond
)

// branch is where a task's work arrives. It is for one goroutine at a time.
type branch struct {
	repo git.Runner
	task Task
	// temp is the directory for a pack on its way in.
	temp string
	// tip is "" while there is no such branch.
	tip string
}

func openBranch(ctx context.Context, task Task, env environ.Env) *branch {
	repo := git.In(task.Repo, env).AsOurselves()
	return &branch{repo: repo, task: task, temp: env.Get("TMPDIR"), tip: repo.Tip(ctx, task.Branch)}
}

func (b *branch) commit() string { return cmp.Or(b.tip, b.task.Base) }

func (b *branch) isNew() bool { return b.commit() == b.task.Base }

// fetch moves the branch to the work as it is. The worker gives objects and one id, and has no say in where they go.
func (b *branch) fetch(ctx context.Context, l *link, final bool) error {
	pack, err := os.CreateTemp(b.temp, "archimedes-pack-")
	if err != nil {
		return err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	var commit string
	var size int64
	asked := wire.Handing{Since: b.commit(), Subject: b.task.Subject, Final: final}
	err = calls.Follow(ctx, l.Client, wire.Hand, asked, func(work wire.Work) error {
		commit = work.Commit
		size += int64(len(work.Piece))
		if size > maxWork {
			return fmt.Errorf("its changes are larger than %d GB", maxWork>>30)
		}
		_, err := pack.Write(work.Piece)
		return err
	})
	switch {
	case err != nil || commit == b.commit():
		return err
	case !git.IsID(commit):
		return errors.New("it named no commit")
	}
	// A git that is killed leaves its lock behind, and this one might have moved the branch.
	return b.take(context.WithoutCancel(ctx), io.NewSectionReader(pack, 0, size), commit)
}

func (b *branch) take(ctx context.Context, pack io.Reader, commit string) error {
	repo, ref := b.repo.Offline(), "refs/heads/"+b.task.Branch
	// Being strict refuses objects that are missing, and paths such as ../x and .git/hooks/x.
	if err := repo.Run(ctx, pack, nil, "unpack-objects", "-q", "--strict"); err != nil {
		return fmt.Errorf("its work was refused: %w", err)
	}
	if err := repo.Run(ctx, nil, nil, "rev-list", "--objects", "--quiet", commit, "^"+b.commit(), "--"); err != nil {
		return fmt.Errorf("its work is not whole: %w", err)
	}
	// Naming the old commit keeps any that the person has added meanwhile.
	update, tip := []string{"update-ref", "--no-deref", ref, commit, b.tip}, commit
	if commit == b.task.Base {
		update, tip = []string{"update-ref", "--no-deref", "-d", ref, b.tip}, ""
	}
	if err := repo.Run(ctx, nil, nil, update...); err != nil {
		return err
	}
	b.tip = tip
	return nil
}

func (s *Session) noteChange() {
	s.touched.Store(true)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// keepSaving brings changes home while the model thinks, since a container may take its files with it.
func (s *Session) keepSaving() (stop func()) {
	ctx, cancel := context.WithCancel(s.link.Life())
	var saving sync.WaitGroup
	saving.Go(func() {
		for {
			select {
			case <-s.changed:
			case <-ctx.Done():
				return
			}
			select {
			case <-time.After(savePause):
				_ = s.branch.fetch(s.link.Life(), s.link, false) // Close tries again, and says what is wrong
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		saving.Wait()
	}
}
