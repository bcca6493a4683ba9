package cache

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
)

const (
	// lockPatience is how long another process may hold the file, and lockStale when it is taken to have died.
	lockPatience = 2 * time.Second
	lockStale    = 10 * time.Second
)

// Saver writes in one go all that has come in during its last write, so that servers which connect together do not
// rewrite the file once each. It is safe for concurrent use.
type Saver struct {
	writing sync.Mutex

	mu      sync.Mutex
	waiting map[File][]update
}

type update struct {
	server  string
	catalog *Catalog
	outcome Outcome
}

// Save stores a server's outcome and, unless it is nil, its catalogue. What other processes stored stays. An error
// goes to one of the callers whose updates it cost.
func (s *Saver) Save(f File, server string, catalog *Catalog, outcome Outcome) error {
	s.mu.Lock()
	if s.waiting == nil {
		s.waiting = map[File][]update{}
	}
	s.waiting[f] = append(s.waiting[f], update{server, catalog, outcome})
	s.mu.Unlock()

	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	updates := s.waiting[f]
	delete(s.waiting, f)
	s.mu.Unlock()
	if updates == nil {
		return nil
	}
	return f.write(updates)
}

func (f File) write(updates []update) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	unlock, err := safefile.Lock(ctx, string(f), lockStale)
	if err != nil {
		return err
	}
	defer unlock()

	var stored layout[jsonx.Value, jsonx.Value]
	text, _ := safefile.Read(string(f), maxSize)
	_ = jsonx.Unmarshal(text, &stored) // what is damaged is made again
	if stored.Version > version {
		return nil
	}
	stored.Version = version
	if stored.Catalogs == nil {
		stored.Catalogs = map[string]jsonx.Value{}
	}
	if stored.Outcomes == nil {
		stored.Outcomes = map[string]jsonx.Value{}
	}
	for _, u := range updates {
		stored.Outcomes[u.server] = jsonx.MustMarshal(u.outcome)
		if u.catalog != nil {
			stored.Catalogs[u.server] = jsonx.MustMarshal(u.catalog)
		}
	}
	text, err = jsonx.Marshal(stored)
	if err != nil {
		return err
	}
	return safefile.Write(string(f), text, safefile.Options{Mode: 0o600})
}
