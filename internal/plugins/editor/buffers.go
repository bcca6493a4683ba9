package editor

import (
	"context"

	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/jsonx"
)

// These go on without an editor that does not answer. Nothing is lost by that: it merges a file before each save.

type buffer struct {
	FilePath string `json:"filePath"`
	Content  []byte `json:"content"`
}

// dirty returns the buffers with unsaved content, also those whose file is gone.
func (b *Bridge) dirty(ctx context.Context) []buffer {
	all, _ := call[[]buffer](ctx, b, "getUnsaved", nil)
	return all
}

// Unsaved implements buffers.Editor.
func (b *Bridge) Unsaved(ctx context.Context) (unsaved buffers.Unsaved) {
	for _, each := range b.dirty(ctx) {
		unsaved = unsaved.With(each.FilePath, each.Content)
	}
	return unsaved
}

// Change implements buffers.Editor.
func (b *Bridge) Change(ctx context.Context, paths []string) (settle func()) {
	w := b.flush(ctx, paths)
	return func() {
		w.End(false)
		if crossed := w.takeCrossed(); len(crossed) > 0 {
			_, _ = call[jsonx.Value](w.ctx, b, "warnOfSaves", params{"filePaths": crossed})
		}
		_, _ = call[jsonx.Value](w.ctx, b, "settleBuffers", params{"filePaths": paths})
	}
}

// flush writes the unsaved content of some files to disk, and returns the writer that is to change them there.
func (b *Bridge) flush(ctx context.Context, paths []string) *writer {
	_, _ = call[jsonx.Value](ctx, b, "flushBuffers", params{"filePaths": paths})
	w := newWriter(ctx, b)
	w.declare(paths)
	return w
}

// merge brings what has changed on disk into the buffers of some files, and into all that have unsaved content. It
// returns the files where that clashed with what was typed, whose buffers now have both between conflict markers.
func (b *Bridge) merge(ctx context.Context, paths []string) (clashes []string) {
	clashes, _ = call[[]string](ctx, b, "mergeBuffers", params{"filePaths": paths})
	return clashes
}
