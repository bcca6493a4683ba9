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

// changeLog is one session's ledger and records, for its root agent and all descendants.
type changeLog struct {
	*project
	sessionID string
	// stale tells the listing that the ledger has changed.
	stale chan struct{}

	mu sync.Mutex
	// loaded is nil until ledger has been called.
	loaded *history.Ledger
	// recordedGaps has the gaps that this run has recorded.
	recordedGaps []string
}

func newChangeLog(host plugin.Host) *changeLog {
	return &changeLog{project: newProject(host), sessionID: host.Info().SessionID, stale: make(chan struct{}, 1)}
}

// ledger needs mu. Its first call enters what a process that died was doing.
func (log *changeLog) ledger() *history.Ledger {
	if log.loaded == nil {
		log.loaded = log.load()
		restorer{log}.recover()
		track.Recover(log.store, func(report track.Report) {
			log.enter(report) // the next run puts it on the branch
			log.warn(log.save())
		})
	}
	return log.loaded
}

func (log *changeLog) load() (ledger *history.Ledger) {
	path := log.store.Path(ledgerName)
	text, err := os.ReadFile(path)
	if err == nil {
		ledger, err = history.ParseLedger(text)
	}
	if err == nil {
		_ = log.store.Open() // saving reports what is wrong
		return ledger
	}
	if !errors.Is(err, fs.ErrNotExist) {
		log.warn(fmt.Errorf("the list of changed files starts anew: %s: %w", path, err))
	}
	branch := log.host.Branch()
	records := history.Records(branch)
	for _, record := range records {
		for _, change := range record.Changes {
			log.store.Adopt(record.Session, change.Before.State)
			log.store.Adopt(record.Session, change.After.State)
			for id := range change.After.Sources {
				log.store.Adopt(record.Session, snapshot.State{Hash: id})
			}
		}
	}
	return history.Inherit(history.Between(nil, branch).To, records)
}

func (log *changeLog) invalidate() {
	select {
	case log.stale <- struct{}{}:
	default:
	}
}

// save needs mu.
func (log *changeLog) save() error {
	log.invalidate()
	err := log.store.Open()
	if err == nil {
		err = safefile.Write(log.store.Path(ledgerName), jsonx.MustMarshal(log.ledger()), safefile.Options{Mode: 0o600})
	}
	if err != nil {
		return fmt.Errorf("the list of changed files was not saved: %w", err)
	}
	return nil
}

// routeTo leads from where the files are to the end of a branch. It needs mu.
func (log *changeLog) routeTo(leafID string) history.Route {
	at := log.ledger().At
	from := log.host.BranchTo(at)
	if from == nil && at != "" {
		from = log.host.Branch() // the ledger is that of a copy of this session
	}
	return history.Between(from, log.host.BranchTo(leafID))
}

func (log *changeLog) leafID() string { return history.Between(nil, log.host.Branch()).To }

// catchUp records on the active branch whatever the files have that it does not account for: what a move left in
// place, and reverts. So each point of the tree says how the files really were. It needs mu.
func (log *changeLog) catchUp() bool {
	diverged := history.Reversed(log.ledger().Plan(log.routeTo(log.leafID())))
	return len(diverged) > 0 && log.append(diverged, nil)
}

// append puts a record on the active branch, which must account for the files from then on. It needs mu.
func (log *changeLog) append(changes []history.Change, gaps []string) bool {
	if log.host.Store(history.EntryType, history.Encode(log.sessionID, changes, gaps)) != nil {
		return false // the session has been left
	}
	log.ledger().Recorded(log.leafID())
	return true
}

// newGaps returns the gaps that this run has not recorded yet, and takes them as recorded. It needs mu.
func (log *changeLog) newGaps(gaps []string) []string {
	gaps = slices.DeleteFunc(slices.Clone(gaps), func(gap string) bool {
		return slices.Contains(log.recordedGaps, gap)
	})
	log.recordedGaps = append(log.recordedGaps, gaps...)
	return gaps
}
