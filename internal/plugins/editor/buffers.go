package editor

import (
	"context"

	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/jsonx"
)

// These go on without an editor that does not answer. Nothing is lost by that: it merges a file before each save.

// Unsaved implements buffers.Editor.
func (b *Bridge) Unsaved(ctx context.Context) (unsaved buffers.Unsaved) {
	type buffer struct {
		FilePath string `json:"filePath"`
		Content  []byte `json:"content"`
	}
	all, _ := call[[]buffer](ctx, b, "getUnsaved", nil)
	for _, each := range all {
		unsaved = unsaved.With(each.FilePath, each.Content)
	}
	return unsaved
}

// Flush implements buffers.Editor.
func (b *Bridge) Flush(ctx context.Context, paths []string) {
	_, _ = call[jsonx.Value](ctx, b, "flushBuffers", params{"filePaths": paths})
}

// Merge implements buffers.Editor.
func (b *Bridge) Merge(ctx context.Context, paths []string) (clashes []string) {
	clashes, _ = call[[]string](ctx, b, "mergeBuffers", params{"filePaths": paths})
	return clashes
}

// Settle implements buffers.Editor.
func (b *Bridge) Settle(ctx context.Context, paths []string) {
	_, _ = call[jsonx.Value](ctx, b, "settleBuffers", params{"filePaths": paths})
}
