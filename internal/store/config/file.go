// Package config reads and edits the settings that Archimedes shares with Pi.
package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"archimedes/internal/store/safefile"
)

// MaxFileSize bounds a settings file, an instruction file, a skill or a prompt template.
const MaxFileSize = 16 << 20

// ReadText reads a text file that a person saved, as UTF-8 or, after a byte order mark, as UTF-16.
func ReadText(path string) ([]byte, error) {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadTextFrom(file, path)
}

// ReadTextFrom is ReadText for a stream, which errors call by name.
func ReadTextFrom(stream io.Reader, name string) ([]byte, error) {
	decoded := transform.NewReader(stream, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxFileSize+1))
	if len(text) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", name, MaxFileSize>>20)
	}
	return text, err
}

// ReadJSON decodes a JSON object, which may have comments and trailing commas, into v.
// A missing or empty file leaves v alone.
func ReadJSON(path string, v any) error {
	doc, err := ReadDocument(path)
	if err != nil {
		return err
	}
	return doc.Decode(v)
}

// EditJSON rereads a JSON file under Pi's lock, lets edit change it, and saves it if it changed. The rest of the
// file stays as it was typed. A file that does not parse is never written; a missing one is created with mode.
func EditJSON(ctx context.Context, path string, mode fs.FileMode, edit func(*Document) error) error {
	unlock, err := Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()

	doc, err := ReadDocument(path)
	if err != nil {
		return err
	}
	before := doc.root.Pack()
	if err := edit(doc); err != nil {
		return err
	}
	after := doc.root.Pack()
	if bytes.Equal(before, after) {
		return nil
	}
	return safefile.Write(path, append(byteOrderMark(path), after...), safefile.Options{Mode: mode})
}

// byteOrderMark returns that of UTF-8 if a file starts with it. A file in UTF-16 is saved as plain UTF-8, which Pi
// can read.
func byteOrderMark(path string) []byte {
	const mark = "\ufeff"
	if saved, _ := os.ReadFile(path); bytes.HasPrefix(saved, []byte(mark)) {
		return []byte(mark)
	}
	return nil
}

// Lock takes Pi's lock on a settings file, whose directory it creates.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// These are the times after which Pi gives a lock up for dead.
	staleAfter := 10 * time.Second
	if filepath.Base(path) == "auth.json" {
		staleAfter = 30 * time.Second
	}
	return safefile.Lock(ctx, path, staleAfter)
}

// ReadDocument takes a missing file for an empty one.
func ReadDocument(path string) (*Document, error) {
	text, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return ParseDocument(path, text)
}
