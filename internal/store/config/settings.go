package config

import (
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Settings are the user's settings.json with a trusted project's on top. They never change once loaded.
type Settings struct {
	UI

	DefaultProvider      string              `json:"defaultProvider"`
	DefaultModel         string              `json:"defaultModel"`
	DefaultThinkingLevel Level               `json:"defaultThinkingLevel"`
	ModelThinkingLevels  map[string]Level    `json:"modelThinkingLevels"`
	ThinkingBudgets      map[llm.Level]Count `json:"thinkingBudgets"`
	EnabledModels        []string            `json:"enabledModels"`

	SteeringMode QueueMode `json:"steeringMode"`
	FollowUpMode QueueMode `json:"followUpMode"`

	Compaction    Compaction `json:"compaction"`
	BranchSummary struct {
		// SkipPrompt leaves a branch without asking whether to summarise it.
		SkipPrompt bool `json:"skipPrompt"`
	} `json:"branchSummary"`
	Retry           Retry  `json:"retry"`
	HTTPIdleTimeout Millis `json:"httpIdleTimeoutMs"`
	Images          struct {
		AutoResize  bool `json:"autoResize"`
		BlockImages bool `json:"blockImages"`
	} `json:"images"`

	SessionDir         string `json:"sessionDir"`
	ShellPath          string `json:"shellPath"`
	ShellCommandPrefix string `json:"shellCommandPrefix"`
	// CacheWarming is read only to say that it needs Pi.
	CacheWarming string `json:"cacheWarming"`

	// A project cannot set these.
	HTTPProxy           string       `json:"httpProxy"`
	DefaultProjectTrust TrustDefault `json:"defaultProjectTrust"`
	// PassKeys names the variables with a provider's key that commands and MCP servers get all the same.
	PassKeys []string `json:"passKeys"`

	// Layers are the user's and then, if it is trusted, the project's.
	Layers []Layer `json:"-"`
	// Plugins holds the user's "archimedes.*" objects, by their whole key.
	Plugins map[string]jsonx.Value `json:"-"`
}

// Layer holds the settings of one file that add up instead of replacing each other.
type Layer struct {
	// Dir is where the file lies, and where its relative paths start.
	Dir     string `json:"-"`
	Project bool   `json:"-"`

	DefaultTools []string      `json:"defaultTools"`
	Packages     []jsonx.Value `json:"packages"`
	Extensions   []string      `json:"extensions"`
	Skills       []string      `json:"skills"`
	Prompts      []string      `json:"prompts"`
	Themes       []string      `json:"themes"`
}

// Compaction says when old messages give way to a summary.
type Compaction struct {
	Enabled          bool  `json:"enabled"`
	ReserveTokens    Count `json:"reserveTokens"`
	KeepRecentTokens Count `json:"keepRecentTokens"`
	ModelOverrides   map[string]struct {
		ReserveTokens    *Count `json:"reserveTokens"`
		KeepRecentTokens *Count `json:"keepRecentTokens"`
	} `json:"modelOverrides"`
}

// For returns the token counts that apply to a model.
func (c Compaction) For(model *llm.Model) (reserve, keepRecent int) {
	override := c.ModelOverrides[model.String()]
	if override.ReserveTokens != nil {
		c.ReserveTokens = *override.ReserveTokens
	}
	if override.KeepRecentTokens != nil {
		c.KeepRecentTokens = *override.KeepRecentTokens
	}
	return int(c.ReserveTokens), int(c.KeepRecentTokens)
}

// Retry says how a failed request is tried again.
type Retry struct {
	Enabled    bool   `json:"enabled"`
	MaxRetries Count  `json:"maxRetries"`
	BaseDelay  Millis `json:"baseDelayMs"`
	MaxDelay   Millis `json:"maxAgentDelayMs"`
	Provider   struct {
		Timeout *Millis `json:"timeoutMs"`
		// MaxDelay caps a server's Retry-After, unless it is 0.
		MaxDelay Millis `json:"maxRetryDelayMs"`
	} `json:"provider"`
}

// IdleTimeout is how long a reply may make no progress; 0 is for ever.
func (s *Settings) IdleTimeout() time.Duration {
	if s.Retry.Provider.Timeout != nil {
		return time.Duration(*s.Retry.Provider.Timeout)
	}
	return time.Duration(s.HTTPIdleTimeout)
}

func defaults() *Settings {
	s := &Settings{
		UI:           defaultUI(),
		SteeringMode: OneAtATime,
		FollowUpMode: OneAtATime,
		Compaction:   Compaction{Enabled: true, ReserveTokens: 16384, KeepRecentTokens: 20000},
		Retry: Retry{
			Enabled: true, MaxRetries: 3, BaseDelay: Millis(2 * time.Second), MaxDelay: Millis(time.Minute),
		},
		HTTPIdleTimeout:     Millis(5 * time.Minute),
		DefaultProjectTrust: "ask",
		Plugins:             map[string]jsonx.Value{},
	}
	s.Retry.Provider.MaxDelay = Millis(time.Minute)
	s.Images.AutoResize = true
	return s
}

// Count is a whole number that is not negative.
type Count int

// UnmarshalJSON checks the range.
func (c *Count) UnmarshalJSON(data []byte) error {
	var n float64
	if json.Unmarshal(data, &n) != nil || n < 0 || n > 1<<53 || n != math.Trunc(n) {
		return Invalid("must be a whole number, 0 or more")
	}
	*c = Count(n)
	return nil
}

// Millis is a duration written in milliseconds, or as "disabled" for 0.
type Millis time.Duration

// UnmarshalJSON checks the range.
func (m *Millis) UnmarshalJSON(data []byte) error {
	const year = 365 * 24 * 3600 * 1000
	var n float64
	if string(data) != `"disabled"` && (json.Unmarshal(data, &n) != nil || n < 0) {
		return Invalid("must be a number of milliseconds, 0 or more")
	}
	*m = Millis(min(n, year) * float64(time.Millisecond))
	return nil
}
