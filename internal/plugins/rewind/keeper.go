package rewind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"archimedes/internal/jsonx"
	"archimedes/internal/plugin"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/protocol"
	"archimedes/internal/safefile"
)

const ledgerName = "ledger.json"

// keeper has the books of one session, for its root agent and all descendants.
type keeper struct {
	host               plugin.Host
	sessionID, workDir string
	storeRoot          string
	store              *snapshot.Store
	pruning            sync.Once
	listing            listing
	windows            windows

	mu sync.Mutex
	// loaded is nil until ledger has been called.
	loaded   *history.Ledger
	watchers map[string]*snapshot.Watcher
	// gap is the last one that this run recorded.
	gap string
	// rewound is set from a rewind until the move that it was for.
	rewound bool
}

type rootKeeper struct{ atomic.Pointer[keeper] }

func newKeeper(host plugin.Host) *keeper {
	info := host.Info()
	root := filepath.Join(info.AgentDir, "archimedes", "rewind", "v1")
	return &keeper{
		host: host, sessionID: info.SessionID, workDir: safefile.RealPath(info.WorkDir),
		storeRoot: root, store: snapshot.NewStore(root, info.SessionID), listing: listing{stale: make(chan struct{}, 1)},
		watchers: map[string]*snapshot.Watcher{}, windows: windows{recordOf: map[string]int{}},
	}
}

// name is how records and people know the file at an absolute path.
func (k *keeper) name(path string) string {
	if inside, err := filepath.Rel(k.workDir, path); err == nil && filepath.IsLocal(inside) {
		path = inside
	}
	return filepath.ToSlash(path)
}

func (k *keeper) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(k.workDir, name)
}

// ledger needs mu.
func (k *keeper) ledger() *history.Ledger {
	if k.loaded != nil {
		return k.loaded
	}
	path := k.store.Path(ledgerName)
	text, err := os.ReadFile(path)
	if err == nil {
		k.loaded, err = history.ParseLedger(text)
	}
	if err == nil {
		_ = k.store.Open() // saving reports what is wrong
		k.recover()
		return k.loaded
	}
	if !errors.Is(err, fs.ErrNotExist) {
		k.warn(fmt.Errorf("the list of changed files starts anew: %s: %w", path, err))
	}
	branch := k.host.Branch()
	records := history.Records(branch)
	k.loaded = history.Inherit(history.Between(nil, branch).To, records)
	for _, record := range records {
		for _, change := range record.Changes {
			k.store.Adopt(record.Session, change.Before.State)
			k.store.Adopt(record.Session, change.After.State)
		}
	}
	return k.loaded
}

// save needs mu.
func (k *keeper) save() error {
	k.listing.expire()
	err := k.store.Open()
	if err == nil {
		err = safefile.Write(k.store.Path(ledgerName), jsonx.MustMarshal(k.ledger()), safefile.Options{Mode: 0o600})
	}
	if err != nil {
		return fmt.Errorf("the list of changed files was not saved: %w", err)
	}
	return nil
}

// routeTo leads from where the files are to the end of a branch. It needs mu.
func (k *keeper) routeTo(leafID string) history.Route {
	at := k.ledger().At
	from := k.host.BranchTo(at)
	if from == nil && at != "" {
		from = k.host.Branch() // the ledger is that of a copy of this session
	}
	return history.Between(from, k.host.BranchTo(leafID))
}

func (k *keeper) leafID() string { return history.Between(nil, k.host.Branch()).To }

// catchUp records on the active branch whatever the files have that it does not account for: what a move left in
// place, and reverts. So each point of the tree says how the files really were. It needs mu.
func (k *keeper) catchUp() bool {
	strayed := history.Reversed(k.ledger().Plan(k.routeTo(k.leafID())))
	return len(strayed) > 0 && k.append(strayed, "")
}

// append puts a record on the active branch, which must account for the files from then on. It needs mu.
func (k *keeper) append(changes []history.Change, gap string) bool {
	if k.host.Store(history.EntryType, history.Encode(k.sessionID, changes, gap)) != nil {
		return false // the session has been left
	}
	k.ledger().Recorded(k.leafID())
	return true
}

// watcher returns that of the work tree in which an agent works, or nil outside git.
func (k *keeper) watcher(agent plugin.Host) *snapshot.Watcher {
	top := snapshot.Top(safefile.RealPath(agent.Info().WorkDir))
	if top == "" {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.watchers[top] == nil {
		info := k.host.Info()
		own := []string{safefile.RealPath(info.AgentDir), safefile.RealPath(k.storeRoot), safefile.RealPath(info.SessionFile)}
		k.watchers[top] = snapshot.NewWatcher(top, agent.Shell("").Env, k.store, own...)
	}
	return k.watchers[top]
}

// prune runs once copies are being made, so a session that only reads pays nothing for it.
func (k *keeper) prune() {
	k.pruning.Do(func() { k.host.Go(func(ctx context.Context) { snapshot.Prune(ctx, k.storeRoot) }) })
}

func (k *keeper) warn(err error) {
	if err != nil {
		text := err.Error()
		k.host.Notify(protocol.SeverityWarning, strings.ToUpper(text[:1])+text[1:]+".")
	}
}
