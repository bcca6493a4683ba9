// Package buffers is how the tools and rewind meet the files that a person has open in an editor.
//
// What only looks at a file takes its unsaved content. What changes one has that flushed to disk, changes it there, and
// has the change merged back. So the disk has every version that was replaced, and the buffer all that was typed.
// A command names no files, and sees the disk: to flush for it would save all that the person has not.
package buffers

import (
	"context"
	"io/fs"
	"os"
)

// Editor holds buffers. One that does not answer has none.
type Editor interface {
	Unsaved(ctx context.Context) Unsaved
	// Change writes the unsaved content of some files to disk, where the caller is to change them, and keeps the
	// editor's saves apart from that. settle merges the change back, and saves the buffers that are then equal to their
	// files, which may format them.
	Change(ctx context.Context, paths []string) (settle func())
}

// None is the Editor where there is none.
type None struct{}

// Unsaved implements Editor.
func (None) Unsaved(context.Context) Unsaved { return nil }

// Change implements Editor.
func (None) Change(context.Context, []string) func() { return func() {} }

// Unsaved is the buffers that differ from their files, at one moment.
type Unsaved []buffer

type buffer struct {
	file    fs.FileInfo
	content []byte
}

// With adds a buffer's content, as saving would write it. One without a file is left out.
func (u Unsaved) With(path string, content []byte) Unsaved {
	file, err := os.Stat(path)
	if err != nil {
		return u
	}
	return append(u, buffer{file, content})
}

// Of returns the unsaved content of a file, by whatever link or spelling the editor has opened it.
func (u Unsaved) Of(path string) (content []byte, found bool) {
	if len(u) == 0 {
		return nil, false
	}
	file, _ := os.Stat(path) // nothing is the same as nil
	for _, b := range u {
		if os.SameFile(file, b.file) {
			return b.content, true
		}
	}
	return nil, false
}
