package completions

import (
	"cmp"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// compat is how a server differs from OpenAI's.
type compat struct {
	Store          bool   `json:"supportsStore"`
	DeveloperRole  bool   `json:"supportsDeveloperRole"`
	StreamsUsage   bool   `json:"supportsUsageInStreaming"`
	FinishReason   bool   `json:"supportsFinishReason"`
	MaxTokensField string `json:"maxTokensField"`
	StrictField    bool   `json:"supportsStrictMode"`
	ToolStream     bool   `json:"zaiToolStream"`

	NeedsResultName       bool `json:"requiresToolResultName"`
	NeedsBridge           bool `json:"requiresAssistantAfterToolResult"`
	NeedsContent          bool `json:"requiresNonNullAssistantContent"`
	NeedsTools            bool `json:"requiresToolsWithToolHistory"`
	NeedsThinkingAsText   bool `json:"requiresThinkingAsText"`
	NeedsReasoningContent bool `json:"requiresReasoningContentOnAssistantMessages"`

	Effort         bool                   `json:"supportsReasoningEffort"`
	ThinkingFormat string                 `json:"thinkingFormat"`
	TemplateKwargs map[string]jsonx.Value `json:"chatTemplateKwargs"`
	TemplateArgs   map[string]jsonx.Value `json:"chatTemplateArgs"`
	BudgetField    string                 `json:"thinkingTokenBudgetField"`
	VLLMBudget     bool                   `json:"supportsThinkingTokenBudget"`

	CacheFormat    string `json:"cacheControlFormat"`
	CacheKeyMode   string `json:"promptCacheKeyMode"`
	LongCache      bool   `json:"supportsLongCacheRetention"`
	SendAffinity   bool   `json:"sendSessionAffinityHeaders"`
	AffinityFormat string `json:"sessionAffinityFormat"`

	Priority          *float64    `json:"vllmPriority"`
	OpenRouterRouting jsonx.Value `json:"openRouterRouting"`
	VercelRouting     struct {
		Only  []string `json:"only,omitzero"`
		Order []string `json:"order,omitzero"`
	} `json:"vercelGatewayRouting"`
}

// readCompat starts from what the provider or host is known to need.
func readCompat(model *llm.Model) (compat, error) {
	c := compat{
		Store: true, StreamsUsage: true, FinishReason: true, Effort: true, LongCache: true,
		DeveloperRole: wire.IsOpenAI(model), MaxTokensField: "max_completion_tokens", AffinityFormat: "openai",
	}
	is := func(names ...string) bool { return wire.ServedBy(model, names...) }
	// plain describes a server that knows none of OpenAI's later fields.
	plain := func() { c.Store, c.Effort, c.MaxTokensField = false, false, "max_tokens" }
	switch {
	case is("deepseek", "deepseek.com"):
		plain()
		c.Effort, c.ThinkingFormat, c.NeedsReasoningContent = true, "deepseek", true
	case is("ant-ling", "api.ant-ling.com"):
		plain()
		c.ThinkingFormat, c.LongCache = "deepseek", false
	case is("zai", "zai-coding-cn", "api.z.ai", "open.bigmodel.cn"):
		plain()
		c.ThinkingFormat = "zai"
	case is("together", "api.together.ai", "api.together.xyz"):
		plain()
		c.ThinkingFormat, c.LongCache = "together", false
	case is("moonshotai", "moonshotai-cn", "api.moonshot."):
		plain()
	case is("nvidia", "integrate.api.nvidia.com", "cloudflare-ai-gateway", "gateway.ai.cloudflare.com"):
		plain()
		c.LongCache = false
	case is("chutes.ai"):
		plain()
		c.Effort = true
	case is("xai", "api.x.ai"):
		c.Store, c.Effort = false, false
	case is("cloudflare-workers-ai", "api.cloudflare.com"):
		c.Store, c.LongCache = false, false
	case is("cerebras", "cerebras.ai", "opencode", "opencode.ai"):
		c.Store = false
	case wire.IsOpenRouter(model):
		c.ThinkingFormat, c.SendAffinity, c.AffinityFormat = "openrouter", true, "openrouter"
		if strings.HasPrefix(model.ID, "anthropic/") {
			c.CacheFormat = "anthropic"
		}
	}
	err := wire.ReadCompat(model, &c)
	if c.VLLMBudget {
		c.BudgetField = cmp.Or(c.BudgetField, "thinking_token_budget")
	}
	return c, err
}
