package footer

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
)

const gitPatience = 10 * time.Second

// repo is the state of a repository. Outside one it is zero.
type repo struct {
	// branch is the start of a commit's id if HEAD is detached.
	branch string
	// worktree is the directory name of a linked worktree.
	worktree string
	// counted is unset if git could name the branch but not look at the files.
	counted                                    bool
	staged, unstaged, untracked, ahead, behind int
}

// reader only looks. It runs in projects that nobody has trusted, so it starts no program that their
// configuration names.
type reader struct {
	dir string
	env environ.Env
}

func (g reader) git() git.Runner { return git.In(g.dir, g.env).Offline() }

func (g reader) read(ctx context.Context) (r repo) {
	limited, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	out, err := g.git().Output(limited, "rev-parse", "--git-dir", "--show-toplevel")
	gitDir, top, _ := strings.Cut(strings.TrimSpace(out), "\n")
	if err != nil {
		return repo{}
	}
	if filepath.Base(filepath.Dir(gitDir)) == "worktrees" && filepath.Base(gitDir) != ".git" {
		r.worktree = filepath.Base(top)
	}
	if out, err := g.git().Status(limited, "--porcelain=v2", "--branch", "-z"); err == nil {
		return r.withStatus(out)
	}
	limited, cancel = context.WithTimeout(ctx, gitPatience)
	defer cancel()
	r.branch, _ = g.git().Branch(limited)
	return r
}

func (r repo) withStatus(porcelain string) repo {
	var commit string
	for record := range strings.SplitSeq(porcelain, "\x00") {
		kind, rest, _ := strings.Cut(record, " ")
		field, value, _ := strings.Cut(rest, " ")
		switch {
		case kind == "?":
			r.untracked++
		case kind == "u":
			r.unstaged++
		case kind == "1" && len(field) == 2:
			if field[0] != '.' {
				r.staged++
			}
			if field[1] != '.' {
				r.unstaged++
			}
		case field == "branch.oid":
			commit = value
		case field == "branch.head":
			r.branch = value
		case field == "branch.ab":
			_, _ = fmt.Sscanf(value, "+%d -%d", &r.ahead, &r.behind)
		}
	}
	r.counted = true
	if r.branch == "(detached)" {
		r.branch = "@" + commit[:min(len(commit), 7)]
	}
	return r
}
