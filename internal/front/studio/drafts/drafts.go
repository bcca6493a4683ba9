// Package drafts keeps what a person has typed into a session and not sent, also past the end of the process.
package drafts

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

const (
	version   = 1
	saveDelay = 500 * time.Millisecond
)

// Draft is a message that is not sent.
type Draft struct {
	Text   string      `json:"text"`
	Images llm.Content `json:"images"`
}

// Kept is a draft as it is stored.
type Kept struct {
	Version  int       `json:"version"`
	WorkDir  string    `json:"cwd"`
	Modified time.Time `json:"modified"`
	Draft
	// Queued are the messages that wait for the model. The next process finds them in the draft.
	Queued       []string    `json:"queued,omitempty"`
	QueuedImages llm.Content `json:"queuedImages,omitempty"`
	// Choice is that of a session which has no message yet, and so no file to keep it in.
	Choice Choice `json:"choice,omitzero"`
}

// Choice is the model that a draft is meant for.
type Choice struct {
	Provider string    `json:"provider"`
	Model    string    `json:"model"`
	Thinking llm.Level `json:"thinking"`
}

// Of joins queued messages into one draft.
func Of(messages []protocol.QueuedMessage) (all Draft) {
	for _, message := range slices.Backward(messages) {
		all = Draft{message.Text, message.Images}.Before(all)
	}
	return all
}

// Before returns the draft with another after it.
func (d Draft) Before(later Draft) Draft {
	texts := slices.DeleteFunc([]string{d.Text, later.Text}, func(text string) bool { return text == "" })
	return Draft{Text: strings.Join(texts, "\n\n"), Images: slices.Concat(d.Images, later.Images)}
}

// unqueued moves the queued messages to the start of the draft.
func (k Kept) unqueued() Kept {
	if len(k.Queued) > 0 {
		k.Text = strings.TrimSpace(strings.Join(append(k.Queued, k.Text), "\n\n"))
		k.Images = slices.Concat(k.QueuedImages, k.Images)
		k.Queued, k.QueuedImages = nil, nil
	}
	return k
}

// Empty reports whether there is nothing to keep.
func (d Draft) Empty() bool { return strings.TrimSpace(d.Text) == "" && len(d.Images) == 0 }

// Store has the drafts of one workspace, by the ids of their sessions. It is safe for concurrent use.
type Store struct {
	dir, workDir string
	// saving keeps the writes in order. It is taken before mu.
	saving sync.Mutex

	mu      sync.Mutex
	kept    map[string]Kept
	unsaved map[string]bool
	// due says that a save is on its way.
	due bool
	// failure is that of the last save.
	failure error
}

// New reads nothing yet.
func New(agentDir, workDir string) *Store {
	return &Store{dir: filepath.Join(agentDir, "archimedes", "drafts"), workDir: workDir, unsaved: map[string]bool{}}
}

// All returns the drafts that are not empty.
func (s *Store) All() map[string]Kept {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := maps.Clone(s.loaded())
	maps.DeleteFunc(all, func(_ string, kept Kept) bool { return kept.Empty() })
	return all
}

// Get returns a session's draft.
func (s *Store) Get(id string) Draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loaded()[id].Draft
}

// Edit takes an id that is fit to name a file. The change holds even if it returns an error, which is an earlier
// save's.
func (s *Store) Edit(id string, change func(*Draft)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.loaded()[id]
	change(&kept.Draft)
	s.put(id, kept)
	return s.failure
}

// SetQueued notes what a session has queued.
func (s *Store) SetQueued(id string, messages []protocol.QueuedMessage) {
	var queued []string
	var images llm.Content
	for _, message := range messages {
		queued, images = append(queued, message.Text), append(images, message.Images...)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.loaded()[id]; len(queued) > 0 || len(kept.Queued) > 0 {
		kept.Queued, kept.QueuedImages = queued, images
		s.put(id, kept)
	}
}

// SetChoice notes the model of a session's draft. It is saved once the draft has something in it.
func (s *Store) SetChoice(id string, choice Choice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.loaded()[id]
	if kept.Choice == choice {
		return
	}
	kept.Choice = choice
	if kept.Empty() {
		s.kept[id] = kept
	} else {
		s.put(id, kept)
	}
}

// put needs mu.
func (s *Store) put(id string, kept Kept) {
	kept.Version = version
	kept.WorkDir = s.workDir
	kept.Modified = time.Now()
	if !s.due {
		s.due = true
		time.AfterFunc(saveDelay, func() { _ = s.Save() })
	}
	s.kept[id] = kept
	s.unsaved[id] = true
}

// Set replaces a draft. A page hears of a failed save with its next edit.
func (s *Store) Set(id string, draft Draft) {
	_ = s.Edit(id, func(kept *Draft) { *kept = draft })
}

// Save writes what has changed.
func (s *Store) Save() (err error) {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	unsaved, kept := s.unsaved, maps.Clone(s.kept)
	s.unsaved, s.due = map[string]bool{}, false
	s.mu.Unlock()

	for id := range unsaved {
		if failed := write(filepath.Join(s.dir, id+".json"), kept[id]); failed != nil {
			err = fmt.Errorf("the draft is not saved, and lasts only while Studio runs: %w", failed)
		} else {
			delete(unsaved, id)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
	maps.Copy(s.unsaved, unsaved) // for the next try
	return err
}

func write(path string, kept Kept) error {
	if !kept.Empty() || len(kept.Queued) > 0 {
		return safefile.Write(path, jsonx.MustMarshal(kept), safefile.Options{Mode: 0o600})
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// loaded needs mu.
func (s *Store) loaded() map[string]Kept {
	if s.kept != nil {
		return s.kept
	}
	s.kept = map[string]Kept{}
	files, _ := os.ReadDir(s.dir)
	for _, file := range files {
		var kept Kept
		text, _ := os.ReadFile(filepath.Join(s.dir, file.Name()))
		id, isDraft := strings.CutSuffix(file.Name(), ".json")
		if isDraft && jsonx.Unmarshal(text, &kept) == nil && kept.WorkDir == s.workDir {
			s.kept[id] = kept.unqueued()
		}
	}
	return s.kept
}
