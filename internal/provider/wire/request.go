package wire

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	// AnswerRoom is the tokens that thinking leaves for the answer.
	AnswerRoom = 1024

	maxCacheKey    = 64
	bytesPerToken  = 3.5
	tokensPerImage = 1400
)

// BaseURL returns where a request goes.
func BaseURL(req *llm.Request) string { return cmp.Or(req.Access.BaseURL, req.Model.BaseURL) }

// ServedAs returns the name by which a request asks for its model.
func ServedAs(req *llm.Request) string { return cmp.Or(req.Access.Deployment, req.Model.ID) }

// ServedBy reports whether a model has one of the providers or hosts. A name with a dot is part of a host.
func ServedBy(model *llm.Model, names ...string) bool {
	base := strings.ToLower(model.BaseURL)
	return slices.ContainsFunc(names, func(name string) bool {
		return name == model.Provider || strings.Contains(name, ".") && strings.Contains(base, name)
	})
}

// IsOpenRouter reports whether OpenRouter serves the model.
func IsOpenRouter(model *llm.Model) bool { return ServedBy(model, "openrouter", "openrouter.ai") }

// IsOpenAI reports whether OpenAI's own API serves the model.
func IsOpenAI(model *llm.Model) bool { return ServedBy(model, "openai", "api.openai.com") }

// ReadCompat lays the model's compat object over a codec's defaults.
func ReadCompat(model *llm.Model, compat any) error {
	if len(model.Compat) == 0 {
		return nil
	}
	if err := jsonx.Unmarshal(model.Compat, compat); err != nil {
		return fmt.Errorf("correct the compat of %s in models.json: %w", model, err)
	}
	return nil
}

// CacheKey returns the name under which a provider may keep the prompt, or "".
func CacheKey(req *llm.Request) string {
	if req.Cache == llm.CacheNone {
		return ""
	}
	return fmt.Sprintf("%.*s", maxCacheKey, req.SessionID)
}

// CacheMark returns Anthropic's cache_control for a request, or nil.
func CacheMark(req *llm.Request, offersLong bool) Object {
	switch {
	case req.Cache == llm.CacheNone:
		return nil
	case req.Cache == llm.CacheLong && offersLong:
		return Object{"type": "ephemeral", "ttl": "1h"}
	default:
		return Object{"type": "ephemeral"}
	}
}

func level(req *llm.Request) llm.Level { return cmp.Or(req.Thinking, llm.LevelOff) }

// SystemRole returns the role of the system prompt on OpenAI's APIs, where only reasoning models know developers.
func SystemRole(model *llm.Model, offersDeveloper bool) string {
	if offersDeveloper && model.Reasoning {
		return "developer"
	}
	return "system"
}

// Thinks reports whether the model is asked to think.
func Thinks(req *llm.Request) bool { return req.Model.Reasoning && level(req) != llm.LevelOff }

// Effort returns the provider's word for the request's level. Unless the model maps it, that is the level's name,
// or off for the level off. It is "" where the model hides the level.
func Effort(req *llm.Request, off string) string {
	switch word, mapped := req.Model.ThinkingLevelMap[level(req)]; {
	case word != nil:
		return *word
	case mapped:
		return ""
	case !Thinks(req):
		return off
	default:
		return string(req.Thinking)
	}
}

// Budget returns the tokens that the request's level may spend on thinking.
func Budget(req *llm.Request) int {
	level, tokens := req.Thinking, 0
	switch level {
	case llm.LevelMinimal:
		tokens = 1024
	case llm.LevelLow:
		tokens = 2048
	case llm.LevelMedium:
		tokens = 8192
	default:
		level, tokens = llm.LevelHigh, 16384
	}
	return cmp.Or(req.ThinkingBudgets[req.Thinking], req.ThinkingBudgets[level], tokens)
}

// AddSampling lays the model's sampling parameters over a request's fields.
func AddSampling(fields Object, req *llm.Request) {
	for name, value := range req.Model.SamplingParams {
		fields[name] = value
	}
	for name, value := range req.Model.SamplingParamsByThinkingLevel[level(req)] {
		fields[name] = value
	}
}

// OutputLimit returns the most tokens to ask for. A thinking budget comes on top of the request's own limit.
func OutputLimit(req *llm.Request, budget int) int {
	limit := req.Model.MaxTokens
	if req.MaxTokens > 0 && (limit == 0 || req.MaxTokens+budget < limit) {
		limit = req.MaxTokens + budget
	}
	if req.Model.ContextWindow <= 0 {
		return limit
	}
	// Many servers refuse a limit that exceeds what is left of the window, and OpenRouter counts input up to 12%
	// higher than the model does. When nothing is left, their refusal says more than a reply of one token would.
	used := estimateInput(req)
	left := req.Model.ContextWindow - used
	return min(limit, max(left-max(used*15/100, 4096), left/2, AnswerRoom))
}

// estimateInput starts from the last count that a provider made of this history, and guesses the rest.
func estimateInput(req *llm.Request) int {
	tokens, size := 0, len(req.System)
	for _, tool := range req.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	var newest int64
	for _, m := range req.Messages {
		for i := range m.Content {
			block := &m.Content[i]
			size += len(block.Text) + len(block.Thinking) + len(block.Arguments)
			if block.Type == llm.BlockImage {
				tokens += tokensPerImage
			}
		}
		// A count is stale when a newer message, such as a summary, now stands before it.
		if m.Role == llm.RoleAssistant && m.Usage != nil && m.Usage.Tokens() > 0 && m.Timestamp >= newest {
			tokens, size = m.Usage.Tokens(), 0
		}
		newest = max(newest, m.Timestamp)
	}
	return tokens + int(float64(size)/bytesPerToken)
}

// ResultText returns the text of a tool's result, which no API lets be empty.
func ResultText(m *llm.Message) string {
	switch text := m.Content.Text(); {
	case !IsBlank(text):
		return text
	case len(m.Content.Of(llm.BlockImage)) > 0:
		return "(see the image)"
	default:
		return "(no output)"
	}
}

// ImagesCaption introduces the images that tools' results could not hold, and says whose each one is.
func ImagesCaption(results ...*llm.Message) string {
	const maxLabel = 300
	lines := []string{"Images from the tool results above, in order:"}
	for _, result := range results {
		for range result.Content.Of(llm.BlockImage) {
			label, _, _ := strings.Cut(ResultText(result), "\n")
			lines = append(lines, fmt.Sprintf("%d. %s: %.*s", len(lines), result.ToolName, maxLabel, label))
		}
	}
	return strings.Join(lines, "\n")
}

// IsBlank reports whether text is only white space, which providers refuse as a block.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// DataURL returns an image as a URL.
func DataURL(image llm.Block) string { return "data:" + image.MimeType + ";base64," + image.Data }

// Arguments returns a call's arguments, which a stored call may lack.
func Arguments(call llm.Block) jsonx.Value {
	if len(call.Arguments) == 0 {
		return jsonx.Value("{}")
	}
	return call.Arguments
}
