package secret

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// quietPatience bounds the first Mask, should a file that a loader reads be a pipe.
const quietPatience = 3 * time.Second

// Loader adds secrets that take a command or a keyring to get. It is called once with no command, before the first
// text is masked, to add those that it can get without a prompt. It is also called before each shell command, to add
// those that the command may print: whatever prompt that takes, the command would bring it up as well.
type Loader func(ctx context.Context, command string)

type loader struct {
	load        Loader
	loadQuietly func()
}

// AddLoader replaces any loader of that name. It calls nothing yet.
func (s *Set) AddLoader(name string, load Loader) {
	if s == nil {
		return
	}
	quietly := sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), quietPatience)
		defer cancel()
		load(ctx, "")
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaders == nil {
		s.loaders = map[string]loader{}
	}
	s.loaders[name] = loader{load, quietly}
}

// LoadFor learns of the secrets that a shell command may print, before it runs.
func (s *Set) LoadFor(ctx context.Context, command string) {
	if command == "" {
		return
	}
	for _, l := range s.currentLoaders() {
		l.load(ctx, command)
	}
}

func (s *Set) currentLoaders() []loader {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.loaders))
}
