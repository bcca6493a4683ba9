package catalog

import (
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Provider is a built-in provider.
type Provider struct {
	ID, Name string
	// Default is the id of the model to use when nobody chose one.
	Default string
	// Maker says that it makes the default model itself. The others serve models of many makers.
	Maker bool
	// KeyVariables may hold the API key; the first that is set wins.
	KeyVariables []string
	// API and BaseURL are those of the default model. BaseURL may hold {VARIABLES}.
	API     llm.API
	BaseURL string
	// Compat is for a provider that lists no models.
	Compat jsonx.Value
}

// Blank returns a model of which nothing is known but its provider and id.
func (p *Provider) Blank(id string) *llm.Model {
	return &llm.Model{
		ID: id, Name: id, Provider: p.ID, API: p.API, BaseURL: p.BaseURL, Compat: p.Compat,
		Input: []llm.BlockType{llm.BlockText}, ContextWindow: 128_000, MaxTokens: 16_384,
	}
}

// Providers returns the built-in providers, in the order in which they supply the default model.
func Providers() []Provider {
	providers, routes := declared(), builtIn().Providers
	for i, p := range providers {
		providers[i].API, providers[i].BaseURL = routes[p.ID].API, routes[p.ID].BaseURL
	}
	return append(providers, Provider{
		ID: "llama.cpp", Name: "llama.cpp", KeyVariables: []string{"LLAMA_API_KEY"},
		API: llm.OpenAICompletions, BaseURL: "{LLAMA_BASE_URL}/v1",
		Compat: jsonx.Value(`{"maxTokensField":"max_tokens","supportsStore":false}`),
	})
}

// declared returns the providers that have a table of models, with the facts that a release's data lacks.
func declared() []Provider {
	maker := func(id, name, model string, keys ...string) Provider {
		return Provider{ID: id, Name: name, Default: model, KeyVariables: keys, Maker: true}
	}
	host := func(id, name, model string, keys ...string) Provider {
		return Provider{ID: id, Name: name, Default: model, KeyVariables: keys}
	}
	return []Provider{
		maker("anthropic", "Anthropic", "claude-opus-5-5", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"),
		maker("openai", "OpenAI", "gpt-6.2-sol", "OPENAI_API_KEY"),
		maker("openai-codex", "OpenAI Codex", "gpt-6.2-sol"),
		maker("google", "Google", "gemini-4-argon", "GEMINI_API_KEY"),
		host("azure", "Azure", "gpt-6.2-sol", "AZURE_OPENAI_API_KEY"),
		host("google-vertex", "Google Vertex AI", "gemini-4-argon", "GOOGLE_CLOUD_API_KEY"),
		host("github-copilot", "GitHub Copilot", "gpt-6.1-sol", "COPILOT_GITHUB_TOKEN"),
		maker("deepseek", "DeepSeek", "deepseek-v4-pro", "DEEPSEEK_API_KEY"),
		host("openrouter", "OpenRouter", "moonshotai/kimi-k2.7-code", "OPENROUTER_API_KEY"),
		host("vercel-ai-gateway", "Vercel AI Gateway", "zai/glm-5.3", "AI_GATEWAY_API_KEY"),
		maker("xai", "xAI", "grok-4.7", "XAI_API_KEY"),
		host("groq", "Groq", "openai/gpt-oss-120b", "GROQ_API_KEY"),
		host("cerebras", "Cerebras", "gpt-oss-120b", "CEREBRAS_API_KEY"),
		maker("zai", "Z.AI", "glm-5.3", "ZAI_API_KEY"),
		maker("zai-coding-cn", "Z.AI Coding CN", "glm-5.3", "ZAI_CODING_CN_API_KEY"),
		maker("minimax", "MiniMax", "MiniMax-M3", "MINIMAX_API_KEY"),
		maker("minimax-cn", "MiniMax CN", "MiniMax-M3", "MINIMAX_CN_API_KEY"),
		maker("moonshotai", "Moonshot AI", "kimi-k2.7-code", "MOONSHOT_API_KEY"),
		maker("moonshotai-cn", "Moonshot AI CN", "kimi-k2.7-code", "MOONSHOT_API_KEY"),
		maker("kimi-coding", "Kimi For Coding", "kimi-for-coding", "KIMI_API_KEY"),
		maker("mistral", "Mistral", "mistral-medium-latest", "MISTRAL_API_KEY"),
		host("fireworks", "Fireworks", "accounts/fireworks/models/kimi-k3", "FIREWORKS_API_KEY"),
		host("together", "Together", "moonshotai/Kimi-K3", "TOGETHER_API_KEY"),
		host("baseten", "Baseten", "zai-org/GLM-5.3", "BASETEN_API_KEY"),
		host("opencode", "OpenCode Zen", "kimi-k3.1-pro", "OPENCODE_API_KEY"),
		host("opencode-go", "OpenCode Go", "kimi-k3.1-pro", "OPENCODE_API_KEY"),
		maker("meta", "Meta", "muse-spark-1.3", "META_API_KEY"),
		maker("nvidia", "NVIDIA", "nvidia/nemotron-3.5-super-vl-120b-a12b", "NVIDIA_API_KEY"),
		maker("ant-ling", "Ant Ling", "Ling-3.1-flash", "ANT_LING_API_KEY"),
		host("cloudflare-workers-ai", "Cloudflare Workers AI", "@cf/zai-org/glm-5.3", "CLOUDFLARE_API_KEY"),
		host("cloudflare-ai-gateway", "Cloudflare AI Gateway", "workers-ai/@cf/zai-org/glm-5.3", "CLOUDFLARE_API_KEY"),
		maker("qwen-token-plan", "Qwen Token Plan Team", "qwen3.8-max",
			"QWEN_TOKEN_PLAN_TEAM_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"),
		maker("qwen-token-plan-cn", "Qwen Token Plan Team CN", "qwen3.8-max",
			"QWEN_TOKEN_PLAN_TEAM_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"),
		maker("qwen-token-plan-individual", "Qwen Token Plan Individual", "qwen3.8-max",
			"QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"),
		maker("qwen-token-plan-individual-cn", "Qwen Token Plan Individual CN", "qwen3.8-max",
			"QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"),
		maker("xiaomi", "Xiaomi", "mimo-v2.6-pro", "XIAOMI_API_KEY"),
		maker("xiaomi-token-plan-cn", "Xiaomi Token Plan CN", "mimo-v2.6-pro", "XIAOMI_TOKEN_PLAN_CN_API_KEY"),
		maker("xiaomi-token-plan-ams", "Xiaomi Token Plan AMS", "mimo-v2.6-pro", "XIAOMI_TOKEN_PLAN_AMS_API_KEY"),
		maker("xiaomi-token-plan-sgp", "Xiaomi Token Plan SGP", "mimo-v2.6-pro", "XIAOMI_TOKEN_PLAN_SGP_API_KEY"),
		// Late, because AWS credentials and HF_TOKEN are often set for other work.
		host("amazon-bedrock", "Amazon Bedrock", "us.anthropic.claude-opus-5-5", "AWS_BEARER_TOKEN_BEDROCK"),
		host("huggingface", "Hugging Face", "moonshotai/Kimi-K2.7-Code", "HF_TOKEN"),
	}
}

// OnlyInPi reports whether Pi has a provider of this id whose API Archimedes does not speak.
func OnlyInPi(id string) bool {
	switch id {
	case "google-ai-ultra", "radius", "typesafe":
		return true
	}
	return false
}
