package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	// minAge spares a store that one large file has filled.
	minAge     = 24 * time.Hour
	maxAge     = 30 * 24 * time.Hour
	pruneEvery = time.Hour
)

// Prune removes the stores under root that are too old, or too many, unless that was done within the hour.
// What it cannot remove waits for the next time.
func Prune(ctx context.Context, root string) {
	marker := filepath.Join(root, "pruned")
	if last, err := os.Stat(marker); err == nil && time.Since(last.ModTime()) < pruneEvery {
		return
	}
	prune(ctx, root, maxTotalBytes)
	if ctx.Err() == nil {
		_ = os.WriteFile(marker, []byte("\n"), 0o600)
	}
}

// prune keeps the most recently used stores that fit the room, and the live ones.
func prune(ctx context.Context, root string, room int64) {
	stores := slices.DeleteFunc(list(root), func(info fs.FileInfo) bool { return !info.IsDir() })
	slices.SortFunc(stores, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, store := range stores {
		if ctx.Err() != nil {
			return
		}
		dir := filepath.Join(root, store.Name())
		room -= sizeOf(dir)
		if room < 0 && time.Since(store.ModTime()) > minAge || time.Since(store.ModTime()) > maxAge {
			removeUnlessLive(dir)
		}
	}
}

func removeUnlessLive(dir string) {
	lock := flock.New(filepath.Join(dir, lockName))
	if free, _ := lock.TryLock(); free {
		_ = lock.Close() // Windows removes no open file
		_ = os.RemoveAll(dir)
	}
}

func sizeOf(dir string) (size int64) {
	for _, info := range list(dir) {
		size += info.Size()
	}
	return size
}

// list leaves out what cannot be read.
func list(dir string) (infos []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}
