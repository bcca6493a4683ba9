package session

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Session is a tree of entries with a leaf, after which the next entry goes. It is safe for concurrent use.
type Session struct {
	header Header

	mu      sync.Mutex
	entries []*Entry
	byID    map[string]*Entry
	labels  map[string]*Entry
	name    string
	leaf    *Entry
	// context is what Context returns, or nil when that must be worked out again.
	context []Item
	// spoken is set by the first message. Until then there is no file, so an unused session leaves nothing behind.
	spoken  bool
	journal *journal
	// mirrored is the file of a Mirror.
	mirrored string
	closed   bool
	// damaged are the lines of the file that are no entries.
	damaged [][]byte
}

func newSession(header Header) *Session {
	return &Session{header: header, byID: map[string]*Entry{}, labels: map[string]*Entry{}}
}

// Header returns the session's identity.
func (s *Session) Header() Header { return s.header }

// Path returns the session's file, which may not exist yet, or "" if it is kept only in memory.
func (s *Session) Path() string {
	if s.journal == nil {
		return s.mirrored
	}
	return s.journal.path
}

// Damaged returns how many lines of the file could not be read.
func (s *Session) Damaged() int { return len(s.damaged) }

// Append links an entry after the leaf and saves it. If saving fails the entry is still in the session, and the
// next Append or Close tries again. Only an entry that has no JSON form is refused, as it could never be saved.
func (s *Session) Append(entry *Entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.place(entry)
	line, err := jsonx.Marshal(entry)
	if err != nil {
		return fmt.Errorf("a %s entry is left out of the session: %w", entry.Kind, err)
	}
	s.index(entry)
	if entry.Kind == KindCompaction || entry.Kind == KindContextEdit {
		s.context = nil
	} else if message := entry.AsMessage(); message != nil && s.context != nil {
		s.context = append(s.context, Item{Entry: entry, Message: message})
	}
	return s.save(line)
}

// place completes a new entry as the leaf's child. It keeps an id that it has, if that is free.
func (s *Session) place(entry *Entry) {
	if entry.ID == "" || s.byID[entry.ID] != nil {
		entry.ID = s.freshID()
	}
	entry.Timestamp = now()
	entry.follow(s.leaf)
	if entry.Kind == KindCompaction && entry.FirstKeptEntryID == "" {
		entry.FirstKeptEntryID = entry.ID // Pi's way to say that nothing is kept
	}
}

func (s *Session) index(entry *Entry) {
	s.entries = append(s.entries, entry)
	s.byID[entry.ID], s.leaf = entry, entry
	switch entry.Kind {
	case KindLabel:
		s.labels[entry.TargetID] = entry
	case KindInfo:
		s.name = strings.TrimSpace(entry.Name)
	case KindMessage, KindCustomMessage:
		s.spoken = true
	}
}

func (s *Session) freshID() string {
	for {
		if id := fmt.Sprintf("%08x", rand.Uint32()); s.byID[id] == nil {
			return id
		}
	}
}

// save takes the last entry's line, if that is at hand.
func (s *Session) save(last []byte) error {
	if s.journal == nil || !s.spoken {
		return nil
	}
	if s.closed {
		defer s.journal.close() // a latecomer is saved, but must not hold the file for good
	}
	if err := s.journal.catchUp(&s.header, s.entries, last); err != nil {
		return fmt.Errorf("save the session: %w", err)
	}
	return nil
}

// Sync waits until what has been saved is on the disk. Entries may be appended meanwhile.
func (s *Session) Sync() error {
	if s.mirrored != "" {
		syncIfPossible(s.mirrored)
	}
	s.mu.Lock()
	j := s.journal
	if j == nil || j.file == nil || !j.unsynced {
		s.mu.Unlock()
		return nil
	}
	file, born := j.file, j.born
	j.unsynced, j.born = false, false
	s.mu.Unlock()
	if err := file.Sync(); err != nil && !errors.Is(err, os.ErrClosed) && !errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("save the session: %w", err)
	}
	if born {
		syncIfPossible(filepath.Dir(j.path))
	}
	return nil
}

// syncIfPossible is for what cannot be opened for writing, and so cannot be synced on Windows.
func syncIfPossible(path string) {
	if file, err := os.Open(path); err == nil {
		_ = file.Sync()
		_ = file.Close()
	}
}

// Close saves what is unsaved and lets other processes open the file.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal == nil {
		return nil
	}
	s.closed = true
	defer s.journal.close()
	if s.journal.saved == len(s.entries) {
		return nil
	}
	return s.save(nil)
}

// Entries returns all entries in the order in which they were appended. The caller must not change the slice.
func (s *Session) Entries() []*Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.entries)
}

// Entry finds an entry by its id.
func (s *Session) Entry(id string) (*Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry := s.byID[id]; entry != nil {
		return entry, nil
	}
	return nil, fmt.Errorf("the session has no entry %q", id)
}

// Leaf returns the entry that the next one will follow, or nil.
func (s *Session) Leaf() *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leaf
}

// MoveTo makes an entry the leaf; nil starts a new root. The file learns of it with the next entry.
func (s *Session) MoveTo(leaf *Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaf, s.context = leaf, nil
}

// Name returns the session's latest name, or "".
func (s *Session) Name() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.name
}

// NameEntry returns the entry that names a session, with the name on one line.
func NameEntry(name string) (*Entry, error) {
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if len(words) == 0 {
		return nil, errors.New("the name is empty")
	}
	return &Entry{Link: Link{Kind: KindInfo}, Name: strings.Join(words, " ")}, nil
}

// Choice is the model and thinking level that a branch last used. Either may be missing.
type Choice struct {
	Provider, ModelID string
	Thinking          llm.Level
}

// Choice returns what the active branch last used.
func (s *Session) Choice() (choice Choice) {
	for entry := s.Leaf(); entry != nil && (choice.ModelID == "" || choice.Thinking == ""); entry = entry.parent {
		switch {
		case entry.Kind == KindThinkingLevel && choice.Thinking == "":
			choice.Thinking = entry.ThinkingLevel
		case entry.Kind == KindModelChange && choice.ModelID == "":
			choice.Provider, choice.ModelID = entry.Provider, entry.ModelID
		case entry.Is(llm.RoleAssistant) && choice.ModelID == "":
			choice.Provider, choice.ModelID = entry.Message.Provider, entry.Message.Model
		}
	}
	return choice
}
