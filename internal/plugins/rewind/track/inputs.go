package track

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/script"
	"archimedes/internal/sys/shell/watch"
)

// Reads are not recorded, since looking into each would slow every search and build. Instead, once a command writes,
// the files that it may have read are listed. If one of those is gone by the time of a revert, what the command wrote
// may be its last copy. So it may where the list is not known to be complete.

// The bounds on one command's inputs. docs/reference/rewind.md states them.
const (
	maxNamed       = 5_000
	maxMissing     = 100
	maxHashedBytes = 32 << 20
	// maxWords bounds the words of a script that are tried as names, and maxLiteralBytes a file that is sought in it.
	maxWords        = 1_000
	maxLiteralBytes = 64 << 10
)

// Inputs are what a command may have read.
type Inputs struct {
	Script string `json:"script,omitzero"`
	// Named are the files and commits that its script names, and that its writing processes name or have open.
	Named []snapshot.Source `json:"named,omitzero"`
	// Within has the files in the directories that are named.
	Within []snapshot.Source `json:"within,omitzero"`
	// Cut says that the lists leave something out, as when they have reached a bound.
	Cut bool `json:"cut,omitzero"`
}

// Complete reports whether the lists have all that the command may have copied. A tool that is none copies nothing.
func (in *Inputs) Complete() bool { return !in.Cut && namesAllInputs(in.Script) }

func (in *Inputs) merge(more Inputs) {
	in.Script += more.Script
	in.Named = append(in.Named, more.Named...)
	in.Within = append(in.Within, more.Within...)
	in.Cut = in.Cut || more.Cut
}

func (in *Inputs) empty() bool {
	return len(in.Script)+len(in.Named)+len(in.Within) == 0 && !in.Cut
}

// inputFinder lists one command's inputs as it writes.
type inputFinder struct {
	step    *Step
	command shell.Command
	found   Inputs
	// fresh has what is not journalled yet.
	fresh     Inputs
	seen      map[string]bool
	processes map[watch.Process]bool
	// missing has the paths that the script names and that did not exist yet. Someone may save one meanwhile.
	missing []string
	hashed  int64
	// archiving says that it makes an archive.
	archiving bool
}

// beforeWrite is called before a process writes a file that is on record.
func (f *inputFinder) beforeWrite(process watch.Process, path string) {
	f.archiving = f.archiving || isArchive(path)
	if f.seen == nil {
		f.seen = map[string]bool{}
		f.processes = map[watch.Process]bool{}
		f.readScript()
	}
	if !f.processes[process] {
		f.processes[process] = true
		f.addArguments(process.Dir(), process.Args())
		for _, path := range f.missing {
			f.addFile(path)
		}
	}
	for _, open := range process.Reading() {
		f.addFile(open)
	}
	f.keepFresh()
}

// noteUnlisted is for content that the command may take from someone else, and that cannot be listed yet: the save
// that brings it may still be under way.
func (f *inputFinder) noteUnlisted() {
	f.noteCut()
	f.keepFresh()
}

func (f *inputFinder) noteCut() { f.fresh.Cut = !f.found.Cut }

func (f *inputFinder) keepFresh() {
	if !f.fresh.empty() {
		f.step.tracker.journal.add(line{Inputs: f.fresh})
		f.found.merge(f.fresh)
		f.fresh = Inputs{}
	}
}

func (f *inputFinder) readScript() {
	f.fresh.Script = f.command.Script + "\n"
	env := f.command.Env
	usesGit := false
	for _, c := range script.Read(f.command.Script).Commands {
		dir := env.Abs(f.command.Dir, os.Expand(c.Dir.Text, env.Get))
		words := slices.Clone(c.Args)
		for _, redirect := range c.Redirects {
			if !redirect.Writes {
				words = append(words, redirect.Target)
			}
		}
		var names []string
		for _, word := range words {
			name := os.Expand(word.Text, env.Get)
			if word.Pattern {
				matches, _ := filepath.Glob(env.Abs(dir, name))
				names = append(names, matches...)
			} else {
				names = append(names, name)
			}
		}
		if !listed(nonReaders, c.Program) {
			f.addArguments(dir, names)
		}
		usesGit = usesGit || c.Program == "git"
	}
	// These are names within other words, as in `dd if=a` and `python -c "open('a')"`.
	words := strings.FieldsFunc(f.command.Script, func(r rune) bool {
		return !isWordRune(r) && !strings.ContainsRune("/._-~+@", r)
	})
	for _, word := range words[:min(len(words), maxWords)] {
		f.addFile(env.Abs(f.command.Dir, word))
	}
	if usesGit {
		for _, commit := range f.step.tracker.project.Repo().TipsNamedIn(f.step.ctx, f.command.Script) {
			f.fresh.Named = append(f.fresh.Named, snapshot.Source{Commit: commit})
		}
	}
}

