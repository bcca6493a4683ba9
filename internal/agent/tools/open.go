package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"archimedes/internal/sys/buffers"
)

const (
	headBytes = 1 << 20
	// binaryProbeBytes is how far Git looks for the NUL that marks a binary file.
	binaryProbeBytes = 8000
	byteOrderMark    = "\ufeff"
)

// openFile is a regular file whose first headBytes have been read, or all of its unsaved content.
type openFile struct {
	info fs.FileInfo
	head []byte
	// more says that head may not be all.
	more bool
	// file is nil if there was no more to read.
	file *os.File
	// unwatch undoes the closing of file at the end of the context, which is what stops a long scan.
	unwatch func() bool
}

// open refuses FIFOs and devices, which could block for ever. It uses buffer for the head if that is big enough.
func open(ctx context.Context, unsaved buffers.Unsaved, path string, buffer []byte) (*openFile, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a directory")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a pipe, socket or device")
	}
	if content, found := unsaved.Of(path); found {
		return &openFile{info: info, head: append(buffer[:0], content...)}, nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	f := &openFile{info: info, file: file, unwatch: context.AfterFunc(ctx, func() { _ = file.Close() })}
	head := bytes.NewBuffer(buffer[:0])
	head.Grow(int(min(info.Size(), headBytes)) + bytes.MinRead)
	_, err = head.ReadFrom(io.LimitReader(file, headBytes))
	f.head = head.Bytes()
	f.more = len(f.head) >= headBytes
	if err != nil || f.whole() {
		f.close()
	}
	return f, err
}

func (f *openFile) close() {
	if f.file != nil {
		f.unwatch()
		_ = f.file.Close()
		f.file = nil
	}
}

func (f *openFile) whole() bool { return !f.more }

// from returns the file's bytes from an offset in its head on.
func (f *openFile) from(offset int) io.Reader {
	if f.whole() {
		return bytes.NewReader(f.head[offset:])
	}
	return io.MultiReader(bytes.NewReader(f.head[offset:]), f.file)
}

// all returns the content of a file of at most limit bytes.
func (f *openFile) all(limit int) ([]byte, error) {
	if f.whole() {
		return f.head, nil
	}
	if f.info.Size() > int64(limit) {
		return nil, fmt.Errorf("it is %s, over the limit of %s", sizeText(f.info.Size()), sizeText(int64(limit)))
	}
	content := bytes.NewBuffer(make([]byte, 0, f.info.Size()+bytes.MinRead))
	_, err := content.ReadFrom(f.from(0))
	return content.Bytes(), err
}

// text returns the file without its byte order mark, and UTF-16 as UTF-8.
func (f *openFile) text() io.Reader {
	if f.isUTF16() {
		return f.encoding().NewDecoder().Reader(f.from(2))
	}
	if bytes.HasPrefix(f.head, []byte(byteOrderMark)) {
		return f.from(len(byteOrderMark))
	}
	return f.from(0)
}

func (f *openFile) isBinary() bool {
	return !f.isUTF16() && bytes.IndexByte(f.head[:min(len(f.head), binaryProbeBytes)], 0) >= 0
}

// cannot words a failure to act on a path as the model typed it.
func cannot(ctx context.Context, verb, path string, err error) error {
	if ctx.Err() != nil {
		err = ctx.Err()
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}
