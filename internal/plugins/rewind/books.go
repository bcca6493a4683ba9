package rewind

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/plugins/rewind/track"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

const ledgerName = "ledger.json"

// books are one session's ledger and records, for its root agent and all descendants.
type books struct {
	*project
	sessionID string
	// stale tells the listing that the ledger has changed.
	stale chan struct{}

	mu sync.Mutex
	// loaded is nil until ledger has been called.
	loaded *history.Ledger
	// said has the gaps that this run has recorded.
	said []string
}

func newBooks(host plugin.Host) *books {
	return &books{project: newProject(host), sessionID: host.Info().SessionID, stale: make(chan struct{}, 1)}
}

// ledger needs mu. Its first call enters what a process that died was doing.
func (b *books) ledger() *history.Ledger {
	if b.loaded == nil {
		b.loaded = b.load()
		restorer{b}.recover()
		track.Recover(b.store, func(report track.Report) {
			b.enter(report) // the next run puts it on the branch
			b.warn(b.save())
		})
	}
	return b.loaded
}

func (b *books) load() (ledger *history.Ledger) {
	path := b.store.Path(ledgerName)
	text, err := os.ReadFile(path)
	if err == nil {
		ledger, err = history.ParseLedger(text)
	}
	if err == nil {
		_ = b.store.Open() // saving reports what is wrong
		return ledger
	}
	if !errors.Is(err, fs.ErrNotExist) {
		b.warn(fmt.Errorf("the list of changed files starts anew: %s: %w", path, err))
	}
	branch := b.host.Branch()
	records := history.Records(branch)
	for _, record := range records {
		for _, change := range record.Changes {
			b.store.Adopt(record.Session, change.Before.State)
			b.store.Adopt(record.Session, change.After.State)
			for id := range change.After.Sources {
				b.store.Adopt(record.Session, snapshot.State{Hash: id})
			}
		}
	}
	return history.Inherit(history.Between(nil, branch).To, records)
}

func (b *books) expire() {
	select {
	case b.stale <- struct{}{}:
	default:
	}
}

// save needs mu.
func (b *books) save() error {
	b.expire()
	err := b.store.Open()
	if err == nil {
		err = safefile.Write(b.store.Path(ledgerName), jsonx.MustMarshal(b.ledger()), safefile.Options{Mode: 0o600})
	}
	if err != nil {
		return fmt.Errorf("the list of changed files was not saved: %w", err)
	}
	return nil
}

// routeTo leads from where the files are to the end of a branch. It needs mu.
func (b *books) routeTo(leafID string) history.Route {
	at := b.ledger().At
	from := b.host.BranchTo(at)
	if from == nil && at != "" {
		from = b.host.Branch() // the ledger is that of a copy of this session
	}
	return history.Between(from, b.host.BranchTo(leafID))
}

func (b *books) leafID() string { return history.Between(nil, b.host.Branch()).To }

// catchUp records on the active branch whatever the files have that it does not account for: what a move left in
// place, and reverts. So each point of the tree says how the files really were. It needs mu.
func (b *books) catchUp() bool {
	strayed := history.Reversed(b.ledger().Plan(b.routeTo(b.leafID())))
	return len(strayed) > 0 && b.append(strayed, nil)
}

// append puts a record on the active branch, which must account for the files from then on. It needs mu.
func (b *books) append(changes []history.Change, gaps []string) bool {
	if b.host.Store(history.EntryType, history.Encode(b.sessionID, changes, gaps)) != nil {
		return false // the session has been left
	}
	b.ledger().Recorded(b.leafID())
	return true
}

// unsaid returns the gaps that this run has not recorded yet, and takes them as recorded. It needs mu.
func (b *books) unsaid(gaps []string) []string {
	gaps = slices.DeleteFunc(slices.Clone(gaps), func(gap string) bool { return slices.Contains(b.said, gap) })
	b.said = append(b.said, gaps...)
	return gaps
}
