package brief

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
)

const (
	// gitPatience is the longest that a repository holds up a request.
	gitPatience = time.Second
	// maxListBytes keeps the first request small, however many files have changed.
	maxListBytes = 200
)

// repo is the repository round the working directory. It is nil if there is none.
type repo struct {
	dir string
	git git.Runner
}

// findRepo starts no process.
func findRepo(dir string, env environ.Env) *repo {
	if git.Top(dir) == "" {
		return nil
	}
	return &repo{dir, git.In(dir, env).Offline()}
}

// surveys let subagents that start together share one run of git.
type surveys struct{ running singleflight.Group }

func (s *surveys) uncommitted(ctx context.Context, r *repo) string {
	text, _, _ := s.running.Do(r.dir, func() (any, error) { return r.uncommitted(ctx), nil })
	return text.(string)
}

// branch is "" if git cannot say.
func (r *repo) branch(ctx context.Context) string {
	if r == nil {
		return ""
	}
	name, err := r.git.Branch(ctx)
	if err == nil && name == "" {
		return "none, HEAD is detached"
	}
	return fmt.Sprintf("%.100s", strings.ToValidUTF8(name, "?"))
}

// uncommitted lists files in git's short form, which quotes odd names and has the untracked ones last.
func (r *repo) uncommitted(ctx context.Context) string {
	status, err := r.git.WithConfig("color.status=false", "core.quotePath=false", "status.relativePaths=true").
		Status(ctx, "--short", "--no-branch", "--untracked-files=normal")
	if err != nil {
		return "There may be uncommitted changes: git status did not answer."
	}
	if status == "" {
		return "Nothing is uncommitted."
	}
	var list strings.Builder
	left := 0
	for line := range strings.Lines(strings.ToValidUTF8(status, "?")) {
		if list.Len()+len(line) > maxListBytes {
			left++
		} else {
			list.WriteString(line)
		}
	}
	if left > 0 {
		fmt.Fprintf(&list, "(%d more)", left)
	}
	return "Uncommitted:\n" + strings.TrimSuffix(list.String(), "\n")
}
