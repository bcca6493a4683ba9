package artifacts

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/session"
)

// Delete removes a session that is not open, with all that it has and no other session uses.
func Delete(store session.Store, file session.File) error {
	// Its list may be behind: Pi keeps none, and a kill comes before the update.
	updateList(store.AgentDir, file.Path)
	if err := file.Remove(); err != nil {
		return err
	}
	Sweep(store)
	return nil
}

// Sweep removes what belonged to the sessions whose files are gone. What it cannot remove waits for the next time.
func Sweep(store session.Store) {
	backfill(store)
	var gone []list
	var others []string
	for _, l := range allLists(store.AgentDir) {
		if isDeleted(store, l.Session) {
			gone = append(gone, l)
		} else if l.Session != "" {
			others = append(others, l.Session)
		}
	}
	if len(gone) == 0 {
		return
	}
	sharers := possibleSharers(store, others, gone)
	for _, l := range gone {
		path := listPath(store.AgentDir, l.Session)
		lock := inUse(path)
		if free, _ := lock.TryLock(); !free {
			continue
		}
		err := l.handOverOrRemove(store.AgentDir, sharers)
		_ = lock.Close()
		if err == nil {
			_ = os.Remove(path)
			_ = os.Remove(lock.Path())
		}
	}
}

// isDeleted doubts a session whose whole directory is missing, unless that is one of ours: it may have been renamed
// with its project, or lie on a disk that is not mounted.
func isDeleted(store session.Store, path string) bool {
	if _, err := os.Lstat(path); path == "" || !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	dir := filepath.Dir(path)
	if root := filepath.Join(store.AgentDir, "sessions"); strings.HasPrefix(path, root+string(filepath.Separator)) {
		dir = root
	}
	_, err := os.Stat(dir)
	return err == nil
}

// possibleSharers returns the sessions that may share things with those that are gone: forks, and files that were
// copied or moved. It looks in the store, beside those that are gone, and at the others that have a list.
func possibleSharers(store session.Store, paths []string, gone []list) (sharers []session.File) {
	stores := map[string]session.Store{"": {AgentDir: store.AgentDir}, store.Dir: store}
	for _, l := range gone {
		stores[filepath.Dir(l.Session)] = session.Store{Dir: filepath.Dir(l.Session)}
	}
	for _, st := range stores {
		for _, file := range st.List("") {
			paths = append(paths, file.Path)
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		header, err := session.ReadHeader(path)
		isCopy := slices.ContainsFunc(gone, func(l list) bool { return l.ID == header.ID })
		if err == nil && (header.ParentSession != "" || isCopy) {
			sharers = append(sharers, session.File{Path: path, Header: header})
		}
	}
	return sharers
}

// handOverOrRemove hands each item to the sessions that use it, and removes those that none does.
func (l list) handOverOrRemove(agentDir string, sharers []session.File) error {
	items := append(slices.Clip(l.Items), item{Rewind: l.ID}) // it may have made copies since the list was updated
	items = slices.DeleteFunc(items, func(it item) bool { return len(it.paths(agentDir)) == 0 })
	if len(items) == 0 {
		return nil
	}
	kept := map[item]bool{}
	for _, sharer := range sharers {
		used, err := usedBy(sharer, items)
		if err == nil && len(used) > 0 {
			err = list{sharer.Path, sharer.Header.ID, used}.add(agentDir)
		}
		if err != nil {
			return err
		}
		for _, it := range used {
			kept[it] = true
		}
	}
	var failures []error
	for _, it := range slices.DeleteFunc(items, func(it item) bool { return kept[it] }) {
		for _, path := range it.paths(agentDir) {
			failures = append(failures, os.RemoveAll(path))
		}
	}
	return errors.Join(failures...)
}

func usedBy(sharer session.File, items []item) ([]item, error) {
	text, err := os.ReadFile(sharer.Path)
	return slices.DeleteFunc(slices.Clone(items), func(it item) bool {
		return !bytes.Contains(text, []byte(it.mention()))
	}), err
}
