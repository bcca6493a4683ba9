package watch

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Kinds is a set of kinds of file.
type Kinds uint8

// The kinds. Files are all but directories.
const (
	Files Kinds = 1 << iota
	Directories
)

// Pending is a call that has been let go on.
type Pending struct {
	Process Process
	// Makes is what it could create if its path were changed meanwhile.
	Makes Kinds
	// Name is the last part of its path if no other thread could change that, and otherwise "". LinksTo is the last part
	// of the target, for a call that makes a symbolic link.
	Name, LinksTo string
	number        uint32
	// path is the one that it named, and before what was there. Each may be zero.
	path   string
	before fs.FileInfo
	// progress is nil until its thread has been found running.
	progress *Progress
}

// HasShown reports whether the file that it named has appeared or changed, as it would not if the call had gone elsewhere.
func (p *Pending) HasShown() bool {
	now, err := os.Lstat(p.path)
	return err == nil && (p.before == nil || !os.SameFile(now, p.before) ||
		now.Mode().IsRegular() && (now.Size() != p.before.Size() || !now.ModTime().Equal(p.before.ModTime())))
}

// HasEnded reports whether its thread is gone, waits somewhere else, or has gone on computing.
func (p *Pending) HasEnded() bool {
	state, err := os.ReadFile(p.Process.entry("syscall"))
	if err != nil {
		return !errors.Is(err, fs.ErrPermission)
	}
	now, _, _ := strings.Cut(strings.TrimSpace(string(state)), " ")
	if now != "running" {
		return now != strconv.Itoa(int(p.number))
	}
	if p.progress == nil {
		p.progress = new(p.Process.Progress())
	}
	return p.progress.IsPast()
}
