package artifacts

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
)

// list says what a session has, and outlasts a session that is deleted by hand. One that has nothing has no list.
type list struct {
	Session string `json:"session"`
	ID      string `json:"id"`
	Items   []item `json:"items"`
}

const listSuffix = ".list"

func listsDir(agentDir string) string { return filepath.Join(agentDir, "archimedes", "belongings-v1") }

func listPath(agentDir, sessionPath string) string {
	return filepath.Join(listsDir(agentDir), hashOf(sessionPath)+listSuffix)
}

// inUse is held by each process that has the list's session open, since that would bring a deleted file back.
func inUse(listPath string) *flock.Flock { return flock.New(listPath + ".lock") }

// readList joins the file's lines, each of which is a list.
func readList(path string) (whole list) {
	text, _ := safefile.Read(path, 64<<20)
	for line := range bytes.Lines(text) {
		var part list
		if jsonx.Unmarshal(line, &part) == nil {
			whole = list{part.Session, part.ID, append(whole.Items, part.Items...)}
		}
	}
	return whole
}

func allLists(agentDir string) (lists []list) {
	entries, _ := os.ReadDir(listsDir(agentDir))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == listSuffix {
			lists = append(lists, readList(filepath.Join(listsDir(agentDir), entry.Name())))
		}
	}
	return lists
}

// add appends, so that two processes lose nothing of each other's.
func (l list) add(agentDir string) error {
	if err := os.MkdirAll(listsDir(agentDir), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(listPath(agentDir, l.Session), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(slices.Concat([]byte("\n"), jsonx.MustMarshal(l)))
	return errors.Join(err, file.Close())
}

// Tracker keeps the list of an open session. It is safe for concurrent use.
type Tracker struct {
	agentDir string
	session  *session.Session

	mu   sync.Mutex
	lock *flock.Flock
	// looked counts the entries that have been searched for items.
	looked int
	listed map[item]bool
}

// Track keeps what a session has from being swept, until Close.
func Track(agentDir string, s *session.Session) *Tracker {
	path := listPath(agentDir, s.Path())
	t := &Tracker{agentDir: agentDir, session: s, lock: inUse(path), listed: map[item]bool{}}
	for _, it := range readList(path).Items {
		t.listed[it] = true
	}
	if len(t.listed) > 0 {
		_, _ = t.lock.TryRLock() // without locks, only a session that is deleted while it is open is at risk
	}
	return t
}

// Update lists what the session has gained. If that fails, the next call tries again.
func (t *Tracker) Update() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := os.Stat(t.session.Path()); err != nil {
		return
	}
	entries, id := t.session.Entries(), t.session.Header().ID
	gained := slices.DeleteFunc(itemsIn(id, entries[t.looked:]), func(it item) bool {
		return t.listed[it] || it.Transcript == "" && len(it.paths(t.agentDir)) == 0 // a queued run has no file yet
	})
	if len(gained) > 0 {
		if (list{t.session.Path(), id, gained}).add(t.agentDir) != nil {
			return
		}
		_, _ = t.lock.TryRLock()
	}
	for _, it := range gained {
		t.listed[it] = true
	}
	t.looked = len(entries)
}

// Close updates the list a last time.
func (t *Tracker) Close() {
	t.Update()
	_ = t.lock.Close()
}

func itemsIn(sessionID string, entries []*session.Entry) []item {
	items := []item{{Rewind: sessionID}}
	for _, entry := range entries {
		items = append(items, itemsOf(entry)...)
	}
	return items
}
