package snapshot

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// A large file is not read whole. It goes by its size, its time and both its ends, which a move leaves as they are,
// and is kept by a hard link where that can be done.
const (
	largePrefix = "large-"
	sampleBytes = 64 << 10
)

var errNoLargeCopy = errors.New("no copy of so large a file is at hand")

// Large reports whether a file is one whose content is never held in memory.
func (s State) Large() bool { return strings.HasPrefix(s.Hash, largePrefix) }

// ContentHash returns the SHA-256 of a file in a state, for which a large one has to be read.
func ContentHash(path string, state State) string {
	if !state.Large() {
		return state.Hash
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	_, _ = io.Copy(sum, file) // a part has another hash
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func fingerprint(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
	_, err = io.Copy(sum, io.MultiReader(
		io.NewSectionReader(file, 0, sampleBytes),
		io.NewSectionReader(file, max(info.Size()-sampleBytes, 0), sampleBytes)))
	return fmt.Sprintf("%s%x", largePrefix, sum.Sum(nil)), err
}

// KeepLarge keeps a large file that is about to be written or, if it is leaving, to lose its name. It does nothing
// for any other, and Has tells whether it worked.
func (s *Store) KeepLarge(path string, leaving bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= maxFileBytes {
		return
	}
	if hash, err := fingerprint(path); err == nil {
		_ = s.putLarge(path, State{Kind: File, Hash: hash}, leaving, func() bool {
			return info.Size() <= maxCopiedBytes && s.usedLarge.Add(info.Size()) <= maxSessionBytes
		})
	}
}

func (s *Store) putLarge(path string, state State, leaving bool, mayCopy func() bool) error {
	if err := s.Open(); err != nil {
		return err
	}
	if !leaving {
		s.Unshare(path, state)
	}
	if s.Has(state) {
		return nil
	}
	stored := s.Path(state.Hash)
	_ = os.Remove(stored) // it is damaged, if it is there
	if leaving && os.Link(path, stored) == nil {
		return nil
	}
	if !mayCopy() {
		return errNoLargeCopy
	}
	if err := copyFile(path, stored); err != nil {
		return err
	}
	if !s.Has(state) {
		return errNoLargeCopy
	}
	return nil
}

// Unshare drops the store's hard link to a file that has not left after all. Some programs refuse a file with two
// names.
func (s *Store) Unshare(path string, state State) {
	if !state.Large() {
		return
	}
	live, _ := os.Lstat(path)
	if stored, _ := os.Lstat(s.Path(state.Hash)); os.SameFile(live, stored) {
		_ = os.Remove(s.Path(state.Hash))
	}
}

// takeLarge moves a large file out of the store, or copies it to another file system.
func (s *Store) takeLarge(state State, to string) error {
	if err := os.Link(s.Path(state.Hash), to); err == nil {
		return nil // the store's name goes when this one is final
	}
	return copyFile(s.Path(state.Hash), to)
}

// copyFile keeps the time of modification, and leaves no part of a copy behind.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = cmp.Or(err, target.Sync(), target.Close(), os.Chtimes(to, time.Time{}, info.ModTime())); err != nil {
		_ = os.Remove(to)
	}
	return err
}
