// Package auth keeps credentials in auth.json, which it shares with Pi and with other processes.
package auth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// The types of entry.
const (
	APIKey = "api_key"
	OAuth  = "oauth"
)

// Never is the expiry of a token that has none: JavaScript's largest exact integer.
const Never = 1<<53 - 1

// Entry is one provider's credential.
type Entry struct {
	Type string `json:"type"`
	// Key may be $NAME or !command.
	Key string `json:"key,omitzero"`
	// Env overrides variables for this provider.
	Env map[string]string `json:"env,omitempty"`

	Access string `json:"access,omitzero"`
	// Refresh is a pointer because Pi requires it of a sign-in, even when it is empty.
	Refresh *string `json:"refresh,omitzero"`
	// Expires counts milliseconds since 1970.
	Expires float64 `json:"expires,omitzero"`
	// IssuedTo is the OAuth client with which Archimedes signed in. Pi's sign-ins lack it.
	IssuedTo string `json:"issuedTo,omitzero"`

	// EnterpriseURL and AvailableModelIDs describe a GitHub Copilot account.
	EnterpriseURL     string   `json:"enterpriseUrl,omitzero"`
	AvailableModelIDs []string `json:"availableModelIds,omitzero"`

	Unknown jsonx.Value `json:",embed"`
}

// ValidFor reports whether the access token lasts that much longer.
func (e *Entry) ValidFor(span time.Duration) bool {
	return float64(time.Now().Add(span).UnixMilli()) < e.Expires
}

// Contents is the file at one moment. It must not be changed.
type Contents struct {
	Entries  map[string]*Entry
	Problems []error
}

// Store is an auth.json. It is safe for concurrent use.
type Store struct {
	path string

	mu       sync.Mutex
	contents Contents
	readAt   fs.FileInfo
}

// NewStore returns the store in a file, which need not exist.
func NewStore(path string) *Store { return &Store{path: path} }

// Path returns the file's path.
func (s *Store) Path() string { return s.path }

// Read returns the current contents, at the cost of one stat unless the file has changed.
func (s *Store) Read() Contents {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.contents, s.readAt = Contents{}, nil
	case err == nil && sameRevision(info, s.readAt):
	default:
		s.readAt = info
		s.load()
	}
	return s.contents
}

func sameRevision(a, b fs.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// load keeps the entries that it had if it catches Pi, which rewrites the file in place, half way.
func (s *Store) load() {
	var raw map[string]jsonx.Value
	if err := config.ReadJSON(s.path, &raw); err != nil {
		s.contents.Problems = []error{err}
		return
	}
	if len(raw) == 0 && s.locked() {
		s.readAt = nil
		return
	}
	s.contents = Contents{Entries: make(map[string]*Entry, len(raw))}
	for _, provider := range slices.Sorted(maps.Keys(raw)) {
		if entry := decode(raw[provider]); entry != nil {
			s.contents.Entries[provider] = entry
			for _, err := range config.CheckKeys(entry.Unknown, config.KeysOf[Entry]()) {
				s.contents.Problems = append(s.contents.Problems, fmt.Errorf("%s: %s.%w", s.path, provider, err))
			}
			continue
		}
		s.contents.Problems = append(s.contents.Problems, fmt.Errorf(
			`%s: %q is ignored: write {"type": "api_key", "key": "…"}, or run "archimedes auth login"`,
			s.path, provider))
	}
}

func (s *Store) locked() bool {
	_, err := os.Stat(s.target() + ".lock")
	return err == nil
}

// target follows links, because Pi locks the file that auth.json points to.
func (s *Store) target() string {
	if target, err := filepath.EvalSymlinks(s.path); err == nil {
		return target
	}
	return s.path
}

func decode(raw jsonx.Value) *Entry {
	var entry Entry
	if jsonx.Unmarshal(raw, &entry) != nil || entry.Type != APIKey && (entry.Type != OAuth || entry.Access == "") {
		return nil
	}
	return &entry
}

// Forget makes the next Read load the file, which may have changed within one tick of the file system's clock.
func (s *Store) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readAt = nil
}

// Update replaces a provider's entry, holding the lock from before the file is read until after it is written.
// change gets nil where there is no valid entry, and returns nil to leave the file alone.
func (s *Store) Update(ctx context.Context, provider string, change func(*Entry) (*Entry, error)) error {
	return s.edit(ctx, func(doc *config.Document, raw map[string]jsonx.Value) error {
		next, err := change(decode(raw[provider]))
		if next == nil || err != nil {
			return err
		}
		return doc.Set(next, provider)
	})
}

// Delete removes a provider's entry, valid or not, and reports whether there was one.
func (s *Store) Delete(ctx context.Context, provider string) (found bool, err error) {
	err = s.edit(ctx, func(doc *config.Document, raw map[string]jsonx.Value) error {
		_, found = raw[provider]
		doc.Delete(provider)
		return nil
	})
	return found, err
}

func (s *Store) edit(ctx context.Context, edit func(*config.Document, map[string]jsonx.Value) error) error {
	defer s.Forget()
	return config.EditJSON(ctx, s.target(), 0o600, func(doc *config.Document) error {
		var raw map[string]jsonx.Value
		if err := doc.Decode(&raw); err != nil {
			return err
		}
		return edit(doc, raw)
	})
}