// addArguments also looks for a name in the directory that the argument before it named, as `tar -C` does.
func (f *inputFinder) addArguments(dir string, names []string) {
	if len(names) > maxNamed {
		f.noteCut()
	}
	previous := ""
	for _, name := range names[:min(len(names), maxNamed)] {
		if name == "" {
			continue
		}
		path := f.command.Env.Abs(dir, name)
		if _, err := os.Lstat(path); err != nil && previous != "" {
			path = filepath.Join(previous, name)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			previous = path
			f.addDir(safefile.RealPath(path))
		} else if err == nil {
			f.addFile(path)
		} else if len(f.processes) == 0 && len(f.missing) < maxMissing {
			f.missing = append(f.missing, f.command.Env.Abs(dir, name))
		}
	}
}

func (f *inputFinder) addFile(path string) {
	if f.seen[path] {
		return
	}
	if len(f.found.Named)+len(f.fresh.Named) >= maxNamed {
		f.noteCut()
		return
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	f.seen[path] = true
	path = safefile.RealPath(path)
	if f.isForeign(path, info) {
		f.fresh.Named = append(f.fresh.Named, f.hashedSource(path, info))
	}
}

// addDir leaves out the directories that others fill and clear all the time, such as /tmp and those above the project.
func (f *inputFinder) addDir(dir string) {
	if f.seen[dir] {
		return
	}
	f.seen[dir] = true
	project := f.step.tracker.project
	if slices.Contains(project.Temp, dir) || dir != project.Root && within(project.Root, dir) {
		f.noteCut()
		return
	}
	room := maxNamed - len(f.found.Within) - len(f.fresh.Within)
	complete := visitFiles(room, f.step.scope.isDisposable, []string{dir}, func(path string, entry fs.DirEntry) {
		if !f.archiving {
			f.fresh.Within = f.appendExisting(f.fresh.Within, path)
		} else if info, err := entry.Info(); err == nil && f.isForeign(path, info) {
			f.fresh.Within = append(f.fresh.Within, f.hashedSource(path, info))
		}
	})
	if !complete {
		f.noteCut()
	}
}

func (f *inputFinder) appendExisting(sources []snapshot.Source, path string) []snapshot.Source {
	if isTransient(path) || f.isOwn(path) {
		return sources
	}
	return append(sources, snapshot.Source{Path: path})
}

// isForeign reports whether a file has content that is worth keeping, and that the command did not make.
func (f *inputFinder) isForeign(path string, info fs.FileInfo) bool {
	return info.Size() > 0 && !f.isOwn(path) && !f.step.scope.isDisposable(path)
}

func (f *inputFinder) isOwn(path string) bool {
	e := f.step.tracker.entries[path]
	return f.step.madeScratch(path) || e != nil && e.before.Kind == snapshot.Absent && !e.shared
}

func (f *inputFinder) hashedSource(path string, info fs.FileInfo) snapshot.Source {
	if e := f.step.tracker.entries[path]; e != nil {
		return snapshot.Source{Path: path, Hash: e.before.Hash}
	}
	f.hashed += min(info.Size(), maxWeighedBytes)
	if f.hashed > maxHashedBytes {
		f.noteCut()
		return snapshot.Source{Path: path}
	}
	state, _ := snapshot.Read(path)
	return snapshot.Source{Path: path, Hash: state.Hash}
}

// spellsOut reports whether each word of a file stands in the script, as after echo or a heredoc.
func (in *Inputs) spellsOut(path string) bool {
	if in.Script == "" {
		return false
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxLiteralBytes {
		return false
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	for word := range Words(content) {
		if !strings.Contains(in.Script, word) {
			return false
		}
	}
	return true
}

// Words yields the runs of letters and digits in a text.
func Words(text []byte) iter.Seq[string] {
	return strings.FieldsFuncSeq(string(text), func(r rune) bool { return !isWordRune(r) })
}

func isWordRune(r rune) bool {
	return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// isTransient reports whether a name is one that editors and other programs make and remove as they run.
func isTransient(path string) bool {
	name := filepath.Base(path)
	return strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") ||
		slices.Contains([]string{".swp", ".swx", ".tmp", ".pid", ".db-wal", ".db-shm"}, filepath.Ext(name))
}
