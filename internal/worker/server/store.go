package server

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
)

// keptCommits bounds those of which a store says that it has them.
const keptCommits = 64

// store holds the objects that the checkouts of one project share. It has no refs, so git must never prune it.
type store struct {
	dir string
	env environ.Env
	// lock is held from when the agent is told what is there until it has sent the rest, so that of several first
	// tasks only one sends the history.
	lock *flock.Flock
	// pack is what has been received and not taken in.
	pack *os.File
}

func openStore(ctx context.Context, env environ.Env, project, commit string) (*store, error) {
	s := &store{dir: filepath.Join(project, "store"), env: env, lock: flock.New(filepath.Join(project, "store.lock"))}
	if err := await(ctx, s.lock); err != nil {
		return nil, err
	}
	if len(s.commits()) == 0 {
		if err := initRepository(ctx, env, s.dir, commit, "--bare"); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

// initRepository makes one for ids like that of a commit.
func initRepository(ctx context.Context, env environ.Env, dir, commit string, flags ...string) error {
	const sha256Length = 64
	if len(commit) == sha256Length {
		flags = append(flags, "--object-format=sha256")
	}
	args := slices.Concat([]string{"init", "--quiet", "--template="}, flags, []string{dir})
	return git.In(filepath.Dir(dir), env).Run(ctx, nil, nil, args...)
}

func await(ctx context.Context, lock *flock.Flock) error {
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	return err
}

func (s *store) commits() []string { return readList(filepath.Join(s.dir, "commits")) }

func (s *store) receive(piece []byte) (err error) {
	if s.pack == nil {
		s.pack, err = os.CreateTemp(s.dir, "incoming-")
		if err != nil {
			return err
		}
		_ = os.Remove(s.pack.Name()) // it then goes with the process, however that ends
	}
	_, err = s.pack.Write(piece)
	return err
}

// takeIn adds what has been received, which completes a commit, and lets the next task in.
func (s *store) takeIn(ctx context.Context, commit string) error {
	defer s.close()
	if s.pack == nil {
		return nil
	}
	if err := await(ctx, s.lock); err != nil {
		return err
	}
	// Git slows down with many packs, and with many loose objects.
	const smallPack = 1 << 20
	args := []string{"index-pack", "--stdin", "--fix-thin"}
	size, _ := s.pack.Seek(0, io.SeekEnd)
	if size < smallPack && len(s.commits()) > 0 {
		args = []string{"unpack-objects", "-q"}
	}
	repo := git.In(s.dir, s.env).WithEnv("GIT_DIR", s.dir)
	if err := repo.Run(ctx, io.NewSectionReader(s.pack, 0, size), nil, args...); err != nil {
		return err
	}
	commits := append(s.commits(), commit)
	return writeList(filepath.Join(s.dir, "commits"), commits[max(0, len(commits)-keptCommits):])
}

func (s *store) close() {
	if s.pack != nil {
		_ = s.pack.Close()
		s.pack = nil
	}
	_ = s.lock.Unlock()
}

func readList(path string) []string {
	text, _ := os.ReadFile(path) // one that is missing is empty
	return strings.Fields(string(text))
}

func writeList(path string, lines []string) error {
	if err := os.WriteFile(path+".new", []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
