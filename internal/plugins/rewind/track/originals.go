package track

import (
	"hash/crc64"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Builds clear their directories, and commands their temporary files, too often for that to cast doubt on all that
// the agent wrote. So of a file that goes off the record only a sample is taken, by which its copies are known.

const sampleBytes = 4 << 10

// sample is a file's size, and a sum of its start.
type sample struct {
	size int64
	sum  uint64
}

func sampleOf(path string) (s sample, ok bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return s, false
	}
	file, err := os.Open(path)
	if err != nil {
		return s, false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, sampleBytes))
	return sample{info.Size(), crc64.Checksum(start, crc64.MakeTable(crc64.ISO))}, err == nil
}

// Originals are old files that a step deleted or wrote over, and of which no copy was kept.
type Originals map[sample]bool

// MayLiveIn reports whether a file is a copy of one of them, or an archive.
func (o Originals) MayLiveIn(path string) bool {
	if len(o) == 0 {
		return false
	}
	s, ok := sampleOf(path)
	return ok && (o[s] || isArchive(path))
}

func isArchive(path string) bool {
	const extensions = ".7z .br .bz2 .gz .lz4 .rar .tar .tbz2 .tgz .txz .xz .zip .zst"
	return slices.Contains(strings.Fields(extensions), strings.ToLower(filepath.Ext(path)))
}

// sampleOriginal notes a file that is about to lose its content off the record.
func (s *Step) sampleOriginal(path string) {
	if s.scope.sampled[path] || s.scope.isDisposable(path) {
		return
	}
	// What is newer than the step is most likely the output of a build that runs beside it.
	if info, _ := os.Lstat(path); !s.scope.holdsForeignContent(path, info) || info.ModTime().After(s.began) {
		return
	}
	original, ok := sampleOf(path)
	if !ok {
		return
	}
	s.scope.sampled[path] = true
	if s.report.Originals == nil {
		s.report.Originals = Originals{}
		s.tracker.journal.add(line{Destroyed: true}) // the samples do not outlast a kill
	}
	s.report.Originals[original] = true
}

// isDisposable reports whether a file lies where people put none, as they may in an ignored build or dist.
func (s *scope) isDisposable(path string) bool {
	project := s.project()
	if within(path, project.Own...) || strings.Contains(path, "/.git/") {
		return true
	}
	if !project.holds(path) {
		return isCache(path)
	}
	output := s.dir(filepath.Dir(path)).output
	return output != "" && !isOutput(filepath.Base(output))
}

// dropsStash reports whether a rename's target is git's list of stashes, as it was before the step. Git appends to
// that list, and replaces it only to drop one, whose work is then only where it was applied.
func (s *Step) dropsStash(target string) bool {
	if !strings.HasSuffix(target, "/.git/logs/refs/stash") {
		return false
	}
	info, _ := os.Lstat(target)
	return s.scope.holdsForeignContent(target, info)
}
