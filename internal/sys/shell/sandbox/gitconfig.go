package sandbox

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell/watch"
)

const maxGitConfig = 1 << 20

// Performs implements watch.Guard. Git saves its settings by renaming a lock over them. If that changes only which
// branch follows which, or where a submodule is checked out, the bytes that were judged are written for it, in place, so
// that the file keeps its mounts.
func (b *Box) Performs(call watch.Call) bool {
	if call.Op != watch.Rename || call.From != call.Path+".lock" || !slices.Contains(b.policy.GitConfigs, call.Path) {
		return false
	}
	lock, after := openConfig(call.From, os.O_RDONLY)
	if lock == nil {
		return false
	}
	defer lock.Close()
	config, before := openConfig(call.Path, os.O_RDWR)
	if config == nil {
		return false
	}
	defer config.Close()
	mayWorkIn := func(relative string) bool {
		dir := safefile.RealPath(filepath.Join(filepath.Dir(call.Path), relative))
		return b.isOfSubmodule(call.Path) && b.policy.Access(dir) == Write && !b.policy.isFixed(dir)
	}
	if !isHarmless(string(before), string(after), mayWorkIn) {
		return false
	}
	if !bytes.Equal(before, after) && overwrite(config, after) != nil {
		_ = overwrite(config, before) // the disk has had room for that
		return false
	}
	_ = os.Remove(call.From)
	return true
}

func (b *Box) isOfSubmodule(config string) bool {
	return slices.ContainsFunc(b.policy.GitConfigs, func(outer string) bool {
		return outer != config && within(filepath.Dir(outer), config)
	})
}

// openConfig returns nil for anything but a small, plain file.
func openConfig(path string, mode int) (*os.File, []byte) {
	file, err := os.OpenFile(path, mode|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil
	}
	opened, _ := file.Stat()
	named, _ := os.Lstat(path)
	if named != nil && named.Mode().IsRegular() && os.SameFile(named, opened) {
		if text, err := io.ReadAll(io.LimitReader(file, maxGitConfig)); err == nil && len(text) < maxGitConfig {
			return file, text
		}
	}
	_ = file.Close()
	return nil, nil
}

func overwrite(file *os.File, text []byte) error {
	if _, err := file.WriteAt(text, 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(text)))
}

func isHarmless(before, after string, mayWorkIn func(relative string) bool) bool {
	if before == after {
		return true
	}
	// A line that goes on could swallow a heading.
	return !regexp.MustCompile(`\\\r?(\n|$)`).MatchString(before+"\n"+after) &&
		changesOnlyUpstreams(withoutWorkTree(before, mayWorkIn), withoutWorkTree(after, mayWorkIn))
}

// withoutWorkTree leaves out core.worktree, as git writes it, if that names a directory in which git may work.
func withoutWorkTree(config string, mayWorkIn func(relative string) bool) string {
	setting := regexp.MustCompile(`^\tworktree = (\.\./[^"\\;#\x00-\x1f]*[^"\\;#\x00- ]|"\.\./[^"\\\x00-\x1f]*")\n$`)
	var rest strings.Builder
	inCore := false
	for line := range strings.Lines(config) {
		if strings.HasPrefix(strings.TrimSpace(line), "[") {
			inCore = line == "[core]\n"
		}
		dir := strings.Trim(strings.TrimPrefix(line, "\tworktree = "), "\"\n")
		if !inCore || !setting.MatchString(line) || path.Clean(dir) != dir || !mayWorkIn(dir) {
			rest.WriteString(line)
		}
	}
	return rest.String()
}

// changesOnlyUpstreams lets the sections of branches lose any line, and gain those that name a known remote and its
// branch. A remote that is a path or an address could make git run something.
func changesOnlyUpstreams(before, after string) bool {
	fixed, known := splitBranches(before)
	stillFixed, wanted := splitBranches(after)
	upstream := regexp.MustCompile(`^\t(merge = refs/[^\s"\\]+|merge = "refs/[^\s"\\]+"|rebase = true|remote = \.)$`)
	return slices.Equal(fixed, stillFixed) && !slices.ContainsFunc(wanted, func(line branchLine) bool {
		remote, namesRemote := strings.CutPrefix(line.text, "\tremote = ")
		isKnownRemote := namesRemote && slices.Contains(fixed, `[remote "`+remote+`"]`)
		return !isKnownRemote && !upstream.MatchString(line.text) && !slices.Contains(known, line)
	})
}

// branchLine is a line below the heading of a branch.
type branchLine struct{ heading, text string }

// splitBranches sets the sections of branches, as git writes them, apart from all other lines.
func splitBranches(config string) (others []string, branches []branchLine) {
	isBranch := regexp.MustCompile(`^\[branch "[^"\\\x00-\x1f]+"\]$`).MatchString
	heading := ""
	for line := range strings.Lines(config) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		switch {
		case isBranch(line):
			heading = line
		case heading == "" || strings.HasPrefix(strings.TrimSpace(line), "["):
			heading = ""
			others = append(others, line)
		default:
			branches = append(branches, branchLine{heading, line})
		}
	}
	return others, branches
}
