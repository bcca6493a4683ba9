// Package journal is an agent's open session: the one way in which entries reach it.
package journal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/agent/events"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Journal is safe for concurrent use.
type Journal struct {
	// Session is for reading.
	Session *session.Session
	store   Store
	events  *events.Hub

	mu      sync.Mutex
	totals  totals
	unsaved bool
	closed  bool
}

// Open takes over a session, which store writes.
func Open(s *session.Session, store Store, hub *events.Hub) *Journal {
	return &Journal{Session: s, store: store, events: hub}
}

// Append adds an entry. Work goes on if the disk refuses it, since the session tries again.
func (j *Journal) Append(entry *session.Entry) {
	_ = j.change(func() { j.append(entry) })
}

func (j *Journal) change(edit func()) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return plugin.ErrGone
	}
	edit()
	return nil
}

func (j *Journal) append(entry *session.Entry) {
	err := j.store.Append(entry)
	if err != nil && !j.unsaved {
		j.events.Warn(err.Error() + "; the conversation goes on, and is saved as soon as that is possible")
	}
	j.unsaved = err != nil
}

// AppendCustom stores a plugin's data, and returns once the branch shows it.
func (j *Journal) AppendCustom(ctx context.Context, customType string, data jsonx.Value) error {
	if data != nil && !data.IsValid(jsonx.Options) {
		return fmt.Errorf("the data of a %s entry is not JSON", customType)
	}
	defer j.store.Flush(ctx)
	return j.change(func() {
		entry := Custom(customType, data)
		j.append(entry)
		j.events.Emit(&protocol.EntryAppended{Entry: entry})
	})
}

// Adopt appends an entry that a plugin has made itself, and tells clients of it.
func (j *Journal) Adopt(entry *session.Entry) {
	_ = j.change(func() {
		j.append(entry)
		switch message := entry.AsMessage(); {
		case entry.Kind == session.KindInfo:
			j.events.Emit(&protocol.SessionInfoChanged{Name: entry.Name})
		case message != nil:
			j.events.Emit(&protocol.MessageStart{Message: message})
			j.events.Emit(&protocol.MessageEnd{Message: message})
		default:
			j.events.Emit(&protocol.EntryAppended{Entry: entry})
		}
	})
}

// Custom returns an entry that the model does not see.
func Custom(customType string, data jsonx.Value) *session.Entry {
	return &session.Entry{Link: session.Link{Kind: session.KindCustom}, CustomType: customType, Data: data}
}

// Rename names the session.
func (j *Journal) Rename(name string) error { return j.renameIf(name, func() bool { return true }) }

// SuggestName names the session, unless it has a name.
func (j *Journal) SuggestName(name string) error {
	return j.renameIf(name, func() bool { return j.Session.Name() == "" })
}

func (j *Journal) renameIf(name string, wanted func() bool) error {
	entry, err := session.NameEntry(name)
	if err != nil {
		return err
	}
	return j.change(func() {
		if wanted() {
			j.append(entry)
			j.events.Emit(&protocol.SessionInfoChanged{Name: entry.Name})
		}
	})
}

// Label bookmarks an entry.
func (j *Journal) Label(entryID, label string) error {
	if _, err := j.Session.Entry(entryID); err != nil {
		return err
	}
	label = strings.TrimSpace(label)
	j.Append(&session.Entry{Link: session.Link{Kind: session.KindLabel}, TargetID: entryID, Label: label})
	return nil
}

// RecordModel notes where a model and its thinking differ from what the branch last used. A nil model is not noted.
func (j *Journal) RecordModel(model *llm.Model, thinking llm.Level) {
	if model == nil {
		return
	}
	_ = j.change(func() {
		last := j.Session.Choice()
		if last.Provider != model.Provider || last.ModelID != model.ID {
			j.append(&session.Entry{
				Link: session.Link{Kind: session.KindModelChange}, Provider: model.Provider, ModelID: model.ID,
			})
		}
		if last.Thinking != thinking {
			j.append(&session.Entry{Link: session.Link{Kind: session.KindThinkingLevel}, ThinkingLevel: thinking})
		}
	})
}

// MarkInterruption notes ahead of a run that the last one was cut short, as by a crash. Once a prompt follows, nothing
// else tells that from a run which was steered.
func (j *Journal) MarkInterruption() {
	for _, item := range slices.Backward(j.Session.Context()) {
		if awaits, ok := item.Message.AwaitsReply(); ok {
			if awaits {
				j.Append(Custom(protocol.InterruptedEntry, nil))
			}
			return
		}
	}
}

// Charge adds the cost of a reply that is no part of the conversation to the session's.
func (j *Journal) Charge(purpose string, reply *llm.Message) {
	_ = j.change(func() {
		j.append(&session.Entry{
			Link:    session.Link{Kind: session.KindUsage},
			Purpose: purpose, Provider: reply.Provider, Model: reply.Model, Usage: reply.Usage,
		})
		j.events.Emit(&protocol.Charged{Usage: *reply.Usage})
	})
}

// MoveTo makes another entry the leaf, and appends some after it.
func (j *Journal) MoveTo(leaf *session.Entry, entries ...*session.Entry) {
	_ = j.change(func() {
		j.Session.MoveTo(leaf)
		for _, entry := range entries {
			j.append(entry)
		}
		branch := j.Branch()
		j.events.Emit(&protocol.BranchLoaded{Entries: branch.Entries, Moved: true})
		j.events.Emit(&protocol.Navigated{LeafID: branch.LeafID})
	})
}

// Announce tells following clients that this is the session now.
func (j *Journal) Announce() { j.events.Emit(&protocol.BranchLoaded{Entries: j.Branch().Entries}) }

// Sync makes the session outlast a power cut. It waits for the disk, so it is for the end of a run.
func (j *Journal) Sync() {
	if err := j.store.Sync(); err != nil {
		j.events.Warn(err.Error())
	}
}

// Close saves what is unsaved. Nothing is appended after it.
func (j *Journal) Close() error {
	_ = j.change(func() { j.closed = true })
	j.Sync()
	return j.store.Close()
}
