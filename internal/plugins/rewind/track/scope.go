package track

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/i18n"
)

// The bounds on one step. docs/reference/rewind.md states them.
const (
	// maxFiles bounds the new files, and apart from them the old ones.
	maxFiles = 5_000
	// busy is the weight from which git is asked whether a directory is ignored. A file weighs 1, and 1 more for
	// each bytesPerWeight.
	busy, bytesPerWeight = 100, 256 << 10
	// maxIgnoredWeight bounds the old files that are kept from such directories.
	maxIgnoredWeight = 1_000
	maxMovedFiles    = 2_500
	maxMovedBytes    = 256 << 20
	// maxWeighedBytes is the most that a file costs: a larger one is not copied, but linked.
	maxWeighedBytes = 16 << 20
)

const (
	gapUnreadable i18n.ID = "what a program did whose calls cannot be read"
	gapOutside    i18n.ID = "what commands changed outside the project"
	gapMany       i18n.ID = "what one command changed after its first 5,000 files"
	gapOutputs    i18n.ID = "the ignored files that a command made by the hundred"
	gapRepository i18n.ID = "the removal of a git repository"
	gapNames      i18n.ID = "files whose names are not UTF-8"
)

var errUnmovable = errors.New("too much is moved at once")

// isOutput reports whether a directory has a name under which, if git ignores it, a build puts its results.
func isOutput(name string) bool {
	return slices.Contains([]string{"target", "build", "_build", "dist", "obj", "coverage", "venv"}, name)
}

// Project is where commands' changes are recorded.
type Project struct {
	Root string
	// Own are the agent's files and directories, and Temp those for temporary files.
	Own, Temp []string
	Repo      func() snapshot.Repo
	// Name is how people know a path.
	Name func(path string) string
}

func (p Project) holds(path string) bool { return within(path, p.Root) }

func within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rest, inside := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
		return dir != "" && inside && (rest == "" || rest[0] == '/')
	})
}

// scope decides which of a step's files go on record, and holds them to its bounds.
type scope struct {
	step *Step
	// hardLinks has the names of the project's files that have several. It is nil until one of those is changed.
	hardLinks map[fileID][]string
	// sampled has the old files that it changed off the record.
	sampled map[string]bool
	dirs    map[string]*directory
	// moving lifts the bounds while a directory, which has its own, is moved.
	moving                  bool
	made, old, ignoredSpent int64
}

func newScope(step *Step) scope {
	return scope{step: step, sampled: map[string]bool{}, dirs: map[string]*directory{}}
}

func (s *scope) project() *Project { return &s.step.tracker.project }

type directory struct {
	// output is the directory of generated files that this one is, or lies in.
	output  string
	ignored bool
	weight  int64
	parent  *directory
	path    string
}

// covers decides whether a file goes on record, and notes the gap if not. info is nil for a new one.
func (s *scope) covers(path string, info fs.FileInfo, destructive bool) bool {
	project := s.project()
	gap := ""
	precious := destructive && s.holdsForeignContent(path, info)
	switch {
	case within(path, project.Own...) || strings.Contains(path, "/.git/"):
		return false
	case !project.holds(path):
		if isCache(path) {
			return false
		}
		if !within(path, project.Temp...) {
			gap = gapOutside
		}
	case !utf8.ValidString(path):
		gap = gapNames
	case s.dir(filepath.Dir(path)).output != "":
		gap = i18n.New(changes.GapWithin, filepath.Base(s.dir(filepath.Dir(path)).output)).Text
		precious = false
	default:
		gap = s.charge(path, info)
		if gap == "" {
			return true
		}
	}
	if gap != "" {
		s.step.addGap(gap)
	}
	if precious {
		s.step.markDestroyed()
	}
	return false
}

func (s *scope) coversDir(path string) bool {
	project := s.project()
	return project.holds(path) && !within(path, project.Own...) && !strings.Contains(path+"/", "/.git/") &&
		s.dir(path).output == ""
}

func isCache(path string) bool {
	return within(path, "/proc", "/sys", "/run") || strings.Contains(strings.ToLower(filepath.Dir(path)), "cache") ||
		strings.Contains(path, "/.npm/")
}

// holdsForeignContent reports whether a file that is not on record holds anything that the step did not make.
func (s *scope) holdsForeignContent(path string, info fs.FileInfo) bool {
	if info == nil || info.Size() == 0 || s.step.madeScratch(path) {
		return false
	}
	return !s.isDisposable(path) || info.ModTime().Before(s.step.began)
}

// charge returns the gap that a file falls into, or "". A build's files have a budget of their own.
func (s *scope) charge(path string, info fs.FileInfo) (gap string) {
	if s.moving {
		return ""
	}
	weight := int64(1)
	if info != nil {
		weight += min(info.Size(), maxWeighedBytes) / bytesPerWeight
	}
	ignored := ""
	for dir := s.dir(filepath.Dir(path)); dir.parent != nil; dir = dir.parent {
		if dir.weight < busy && dir.weight+weight >= busy && !dir.parent.ignored {
			dir.ignored = s.project().Repo().Ignored(s.step.ctx, dir.path)[dir.path]
		}
		dir.weight += weight
		if dir.ignored {
			ignored = dir.path
		}
	}
	switch {
	case ignored != "" && info == nil:
		return gapOutputs
	case ignored != "":
		s.ignoredSpent += weight
		if s.ignoredSpent > maxIgnoredWeight {
			return i18n.New(changes.GapPartlyWithin, s.project().Name(ignored)).Text
		}
	case info == nil:
		s.made++
		if s.made > maxFiles {
			return gapMany
		}
	default:
		s.old++
		if s.old > maxFiles {
			return gapMany
		}
	}
	return ""
}

// dir needs a path in the project.
func (s *scope) dir(path string) *directory {
	if known := s.dirs[path]; known != nil {
		return known
	}
	dir := &directory{path: path}
	project := s.project()
	if len(path) > len(project.Root) {
		dir.parent = s.dir(filepath.Dir(path))
		name := filepath.Base(path)
		dir.output = dir.parent.output
		if dir.output == "" && (snapshot.Generated(name) || isTaggedAsCache(path) ||
			isOutput(name) && project.Repo().Ignored(s.step.ctx, path)[path]) {
			dir.output = path
		}
	}
	s.dirs[path] = dir
	return dir
}

func isTaggedAsCache(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "CACHEDIR.TAG"))
	return err == nil
}

// withoutOutputs leaves out a flood of new files that git ignores. They then stay when the rest is reverted.
func (s *Step) withoutOutputs(changes []Change, report *Report) []Change {
	var made []string
	for _, change := range changes {
		e := s.tracker.entries[change.Path]
		if change.Before.Kind == snapshot.Absent && !e.moved && !e.removed && len(e.steps) == 1 {
			made = append(made, change.Path)
		}
	}
	if len(made) < busy/2 {
		return changes
	}
	ignored := s.tracker.project.Repo().Ignored(s.ctx, made...)
	if len(ignored) < busy/2 {
		return changes
	}
	if !slices.Contains(report.Gaps, gapOutputs) {
		report.Gaps = append(report.Gaps, gapOutputs)
	}
	return slices.DeleteFunc(changes, func(change Change) bool { return ignored[change.Path] })
}
