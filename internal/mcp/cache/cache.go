// Package cache remembers what each MCP server offers, and how connecting to it last went, so that nothing has to be
// started to find a tool. The file is the one that the suite's TypeScript version keeps.
package cache

import (
	"cmp"
	"time"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

const (
	version  = 1
	validFor = 7 * 24 * time.Hour
	maxSize  = 128 << 20
)

// Catalog is what a server offers. It never changes once made.
type Catalog struct {
	Hash         string     `json:"configHash"`
	Tools        []Tool     `json:"tools"`
	Resources    []Resource `json:"resources"`
	Templates    []Resource `json:"resourceTemplates,omitempty"`
	Prompts      []Prompt   `json:"prompts,omitempty"`
	Instructions string     `json:"instructions,omitzero"`
	// Dropped says what else the server lists, as in "tools without a name (2)".
	Dropped []string `json:"dropped,omitempty"`
	// CachedAt is in milliseconds since 1970.
	CachedAt int64 `json:"cachedAt"`
}

// Tool is a tool under its server's name for it.
type Tool struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitzero"`
	Schema      jsonx.Value `json:"inputSchema,omitzero"`
	ReadOnly    bool        `json:"readOnly,omitzero"`
}

// Resource is something to read. A template's URI has blanks in it.
type Resource struct {
	URI         string `json:"uri"`
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	MIMEType    string `json:"mimeType,omitzero"`
}

// Prompt is a message that a server writes on request.
type Prompt struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitzero"`
	Arguments   []Argument `json:"arguments,omitempty"`
}

// Argument is a blank of a prompt.
type Argument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Required    bool   `json:"required,omitzero"`
}

// Status is how an attempt to connect ended.
type Status string

// The ways.
const (
	Connected Status = "connected"
	NeedsAuth Status = "needs-auth"
	Failed    Status = "error"
)

// Outcome is the last attempt to connect.
type Outcome struct {
	Status Status `json:"status"`
	Error  string `json:"error,omitzero"`
	// At is in milliseconds since 1970.
	At   int64  `json:"at"`
	Hash string `json:"configHash,omitzero"`
}

// File is the path of a cache.
type File string

// Locate returns the user's cache.
func Locate(env environ.Env, agentDir string) File {
	return File(env.Abs(agentDir, cmp.Or(env.Get("MCP_CACHE_PATH"), "mcp-cache.json")))
}

type layout[C, O any] struct {
	Version  int          `json:"version"`
	Catalogs map[string]C `json:"servers"`
	Outcomes map[string]O `json:"serverStatuses,omitempty"`
}

// Contents is the cache at one moment.
type Contents struct{ stored layout[*Catalog, Outcome] }

// Read takes a file that is missing, damaged or too large for an empty one.
func (f File) Read() (c Contents) {
	text, _ := safefile.Read(string(f), maxSize)
	if jsonx.Unmarshal(text, &c.stored) != nil || c.stored.Version != version {
		return Contents{}
	}
	return c
}

// Of returns what still holds for a server with that hash of its configuration: perhaps nil, and the zero Outcome.
func (c Contents) Of(server, hash string, now time.Time) (*Catalog, Outcome) {
	fresh := func(at int64) bool { return now.Sub(time.UnixMilli(at)).Abs() < validFor }
	catalog, outcome := c.stored.Catalogs[server], c.stored.Outcomes[server]
	if catalog != nil && (catalog.Hash != hash || !fresh(catalog.CachedAt)) {
		catalog = nil
	}
	if cmp.Or(outcome.Hash, hash) != hash || !fresh(outcome.At) {
		outcome = Outcome{}
	}
	return catalog, outcome
}
