// Package snapshot looks at files, keeps copies of them, and puts them back.
package snapshot

import (
	"errors"
	"io/fs"
	"slices"
	"syscall"
)

// The bounds on what is kept. docs/reference/rewind.md states them.
const (
	maxFileBytes    = 16 << 20
	maxCopiedBytes  = 512 << 20
	maxScanBytes    = 128 << 20
	maxScanFiles    = 5_000
	maxTreeFiles    = 200_000
	maxSessionBytes = 1 << 30
	maxTotalBytes   = 2 << 30
)

// Kind is what stands at a path.
type Kind string

// A directory counts as Absent: it is no file, and nothing here replaces one that holds anything.
const (
	Absent  Kind = "absent"
	File    Kind = "file"
	Link    Kind = "link"
	Unknown Kind = "unknown"
)

// State is a path at one moment.
type State struct {
	Kind Kind `json:"kind"`
	// Hash is the SHA-256 of a file's content, or of a link's target, or the fingerprint of a large file.
	Hash string      `json:"hash,omitzero"`
	Mode fs.FileMode `json:"mode,omitzero"`
	// NewDirs counts the directories above an absent file that were missing too.
	NewDirs int `json:"newDirs,omitzero"`
	// Why says what kept a state from being known.
	Why string `json:"why,omitzero"`
}

// Known reports whether the state says what was there.
func (s State) Known() bool { return s.Kind == Absent || s.Kind == File || s.Kind == Link }

// Filled reports whether it has any content.
func (s State) Filled() bool { return s.Kind != Absent && s.Hash != hashOf(nil) }

// Same reports whether two states are known to be the same.
func (s State) Same(other State) bool {
	return s.Known() && s.Kind == other.Kind && s.Hash == other.Hash && s.Mode == other.Mode
}

// FileWith returns the state of a file with some content, and with the mode of the first file among some states.
func FileWith(content []byte, like ...State) State {
	state := State{Kind: File, Hash: hashOf(content), Mode: 0o644}
	if at := slices.IndexFunc(like, func(s State) bool { return s.Kind == File }); at >= 0 {
		state.Mode = like[at].Mode
	}
	return state
}

// Change is what became of the file at an absolute path.
type Change struct {
	Path          string
	Before, After State
}

func unknown(err error) State {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return State{Kind: Unknown, Why: err.Error()}
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
