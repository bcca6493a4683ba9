package track

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/jsonx"
)

const (
	journalPrefix = "journal-"
	lockSuffix    = ".lock"
)

// line is one of a journal's JSON lines. A later one for a path replaces the earlier.
type line struct {
	Path     string         `json:"path,omitzero"`
	Before   snapshot.State `json:"before,omitzero"`
	Shared   bool           `json:"shared,omitzero"`
	Removed  bool           `json:"removed,omitzero"`
	Imported bool           `json:"imported,omitzero"`
	// Left is the file's stamp when a step was last seen to write it.
	Left string `json:"left,omitzero"`

	Head      string `json:"head,omitzero"`
	Gap       string `json:"gap,omitzero"`
	Destroyed bool   `json:"destroyed,omitzero"`
	Inputs    Inputs `json:"inputs,omitzero"`
}

func (e *entry) line(path string) line {
	return line{Path: path, Before: e.before, Shared: e.shared, Removed: e.removed, Imported: e.imported, Left: e.left}
}

// journal holds what is not recorded yet, for the next start after a kill. It does not wait for the disk, since a
// command waits for it. If it cannot be written, neither can the copies, and that is said of each file.
type journal struct {
	store *snapshot.Store
	// file is nil while there is nothing to hold. lock tells other processes that its writer lives.
	file  *os.File
	lock  *flock.Flock
	lines int
}

func (j *journal) add(lines ...line) {
	if j.file == nil && j.store.Open() == nil {
		path := j.store.Path(journalPrefix + rand.Text())
		j.lock = flock.New(path + lockSuffix)
		_, _ = j.lock.TryLock()
		j.file, _ = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	var text []byte
	for _, l := range lines {
		text = append(append(text, jsonx.MustMarshal(l)...), '\n')
	}
	_, _ = j.file.Write(text)
	j.lines += len(lines)
}

func (j *journal) replace(lines []line) {
	old := *j
	*j = journal{store: j.store}
	if len(lines) > 0 {
		j.add(lines...)
	}
	if old.file != nil {
		_ = old.file.Close()
		discard(old.file.Name(), old.lock)
	}
}

func discard(path string, lock *flock.Flock) {
	_ = os.Remove(path)
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}

// Recover has record store what the steps of a process did before it died.
func Recover(store *snapshot.Store, record func(Report)) {
	files, _ := os.ReadDir(filepath.Dir(store.Path(journalPrefix)))
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), journalPrefix) || strings.HasSuffix(file.Name(), lockSuffix) {
			continue
		}
		path := store.Path(file.Name())
		lock := flock.New(path + lockSuffix)
		if free, err := lock.TryLock(); !free && err == nil {
			continue
		}
		if text, err := os.ReadFile(path); err == nil {
			record(replay(store, text))
		}
		discard(path, lock)
	}
}

func replay(store *snapshot.Store, journal []byte) (report Report) {
	latest := map[string]line{}
	for text := range bytes.Lines(journal) {
		var l line
		if jsonx.Unmarshal(text, &l) != nil {
			continue // the last one is torn, so its call never went on
		}
		report.Head = cmp.Or(report.Head, l.Head)
		report.Destroyed = report.Destroyed || l.Destroyed
		report.Inputs.merge(l.Inputs)
		if l.Gap != "" && !slices.Contains(report.Gaps, l.Gap) {
			report.Gaps = append(report.Gaps, l.Gap)
		}
		if l.Path != "" {
			latest[l.Path] = l
		}
	}
	report.Held = func(path string) (snapshot.State, bool) {
		l, held := latest[path]
		return l.Before, held
	}
	for path, l := range latest {
		after := store.Keep(path)
		store.Unshare(path, after)
		// Anyone may have written the file since, unless it is as the step was seen to leave it.
		asLeft := l.Left == snapshot.Stamp(path) || l.Removed && after.Kind == snapshot.Absent
		report.add(Change{
			Change: snapshot.Change{Path: path, Before: l.Before, After: after},
			Shared: l.Shared || !asLeft, Removed: l.Removed, Imported: l.Imported,
		})
	}
	report.sort()
	return report
}

func (r *Report) sort() {
	slices.SortFunc(r.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
}
