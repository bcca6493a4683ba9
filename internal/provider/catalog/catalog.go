// Package catalog knows the built-in providers and their models, under the ids that Pi gives them. The facts about
// models are those of Pi's provider library: of the release in the binary, or of a later one that the user fetched.
package catalog

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"

	"archimedes/llm"
)

//go:generate go run ./gen 1.11.0 data

//go:embed data/*.json
var data embed.FS

var builtIn = sync.OnceValue(func() *tables {
	files, _ := fs.Sub(data, "data") // it fails only for a malformed name
	return must(openTables(files))
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("the built-in catalogue is broken: %w", err))
	}
	return value
}

// Catalog is the newer of the built-in and the stored release. It is safe for concurrent use.
type Catalog struct {
	path string
	// stored is nil unless it is the newer.
	stored *tables
	damage atomic.Pointer[error]
}

// Open reads no provider's models.
func Open(agentDir string) *Catalog {
	c := &Catalog{path: filepath.Join(agentDir, "archimedes", "catalog.zip")}
	stored, err := readStored(c.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		c.damage.Store(&err)
	case stored.replaces(builtIn().Release):
		c.stored = stored
	}
	return c
}

// Release says which release is in use.
func (c *Catalog) Release() Release {
	if c.stored != nil {
		return c.stored.Release
	}
	return builtIn().Release
}

// Downloaded reports whether that release is a stored one.
func (c *Catalog) Downloaded() bool { return c.stored != nil }

// Models decodes a provider's models anew, whatever their API. Some providers list none.
func (c *Catalog) Models(provider string) []*llm.Model {
	if c.stored != nil {
		models, err := c.stored.models(provider)
		if err != nil {
			c.damage.Store(&err)
		} else if len(models) > 0 {
			return models
		}
	}
	return must(builtIn().models(provider))
}

// Problem says what is wrong with the stored release, or is nil.
func (c *Catalog) Problem() error {
	if cause := c.damage.Load(); cause != nil {
		return &DamageError{c.path, *cause}
	}
	return nil
}

// DamageError says that built-in models stand in for stored ones.
type DamageError struct {
	Path  string
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf(`%s cannot be read (%v), so built-in models stand in: `+
		`run "archimedes models update", or delete it`,
		e.Path, e.Cause)
}
