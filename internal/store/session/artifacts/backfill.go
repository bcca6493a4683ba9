package artifacts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
)

const (
	// backfillTime bounds one process's share of the work, which its exit may have to wait for.
	backfillTime = 300 * time.Millisecond
	backfillDone = "done"
)

// started sets apart the sessions that are in use, and so keep their own lists.
var started = time.Now()

// backfill lists what the sessions of the first release have, once for each store. That release kept no lists, and
// its files do not name their session, so only the session itself can prove whose they are.
func backfill(store session.Store) {
	// It holds the path of the last session that was listed.
	progress := filepath.Join(listsDir(store.AgentDir)+"-backfill", hashOf(store.Dir))
	last, _ := os.ReadFile(progress)
	if string(last) == backfillDone || !hasArtifacts(store.AgentDir) {
		return
	}
	files := slices.DeleteFunc(store.List(""), func(file session.File) bool {
		_, err := os.Stat(listPath(store.AgentDir, file.Path))
		return err == nil || file.Path <= string(last) || file.Modified.After(started)
	})
	if len(files) == 0 && len(last) == 0 {
		return
	}
	slices.SortFunc(files, func(a, b session.File) int { return strings.Compare(a.Path, b.Path) })
	reached, deadline := backfillDone, time.Now().Add(backfillTime)
	for _, file := range files {
		updateList(store.AgentDir, file.Path)
		if time.Now().After(deadline) {
			reached = file.Path
			break
		}
	}
	_ = safefile.Write(progress, []byte(reached), safefile.Options{Mode: 0o600}) // at worst it is done again
}

// hasArtifacts is false for a person who has only used Pi, whose sessions need not be read.
func hasArtifacts(agentDir string) bool {
	return slices.ContainsFunc([]string{"fleet", "rewind"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(agentDir, "archimedes", name))
		return err == nil
	})
}

// updateList brings the list of a session that is not open here up to date.
func updateList(agentDir, path string) {
	header, err := session.ReadHeader(path)
	if err != nil {
		return
	}
	if s, err := session.Mirror(header, path); err == nil {
		Track(agentDir, s).Close()
	}
}

// Unclaimed returns the subagents' transcripts that no session is known to use. They are of the first release, and
// their session was deleted before it could be listed, or else lies where nobody has shown it to us. So they are the
// person's to remove.
func Unclaimed(store session.Store) (paths []string) {
	listed := map[item]bool{}
	for _, l := range allLists(store.AgentDir) {
		for _, it := range l.Items {
			listed[it] = true
		}
	}
	var items []item
	files, _ := os.ReadDir(filepath.Join(store.AgentDir, "archimedes", "fleet"))
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".jsonl"); ok && !listed[item{Transcript: id}] {
			items = append(items, item{Transcript: id})
		}
	}
	if len(items) == 0 {
		return nil
	}
	for _, file := range slices.Concat(store.List(""), session.Store{AgentDir: store.AgentDir}.List("")) {
		used, err := usedBy(file, items)
		if err != nil {
			return nil
		}
		items = slices.DeleteFunc(items, func(it item) bool { return slices.Contains(used, it) })
	}
	for _, it := range items {
		paths = append(paths, it.paths(store.AgentDir)...)
	}
	return paths
}
