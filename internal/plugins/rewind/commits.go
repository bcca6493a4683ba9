package rewind

import (
	"bytes"
	"context"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
)

// acceptCommitted takes what has been committed off the list, whoever committed it. It must not have mu.
func (b *books) acceptCommitted(ctx context.Context) {
	b.mu.Lock()
	pending := len(b.ledger().Pending())
	b.mu.Unlock()
	if pending == 0 || snapshot.Top(b.workDir) == "" {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	ledger, repo := b.ledger(), b.repo()
	head := repo.Head(ctx)
	since, moved := map[string]map[string]bool{}, map[*history.File]bool{}
	var paths []string
	for _, change := range ledger.Pending() {
		file, path := ledger.Files[change.Path], b.path(change.Path)
		if moved[file] = file.Head != head; file.Head == head || file.Head == "" {
			continue
		}
		if since[file.Head] == nil {
			since[file.Head] = repo.CommittedSince(ctx, file.Head)
		}
		if since[file.Head][path] {
			paths = append(paths, path)
		}
	}
	var contents map[string][]byte
	if len(paths) > 0 {
		contents = repo.InHead(ctx, paths)
	}
	if ctx.Err() != nil {
		return
	}
	for _, path := range paths {
		content, plain := contents[path]
		b.rebase(b.name(path), content, plain)
	}
	changed := false
	for file, has := range moved {
		file.Head, changed = head, changed || has
	}
	if changed {
		b.warn(b.save())
	}
}

// rebase leaves to review only what the agent did to a file after its commit, whose content is nil if that deleted it.
func (b *books) rebase(name string, content []byte, plain bool) {
	file := b.ledger().Files[name]
	left := b.stored(file.Left.State)
	if bytes.Contains(left.Content, []byte("\r\n")) && content != nil && !bytes.Contains(content, []byte("\r")) {
		content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n")) // as it is checked out
	}
	committed := snapshot.State{Kind: snapshot.Absent}
	if content != nil {
		committed = snapshot.FileWith(content, left.State, file.Base.State)
	}
	if !plain || committed.Same(left.State) || committed.Same(b.onDisk(name).State) {
		file.Base = nil
		return
	}
	// A state that was never on disk after a step may lack what the person had left uncommitted.
	sure := content != nil && b.store.Has(committed)
	if content != nil {
		if _, err := b.store.Revise(committed, content); err != nil {
			file.Base = nil
			return
		}
	}
	b.ledger().Commit(name, committed, sure)
}
