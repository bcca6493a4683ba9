package llm

import (
	"slices"

	"archimedes/internal/sys/jsonx"
)

// API names a wire protocol.
type API string

// The wire protocols that Archimedes speaks.
const (
	AnthropicMessages    API = "anthropic-messages"
	OpenAICompletions    API = "openai-completions"
	OpenAIResponses      API = "openai-responses"
	OpenAICodexResponses API = "openai-codex-responses"
	GoogleGenerativeAI   API = "google-generative-ai"
	GoogleVertex         API = "google-vertex"
	AzureResponses       API = "azure-openai-responses"
	BedrockConverse      API = "bedrock-converse-stream"
	MistralConversations API = "mistral-conversations"
)

// Model describes one model of one provider. It never changes once built. It holds no secrets, so that it can be
// shown to clients: keys and headers travel in Access.
type Model struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	API       API    `json:"api"`
	Provider  string `json:"provider"`
	BaseURL   string `json:"baseUrl"`
	Reasoning bool   `json:"reasoning"`
	// ThinkingLevelMap gives the provider's word for a level; nil hides the level.
	ThinkingLevelMap map[Level]*string `json:"thinkingLevelMap,omitempty"`
	Input            []BlockType       `json:"input"`
	InputLimits      InputLimits       `json:"inputLimits,omitzero"`
	Cost             Prices            `json:"cost"`
	ContextWindow    int               `json:"contextWindow"`
	MaxTokens        int               `json:"maxTokens"`

	SamplingParams                map[string]jsonx.Value           `json:"samplingParams,omitempty"`
	SamplingParamsByThinkingLevel map[Level]map[string]jsonx.Value `json:"samplingParamsByThinkingLevel,omitempty"`
	// Compat is an object that the wire API's own package reads.
	Compat jsonx.Value `json:"compat,omitzero"`
}

// InputLimits are a provider's bounds on a request. Zero means that none is known.
type InputLimits struct {
	MaxRequestBytes int         `json:"maxRequestBytes,omitzero"`
	Images          ImageLimits `json:"images,omitzero"`
}

// ImageLimits bound the images of a request.
type ImageLimits struct {
	Resize        ImageSize `json:"resize,omitzero"`
	MaxPerMessage int       `json:"maxPerMessage,omitzero"`
	MaxPerRequest int       `json:"maxPerRequest,omitzero"`
}

// ImageSize bounds one image. MaxBytes counts base64.
type ImageSize struct {
	MaxWidth    int `json:"maxWidth,omitzero"`
	MaxHeight   int `json:"maxHeight,omitzero"`
	MaxBytes    int `json:"maxBytes,omitzero"`
	JPEGQuality int `json:"jpegQuality,omitzero"`
}

// String returns provider/id.
func (m *Model) String() string { return m.Provider + "/" + m.ID }

// SeesImages reports whether the model takes images.
func (m *Model) SeesImages() bool { return slices.Contains(m.Input, BlockImage) }
