package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// AsOurselves is for commits of our own, which must not fail for a missing identity or key, nor start a clean-up.
func (r Runner) AsOurselves() Runner {
	return r.WithConfig("commit.gpgSign=false", "gc.auto=0", "maintenance.auto=false",
		"user.name=Archimedes", "user.email=archimedes@localhost")
}

// Line is Output without the end of the last line.
func (r Runner) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Output(ctx, args...)
	return strings.TrimRight(out, "\n"), err
}

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r Runner) Tip(ctx context.Context, branch string) string {
	id, _ := r.Line(ctx, "show-ref", "--verify", "--hash", "refs/heads/"+branch)
	return id
}

// AddAll stages the whole work tree. It leaves out each repository within that has no commit, over which git would
// add nothing.
func (r Runner) AddAll(ctx context.Context) error { return r.addAllBut(ctx, nil) }

func (r Runner) addAllBut(ctx context.Context, leaveOut func(name string) bool) error {
	untracked, err := r.Records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	var changed []string
	if leaveOut != nil {
		changed, err = r.Records(ctx, "diff-files", "-z", "-0", "--name-only", "--diff-filter=M", "--ignore-submodules")
		if err != nil {
			return err
		}
	}
	add := []string{"add", "--all", "--", "."}
	for _, name := range append(untracked, changed...) {
		excluded := leaveOut != nil && leaveOut(name)
		if strings.HasSuffix(name, "/") {
			_, err := In(filepath.Join(r.dir, name), r.env).Output(ctx, "rev-parse", "--verify", "HEAD")
			excluded = err != nil
		}
		if excluded {
			add = append(add, ":(exclude,literal)"+name)
		}
	}
	return r.Run(ctx, nil, nil, add...)
}

// Snapshot returns a commit of the files as they are: HEAD, or a child of it. It works on a copy of the index, so that
// and all refs stay put. leaveOut, which may be nil, is asked about each file that is new or has changed.
func (r Runner) Snapshot(ctx context.Context, message string, leaveOut func(name string) bool) (string, error) {
	index, err := r.Line(ctx, "rev-parse", "--git-path", "index")
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(r.env.Get("TMPDIR"), "archimedes-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	own := filepath.Join(scratch, "index")
	if err := copyIndex(r.env.Abs(r.dir, index), own); err != nil {
		return "", err
	}
	r = r.WithEnv("GIT_INDEX_FILE", own)
	if err := r.addAllBut(ctx, leaveOut); err != nil {
		return "", err
	}
	files, err := r.Line(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	commit := []string{"commit-tree", files, "-m", message}
	if head, err := r.Line(ctx, "show", "--no-patch", "--no-show-signature", "--format=%H %T", "HEAD", "--"); err == nil {
		id, committed, _ := strings.Cut(head, " ")
		if committed == files {
			return id, nil
		}
		commit = append(commit, "-p", id)
	}
	return r.Line(ctx, commit...)
}

// copyIndex keeps the time, by which git knows which entries are too young to be trusted.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	index, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, index, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
