package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

// unfinishedSuffix names the file that stands beside a worktree until git has made all of it. Half a worktree would
// look like one from which the agent had deleted files, and a git that is killed leaves one, locked.
const unfinishedSuffix = ".unfinished"

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// add needs the lock.
func (t *Tree) add(g repo) error {
	if exists(t.Dir) {
		return fmt.Errorf("%s already exists", t.Dir)
	}
	if err := os.WriteFile(t.Dir+unfinishedSuffix, jsonx.MustMarshal(t), 0o600); err != nil {
		return err
	}
	add := []string{"worktree", "add", "--force", t.Dir, t.Branch}
	if _, err := g.run("show-ref", "--verify", "refs/heads/"+t.Branch); err != nil {
		add = []string{"worktree", "add", "-b", t.Branch, "--", t.Dir, t.Base}
	}
	if _, err := g.run(add...); err != nil {
		return err
	}
	return os.Remove(t.Dir + unfinishedSuffix)
}

// discardUnfinished removes the worktrees in a directory that no agent ever got. It needs the lock.
func discardUnfinished(ctx context.Context, env environ.Env, parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir, unfinished := strings.CutSuffix(filepath.Join(parent, entry.Name()), unfinishedSuffix)
		if !unfinished || os.RemoveAll(dir) != nil {
			continue
		}
		var t Tree
		if text, _ := os.ReadFile(dir + unfinishedSuffix); jsonx.Unmarshal(text, &t) == nil {
			// Each fails where git had not got that far, and the second for a branch with earlier work on it.
			g := repoAt(ctx, env, t.Repo)
			_, _ = g.run("worktree", "remove", "--force", "--force", dir)
			_, _ = g.run("update-ref", "-d", "refs/heads/"+t.Branch, t.Base)
		}
		_ = os.Remove(dir + unfinishedSuffix)
	}
}
