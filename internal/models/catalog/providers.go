package catalog

import "archimedes/internal/llm"

// Providers returns the providers whose API Archimedes speaks, in the order in which they supply the default model.
func Providers() []Provider {
	const (
		messages    = llm.AnthropicMessages
		completions = llm.OpenAICompletions
		responses   = llm.OpenAIResponses

		qwen       = `{"supportsStore":false,"thinkingFormat":"qwen"}`
		qwenGlobal = "https://token-plan.maas.qwencloudapi.com/compatible-mode/v1"
		qwenChina  = "https://token-plan.maas.qianwenaiapi.com/compatible-mode/v1"
		mimo       = `{"requiresReasoningContentOnAssistantMessages":true,"supportsReasoningEffort":false,"thinkingFormat":"deepseek"}`
		kimi       = `{"maxTokensField":"max_tokens","supportsReasoningEffort":false,"supportsStore":false,"thinkingFormat":"deepseek"}`
		plain      = `{"maxTokensField":"max_tokens","supportsStore":false}`
		affinity   = `{"sendSessionAffinityHeaders":true}`
		replicas   = `{"sendSessionAffinityHeaders":true,"supportsLongCacheRetention":false,"supportsStore":false}`
	)
	keys := func(names ...string) []string { return names }
	return []Provider{
		{"anthropic", "Anthropic", messages, "https://api.anthropic.com", "", keys("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"), "claude-opus-5"},
		{"openai", "OpenAI", responses, "https://api.openai.com/v1", "", keys("OPENAI_API_KEY"), "gpt-5.6-sol"},
		{"openai-codex", "OpenAI Codex", llm.OpenAICodexResponses, "https://chatgpt.com/backend-api", "", nil, "gpt-5.6-sol"},
		{"google", "Google", llm.GoogleGenerativeAI, "https://generativelanguage.googleapis.com/v1beta", "", keys("GEMINI_API_KEY"), "gemini-3.1-pro-preview-customtools"},
		{"azure", "Azure", llm.AzureResponses, "", "", keys("AZURE_OPENAI_API_KEY"), "gpt-6.2-sol"},
		{"google-vertex", "Google Vertex AI", llm.GoogleVertex, "https://{location}-aiplatform.googleapis.com", "", keys("GOOGLE_CLOUD_API_KEY"), "gemini-4-argon"},
		{"github-copilot", "GitHub Copilot", completions, "https://api.individual.githubcopilot.com", `{"supportsStore":false}`, keys("COPILOT_GITHUB_TOKEN"), "gpt-5.6-sol"},
		{"deepseek", "DeepSeek", completions, "https://api.deepseek.com", "", keys("DEEPSEEK_API_KEY"), "deepseek-v4-pro"},
		{"openrouter", "OpenRouter", completions, "https://openrouter.ai/api/v1", "", keys("OPENROUTER_API_KEY"), "moonshotai/kimi-k2.7-code"},
		{"vercel-ai-gateway", "Vercel AI Gateway", messages, "https://ai-gateway.vercel.sh", `{"allowEmptySignature":true}`, keys("AI_GATEWAY_API_KEY"), "zai/glm-5.3"},
		{"xai", "xAI", responses, "https://api.x.ai/v1", `{"supportsLongCacheRetention":false}`, keys("XAI_API_KEY"), "grok-4.6"},
		{"groq", "Groq", completions, "https://api.groq.com/openai/v1", "", keys("GROQ_API_KEY"), "openai/gpt-oss-120b"},
		{"cerebras", "Cerebras", completions, "https://api.cerebras.ai/v1", "", keys("CEREBRAS_API_KEY"), "gpt-oss-120b"},
		{"zai", "Z.AI", completions, "https://api.z.ai/api/coding/paas/v4", `{"zaiToolStream":true}`, keys("ZAI_API_KEY"), "glm-5.3"},
		{"zai-coding-cn", "Z.AI Coding CN", completions, "https://open.bigmodel.cn/api/coding/paas/v4", `{"zaiToolStream":true}`, keys("ZAI_CODING_CN_API_KEY"), "glm-5.3"},
		{"minimax", "MiniMax", messages, "https://api.minimax.io/anthropic", "", keys("MINIMAX_API_KEY"), "MiniMax-M3"},
		{"minimax-cn", "MiniMax CN", messages, "https://api.minimaxi.com/anthropic", "", keys("MINIMAX_CN_API_KEY"), "MiniMax-M3"},
		{"moonshotai", "Moonshot AI", completions, "https://api.moonshot.ai/v1", kimi, keys("MOONSHOT_API_KEY"), "kimi-k2.7-code"},
		{"moonshotai-cn", "Moonshot AI CN", completions, "https://api.moonshot.cn/v1", kimi, keys("MOONSHOT_API_KEY"), "kimi-k2.7-code"},
		{"kimi-coding", "Kimi For Coding", completions, "https://api.kimi.com/coding/v1", kimi, keys("KIMI_API_KEY"), "kimi-for-coding"},
		{"mistral", "Mistral", llm.MistralConversations, "https://api.mistral.ai", "", keys("MISTRAL_API_KEY"), "mistral-medium-latest"},
		{"fireworks", "Fireworks", completions, "https://api.fireworks.ai/inference/v1", replicas, keys("FIREWORKS_API_KEY"), "accounts/fireworks/models/kimi-k3"},
		{"together", "Together", completions, "https://api.together.ai/v1", "", keys("TOGETHER_API_KEY"), "moonshotai/Kimi-K3"},
		{"baseten", "Baseten", completions, "https://inference.baseten.co/v1", replicas, keys("BASETEN_API_KEY"), "moonshotai/Kimi-K3"},
		{"opencode", "OpenCode Zen", completions, "https://opencode.ai/inference/openai/v1", plain, keys("OPENCODE_API_KEY"), "kimi-k3"},
		{"opencode-go", "OpenCode Go", completions, "https://opencode.ai/inference/go/openai/v1", plain, keys("OPENCODE_API_KEY"), "kimi-k3"},
		{"meta", "Meta", responses, "https://api.meta.ai/v1", "", keys("META_API_KEY"), "muse-spark-1.3"},
		{"nvidia", "NVIDIA", completions, "https://integrate.api.nvidia.com/v1", "", keys("NVIDIA_API_KEY"), "nvidia/nemotron-3.5-super-vl-120b-a12b"},
		{"ant-ling", "Ant Ling", completions, "https://api.ant-ling.com/v1", "", keys("ANT_LING_API_KEY"), "Ling-3.1-flash"},
		{"cloudflare-workers-ai", "Cloudflare Workers AI", completions, "https://api.cloudflare.com/client/v4/accounts/{CLOUDFLARE_ACCOUNT_ID}/ai/v1", affinity, keys("CLOUDFLARE_API_KEY"), "@cf/zai-org/glm-5.3"},
		{"cloudflare-ai-gateway", "Cloudflare AI Gateway", completions, "https://gateway.ai.cloudflare.com/v1/{CLOUDFLARE_ACCOUNT_ID}/{CLOUDFLARE_GATEWAY_ID}/compat", affinity, keys("CLOUDFLARE_API_KEY"), "workers-ai/@cf/zai-org/glm-5.3"},
		{"qwen-token-plan", "Qwen Token Plan Team", completions, qwenGlobal, qwen, keys("QWEN_TOKEN_PLAN_TEAM_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"), "qwen3.8-max"},
		{"qwen-token-plan-cn", "Qwen Token Plan Team CN", completions, qwenChina, qwen, keys("QWEN_TOKEN_PLAN_TEAM_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"), "qwen3.8-max"},
		{"qwen-token-plan-individual", "Qwen Token Plan Individual", completions, qwenGlobal, qwen, keys("QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"), "qwen3.8-max"},
		{"qwen-token-plan-individual-cn", "Qwen Token Plan Individual CN", completions, qwenChina, qwen, keys("QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"), "qwen3.8-max"},
		{"xiaomi", "Xiaomi", completions, "https://api.xiaomimimo.com/v1", mimo, keys("XIAOMI_API_KEY"), "mimo-v2.6-pro"},
		{"xiaomi-token-plan-cn", "Xiaomi Token Plan CN", completions, "https://token-plan-cn.xiaomimimo.com/v1", mimo, keys("XIAOMI_TOKEN_PLAN_CN_API_KEY"), "mimo-v2.6-pro"},
		{"xiaomi-token-plan-ams", "Xiaomi Token Plan AMS", completions, "https://token-plan-ams.xiaomimimo.com/v1", mimo, keys("XIAOMI_TOKEN_PLAN_AMS_API_KEY"), "mimo-v2.6-pro"},
		{"xiaomi-token-plan-sgp", "Xiaomi Token Plan SGP", completions, "https://token-plan-sgp.xiaomimimo.com/v1", mimo, keys("XIAOMI_TOKEN_PLAN_SGP_API_KEY"), "mimo-v2.6-pro"},
		// Late, because AWS credentials and HF_TOKEN are often set for other work.
		{"amazon-bedrock", "Amazon Bedrock", llm.BedrockConverse, "https://bedrock-runtime.us-east-1.amazonaws.com", "", keys("AWS_BEARER_TOKEN_BEDROCK"), "us.anthropic.claude-opus-5-5"},
		{"huggingface", "Hugging Face", completions, "https://router.huggingface.co/v1", "", keys("HF_TOKEN"), "moonshotai/Kimi-K2.7-Code:fireworks-ai"},
		{"llama.cpp", "llama.cpp", completions, "{LLAMA_BASE_URL}/v1", plain, keys("LLAMA_API_KEY"), ""},
	}
}

// OnlyInPi reports whether Pi has a provider of this id whose API Archimedes does not speak.
func OnlyInPi(id string) bool {
	switch id {
	case "azure-openai-responses", "google-ai-ultra", "radius", "typesafe":
		return true
	}
	return false
}
