package rewind

import (
	"bytes"
	"context"
	"slices"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
)

// commitFollower keeps the list of changed files in step with git.
type commitFollower struct{ *changeLog }

// acceptCommitted takes what has been committed off the list, whoever committed it. It must not have mu.
func (c commitFollower) acceptCommitted(ctx context.Context) {
	c.mu.Lock()
	pending := len(c.ledger().Pending())
	c.mu.Unlock()
	if pending == 0 || snapshot.Top(c.workDir) == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ledger := c.ledger()
	head := c.repo().Head(ctx)
	if head == "" {
		return
	}
	byHead := map[string][]string{}
	for _, change := range ledger.Pending() {
		if since := ledger.Files[change.Path].Head; since != head {
			byHead[since] = append(byHead[since], c.path(change.Path))
		}
	}
	followed := false
	for since, paths := range byHead {
		if since != "" && c.acceptCommittedSince(ctx, since, paths) != nil {
			continue // they keep their head, so git is asked again
		}
		for _, path := range paths {
			ledger.Files[c.name(path)].Head = head
		}
		followed = true
	}
	if followed {
		c.warn(c.save())
	}
}

// acceptCommittedSince is for files whose baseline is from one head. After an error it has changed none. It needs mu.
func (c commitFollower) acceptCommittedSince(ctx context.Context, head string, paths []string) error {
	repo := c.repo()
	made, brought, err := repo.CommittedSince(ctx, head)
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !made[path] && !brought[path] })
	if err != nil || len(paths) == 0 {
		return err
	}
	var former map[string][]byte
	if len(brought) > 0 {
		former, err = repo.InCommit(ctx, head, paths)
		if err != nil {
			return err
		}
	}
	contents, err := repo.InCommit(ctx, "HEAD", paths)
	if err != nil {
		return err
	}
	for _, path := range paths {
		file := c.ledger().Files[c.name(path)]
		// What a switch wrote over must have been committed too, or a revert is the only way back to it.
		old, known := former[path]
		wasClean := known && file.Left.Edit <= file.Base.Edit && c.checkedOut(old, *file.Base).Same(file.Base.State)
		if made[path] || wasClean {
			content, plain := contents[path]
			c.rebase(c.name(path), content, plain, !made[path])
		}
	}
	return nil
}

// checkedOut returns the state of a file with a commit's content, which is nil for one that it lacks.
func (c commitFollower) checkedOut(content []byte, like history.Version) snapshot.State {
	if content == nil {
		return snapshot.State{Kind: snapshot.Absent}
	}
	return snapshot.FileWith(withLineEndingsOf(c.stored(like.State).Content, content), like.State)
}

func withLineEndingsOf(model, content []byte) []byte {
	if bytes.Contains(model, []byte("\r\n")) && content != nil && !bytes.Contains(content, []byte("\r")) {
		return bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
	}
	return content
}

// rebase leaves to review only what the agent did to a file after its commit, whose content is nil if that deleted it.
// wasClean says that the file held no uncommitted work of the person's.
func (c commitFollower) rebase(name string, content []byte, plain, wasClean bool) {
	file := c.ledger().Files[name]
	left := c.stored(file.Left.State)
	content = withLineEndingsOf(left.Content, content)
	committed := snapshot.State{Kind: snapshot.Absent}
	if content != nil {
		committed = snapshot.FileWith(content, left.State, file.Base.State)
	}
	if !plain || committed.Same(left.State) || committed.Same(c.onDisk(name).State) {
		file.Base = nil
		return
	}
	// A state that was never on disk after a step may lack what the person had left uncommitted.
	sure := wasClean || content != nil && c.store.Has(committed)
	if content != nil {
		if _, err := c.store.Revise(committed, content); err != nil {
			file.Base = nil
			return
		}
	}
	c.ledger().Commit(name, committed, sure)
}
