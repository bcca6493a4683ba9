package config

import (
	"time"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Settings are the user's settings.json with a trusted project's on top. They never change once loaded.
// Each has a field here or in UI, and a declaration further down in the same file.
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
	// NPMCommand is the program, with its first arguments, that installs packages.
	NPMCommand []string `json:"npmCommand"`
	// CacheWarming is read only to say that it needs Pi.
	CacheWarming string `json:"cacheWarming"`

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
	// Hooks are the user's hooks, which their plugin checks.
	Hooks jsonx.Value `json:"hooks"`
	// LanguageServers are the user's servers, which their plugin checks.
	LanguageServers jsonx.Value `json:"languageServers"`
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

func (s *Settings) modelSection() Section {
	levels := choicesOf(llm.Levels())
	return Section{"Model & Thinking", []Setting{
		{
			Key: "defaultProvider", Kind: Text, Unset: "Automatic",
			Label: "Default provider",
			Help:  "The provider of a new session. Without one, it is the first with credentials.",
		},
		{
			Key: "defaultModel", Kind: Text, Unset: "Automatic",
			Label: "Default model", Help: "The model of a new session.",
		},
		{
			Key: "enabledModels", Kind: List,
			Label: "Models to cycle through", Help: "Patterns, such as anthropic/* or sonnet:high.",
		},
		{
			Key: "defaultThinkingLevel", field: &s.DefaultThinkingLevel, Kind: Choice, Default: "medium", Choices: levels,
			Label: "Default thinking", Help: "The level of a new session.", Menu: AgentMenu,
		},
		{
			Key: "modelThinkingLevels", Kind: Table, Choices: levels,
			Label: "Thinking level by model", Help: "The level of each provider/model, in place of the default.",
		},
		budget("minimal", "Token budget at minimal"), budget("low", "Token budget at low"),
		budget("medium", "Token budget at medium"), budget("high", "Token budget at high"),
		{
			Key: "cacheWarming", Kind: Choice, Default: "idle", Choices: []any{"off", "streaming", "idle"},
			Label: "Cache warming", Help: "Keeps the provider's prompt cache alive.", PiOnly: true, UserOnly: true,
		},
	}}
}

func budget(level string, label i18n.ID) Setting {
	return Setting{
		Key: "thinkingBudgets." + level, Kind: Number,
		Label: label, Help: "Tokens for thinking at this level, where the API counts them.",
	}
}

func (s *Settings) compactionSection() Section {
	c := &s.Compaction
	return Section{"Compaction", []Setting{{
		Key: "compaction.enabled", field: &c.Enabled, Kind: Toggle, Default: true, Menu: AgentMenu,
		Label: "Compact automatically", Help: "Summarise older messages when the context is nearly full.",
	}, {
		Key: "compaction.reserveTokens", field: &c.ReserveTokens, Kind: Number, Default: 16384, Menu: AgentMenu,
		Label: "Compaction reserve", Help: "Compact when fewer tokens than this are free.",
	}, {
		Key: "compaction.keepRecentTokens", field: &c.KeepRecentTokens, Kind: Number, Default: 20000, Menu: AgentMenu,
		Label: "Compaction keeps", Help: "About how many recent tokens stay as they are.",
	}, {
		Key: "compaction.modelOverrides", Kind: JSON, Example: `{ "provider/model": { "reserveTokens": 8000 } }`,
		Label: "Compaction by model", Help: "reserveTokens and keepRecentTokens for each provider/model.",
	}, {
		Key: "branchSummary.skipPrompt", field: &s.BranchSummary.SkipPrompt, Kind: Toggle, Default: false,
		Label: "Leave a branch without asking", Help: "No summary is made of the branch that you leave.",
	}, {
		Key: "branchSummary.reserveTokens", Kind: Number, Default: 16384, PiOnly: true,
		Label: "Tokens reserved for a branch's summary",
	}}}
}

func (s *Settings) retrySection() Section {
	r := &s.Retry
	return Section{"Retry", []Setting{{
		Key: "retry.enabled", field: &r.Enabled, Kind: Toggle, Default: true, Menu: AgentMenu,
		Label: "Retry", Help: "Try again after a network fault, a server error or a rate limit.",
	}, {
		Key: "retry.maxRetries", field: &r.MaxRetries, Kind: Number, Default: 3, Menu: AgentMenu,
		Label: "Retries", Help: "How many in a row.",
	}, {
		Key: "retry.baseDelayMs", field: &r.BaseDelay, Kind: Number, Default: 2000,
		Label: "First delay", Help: "Milliseconds before the first retry. The delay then doubles.",
	}, {
		Key: "retry.maxAgentDelayMs", field: &r.MaxDelay, Kind: Number, Default: 60_000,
		Label: "Longest delay", Help: "The most milliseconds between retries.",
	}, {
		Key: "retry.provider.timeoutMs", Kind: Number,
		Label: "Request timeout", Help: "Milliseconds that take the place of httpIdleTimeoutMs.",
	}, {
		Key: "retry.provider.maxRetryDelayMs", field: &r.Provider.MaxDelay, Kind: Number, Default: 60_000,
		Label: "Longest delay that a server may ask for",
		Help:  "Milliseconds of Retry-After that are obeyed; 0 is any.",
	}, {
		Key: "retry.provider.maxRetries", Kind: Number, Default: 0, PiOnly: true,
		Label: "Retries inside the provider's client",
	}}}
}

func (s *Settings) networkSection() Section {
	return Section{"Network", []Setting{{
		Key: "httpProxy", Kind: Text, Example: "http://proxy:8080", UserOnly: true,
		Label: "HTTP proxy", Help: "The proxy, where the environment names none. Read at the start.",
	}, {
		Key: "httpIdleTimeoutMs", field: &s.HTTPIdleTimeout, Kind: Number, Default: 300_000, Word: "disabled",
		Label: "Reply timeout", Help: "Milliseconds for which a reply may make no progress; 0 is for ever.",
		Menu: AgentMenu,
	}, {
		Key: "transport", Kind: Choice, Default: "auto", Choices: []any{"auto", "sse", "websocket", "websocket-cached"},
		Label: "Transport", PiOnly: true,
	}, {
		Key: "websocketConnectTimeoutMs", Kind: Number, Default: 15_000, Word: "disabled", PiOnly: true,
		Label: "WebSocket timeout (ms)",
	}}}
}

func (s *Settings) deliverySection() Section {
	modes := choicesOf(queueModes())
	return Section{"Message Delivery", []Setting{{
		Key: "steeringMode", field: &s.SteeringMode, Kind: Choice, Default: OneAtATime, Choices: modes,
		Label: "Steering messages", Help: "How many queued ones a turn takes.", Menu: AgentMenu,
	}, {
		Key: "followUpMode", field: &s.FollowUpMode, Kind: Choice, Default: OneAtATime, Choices: modes,
		Label: "Follow-up messages", Help: "How many queued ones a turn takes.", Menu: AgentMenu,
	}}}
}

func (s *Settings) toolsSection() Section {
	return Section{"Tools", []Setting{{
		Key: "defaultTools", Kind: List,
		Label: "Default tools", Help: "Plain names replace the defaults; +name adds a tool and -name removes one.",
	}, {
		Key: "codemode.mode", Kind: Choice, Default: "on", Choices: []any{"on", "only"}, PiOnly: true,
		Label: "Codemode", Help: "With only, the model reaches other tools through scripts alone.",
	}, {
		Key: "codemode.inlineBudget", Kind: Number, Default: 0, PiOnly: true,
		Label: "Codemode inline budget", Help: "Tokens that the prompt may spend on declaring tools.",
	}, {
		Key: "images.autoResize", field: &s.Images.AutoResize, Kind: Toggle, Default: true, Menu: AgentMenu,
		Label: "Shrink images", Help: "Send images at no more than 2000 pixels.",
	}, {
		Key: "images.blockImages", field: &s.Images.BlockImages, Kind: Toggle, Default: false, Menu: AgentMenu,
		Label: "Block images", Help: "Send no image to a model.",
	}}}
}

func shellSection() Section {
	return Section{"Shell", []Setting{
		{
			Key: "shellPath", Kind: Text, Unset: "Automatic",
			Label: "Shell program", Help: "The shell that runs commands.",
		},
		{
			Key: "shellCommandPrefix", Kind: Code,
			Label: "Run before each command", Help: "A line that the shell runs first.",
		},
		{
			Key: "passKeys", Kind: List, UserOnly: true,
			Label: "Keys to pass on", Help: "The variables with a provider's key that commands and MCP servers may see.",
		},
		{
			Key: "languageServers", Kind: JSON, Example: `{ "zls": { "command": ["zls"], "extensions": [".zig"] } }`,
			Label: "Language servers", Help: "More language servers, and changes to the built-in ones, by name.",
		},
		{
			Key: "hooks", Kind: JSON, Example: `{ "Stop": [{ "hooks": [{ "type": "command", "command": "make test" }] }] }`,
			Label: "Hooks", Help: "Your commands for each event, in the format of Claude Code. A project's run as well.",
		},
		{
			Key: "npmCommand", Kind: List,
			Label: "npm command", Help: "The program that installs packages, and its first arguments.",
		},
		{
			Key: "selfUpdateCommand", Kind: List, Label: "Update command", PiOnly: true,
		},
	}}
}

func (s *Settings) sessionsSection() Section {
	return Section{"Sessions", []Setting{{
		Key: "sessionDir", Kind: Text, Unset: "Automatic",
		Label: "Session directory", Help: "Where sessions are saved.",
	}, {
		Key: "defaultProjectTrust", field: &s.DefaultProjectTrust, Kind: Choice, UserOnly: true,
		Default: "ask", Choices: []any{"ask", "always", "never"},
		Label: "Trust new projects", Help: "For projects without a saved decision.", Menu: AgentMenu,
	}, {
		Key: "sessionShareDestination", Kind: Choice, Default: "auto", Choices: []any{"auto", "gist", "radius"},
		Label: "Share sessions to", PiOnly: true,
	}}}
}

func resourcesSection() Section {
	return Section{"Resources", []Setting{
		{
			Key: "packages", Kind: JSON, Example: `["npm:some-package"]`,
			Label: "Packages", Help: "Sources of extensions, skills, prompts and themes. Missing ones are installed.",
		},
		{Key: "extensions", Kind: List, Label: "Extension paths", Help: "More files and folders with extensions."},
		{Key: "skills", Kind: List, Label: "Skill paths", Help: "More files and folders with skills."},
		{Key: "prompts", Kind: List, Label: "Template paths", Help: "More files and folders with prompt templates."},
		{Key: "themes", Kind: List, Label: "Theme paths", Help: "More files and folders with themes."},
	}}
}
