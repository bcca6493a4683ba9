package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/llm"
)

// draft is a model on its way through the rules, which add what catwalk does not record.
type draft struct {
	*llm.Model
	// family is the id in lower case, without a gateway's prefix.
	family string
	// levels are catwalk's. Under a gateway they are mostly a default, not a fact.
	levels []llm.Level
	compat map[string]any
}

const none llm.Level = "none"

// ids returns the ids under which a provider serves one of catwalk's models.
func ids(provider, id string) []string {
	dated := regexp.MustCompile(`^(claude-\w+-\d-\d)-\d{8}$`).FindStringSubmatch(id)
	switch {
	case (provider == "anthropic" || provider == "cloudflare-ai-gateway") && dated != nil:
		return []string{dated[1], id}
	case provider == "openai-codex" && version(id, "gpt-") < 5.6:
		return nil
	}
	return []string{id}
}

// version returns the number after a prefix, as 4.5 for claude-opus-4-5 or gpt-4.5, or 0 for another family.
func version(id, prefix string) float64 {
	match := regexp.MustCompile(`^` + prefix + `(\d+)(?:[.p-](\d)\b)?`).FindStringSubmatch(id)
	if match == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(match[1]+"."+match[2], 64)
	return number
}

func (d *draft) is(pattern string) bool { return regexp.MustCompile(pattern).MatchString(d.family) }

func (d *draft) from(providers ...string) bool { return slices.Contains(providers, d.Provider) }

func (d *draft) applyRules() {
	d.route()
	d.limits()
	switch {
	case d.is(`^claude-`):
		d.claude(version(d.family, `claude-[a-z]+-`))
	case version(d.family, "gpt-") >= 5:
		d.gpt(version(d.family, "gpt-"))
	case d.is(`^(o\d|gpt-oss)`):
		d.offer(llm.LevelLow, llm.LevelMedium, llm.LevelHigh)
	case d.is(`^gemini-`):
		d.gemini(version(d.family, "gemini-"))
	case d.is(`^grok-4\.3`):
		d.offer(none, llm.LevelLow, llm.LevelMedium, llm.LevelHigh, llm.LevelXHigh)
		d.doubleAbove(200_000, 2)
	case d.is(`^grok-4\.[5-9]`):
		d.offer(llm.LevelLow, llm.LevelMedium, llm.LevelHigh, llm.LevelXHigh)
		d.doubleAbove(200_000, 2)
	case d.API == llm.OpenAICompletions:
		d.openWeights()
	}
}

// route picks the API where a provider serves several.
func (d *draft) route() {
	responses := version(d.family, "gpt-") >= 5 || d.is(`^(grok|muse|mai)-`)
	switch d.Provider {
	case "github-copilot":
		if d.is(`^claude-`) {
			d.serve(llm.AnthropicMessages, d.BaseURL)
			d.compat["supportsEagerToolInputStreaming"] = version(d.family, `claude-[a-z]+-`) > 4.5
		} else if responses {
			d.serve(llm.OpenAIResponses, d.BaseURL)
		}
	case "opencode", "opencode-go":
		root := strings.TrimSuffix(d.BaseURL, "/openai/v1")
		switch {
		case d.is(`^(claude-|qwen3\.[5-7])`), d.from("opencode-go") && d.is(`^(qwen|minimax-m3$)`):
			d.serve(llm.AnthropicMessages, root+"/anthropic")
		case d.is(`^gemini-`):
			d.serve(llm.GoogleGenerativeAI, root+"/google/v1beta")
		case responses:
			d.serve(llm.OpenAIResponses, d.BaseURL)
			d.compat["sessionAffinityFormat"] = "openai-nosession"
		}
	case "cloudflare-ai-gateway":
		if root := strings.TrimSuffix(d.BaseURL, "/compat"); d.is(`^claude-`) {
			d.serve(llm.AnthropicMessages, root+"/anthropic")
		} else {
			d.serve(llm.OpenAIResponses, root+"/openai")
		}
	case "openrouter":
		if d.is(`^claude-[^:]*$`) {
			d.serve(llm.AnthropicMessages, strings.TrimSuffix(d.BaseURL, "/v1"))
		}
	case "fireworks":
		if !d.is(`^(glm|kimi)-`) {
			d.serve(llm.AnthropicMessages, strings.TrimSuffix(d.BaseURL, "/v1"))
			d.compat = map[string]any{
				"allowEmptySignature": true, "sendSessionAffinityHeaders": true, "supportsLongCacheRetention": false,
				"supportsCacheControlOnTools": false, "supportsEagerToolInputStreaming": false,
				"forceAdaptiveThinking": !d.is(`^nemotron-lightning`),
			}
		}
	}
}

// serve moves the model to another API, where the provider's compat means nothing.
func (d *draft) serve(api llm.API, baseURL string) {
	d.API, d.BaseURL, d.compat = api, baseURL, map[string]any{}
}

func (d *draft) limits() {
	switch d.Provider {
	case "anthropic":
		d.InputLimits.MaxRequestBytes, d.InputLimits.Images.MaxPerRequest = 32<<20, 100
		if d.ContextWindow > 200_000 {
			d.InputLimits.Images.MaxPerRequest = 600
		}
	case "openai":
		d.InputLimits.MaxRequestBytes, d.InputLimits.Images.MaxPerRequest = 512<<20, 1500
	case "google":
		d.InputLimits.MaxRequestBytes, d.InputLimits.Images.MaxPerRequest = 20<<20, 3600
	}
}

func (d *draft) claude(v float64) {
	d.Reasoning = d.Reasoning || v >= 4
	if v < 4.6 || d.API != llm.AnthropicMessages {
		return
	}
	d.compat["forceAdaptiveThinking"] = true
	d.ThinkingLevelMap = map[llm.Level]*string{llm.LevelMax: new("max")}
	if v >= 4.7 {
		d.ThinkingLevelMap[llm.LevelXHigh] = new("xhigh")
		d.compat["supportsTemperature"] = false
	}
	if d.is(`fable|mythos`) || v >= 5.5 && !d.is(`haiku`) {
		d.ThinkingLevelMap[llm.LevelOff] = nil
	}
}

func (d *draft) gpt(v float64) {
	if d.is(`chat|image`) {
		return
	}
	levels := []llm.Level{llm.LevelMedium, llm.LevelHigh}
	add := func(level llm.Level, when bool) {
		if when {
			levels = append(levels, level)
		}
	}
	pro, oldCodex := d.is(`-pro`) && v < 5.6, d.is(`-codex`) && v < 5.3
	add(none, v >= 5.1 && !pro && !oldCodex && !d.from("github-copilot"))
	add(llm.LevelMinimal, v == 5 && !pro && !oldCodex)
	add(llm.LevelLow, !pro)
	add(llm.LevelXHigh, v >= 5.2)
	add(llm.LevelMax, v >= 5.6)
	d.offer(levels...)
	if v >= 5.4 && !d.is(`mini|nano`) {
		d.doubleAbove(272_000, 1.5)
		if d.from("openai", "openai-codex") && !pro {
			d.ContextWindow = 272_000 // so that a conversation compacts before its price doubles
		}
	}
	if v >= 5.6 && d.from("openai") {
		d.compat["supportsExplicitPromptCacheMode"] = true
	}
}

func (d *draft) gemini(v float64) {
	switch {
	case v < 3 || d.is(`image`):
	case d.from("google"):
		d.offer(d.levels...)
	case d.is(`flash`) && v < 3.7:
		d.offer(llm.LevelMinimal, llm.LevelLow, llm.LevelMedium, llm.LevelHigh)
	default:
		d.offer(llm.LevelLow, llm.LevelMedium, llm.LevelHigh)
	}
	if d.is(`-pro`) && v >= 3 {
		d.doubleAbove(200_000, 1.5)
	}
}

func (d *draft) openWeights() {
	switch {
	case d.is(`^deepseek-v4`):
		d.compat["requiresReasoningContentOnAssistantMessages"] = true
		if d.from("deepseek", "opencode-go") {
			d.compat["thinkingFormat"] = "deepseek"
			d.offer(append(d.levels, llm.LevelOff)...)
		}
	case d.is(`^kimi-(k3|for-coding$)`):
		d.offer(llm.LevelLow, llm.LevelHigh, llm.LevelMax)
		if d.from("moonshotai", "moonshotai-cn", "kimi-coding", "fireworks") {
			d.compat["thinkingFormat"], d.compat["supportsReasoningEffort"] = "openai", true
			d.compat["requiresReasoningContentOnAssistantMessages"] = true
		}
	case d.is(`^kimi-(k2\.7-code|for-coding-)`):
		d.Reasoning, d.ThinkingLevelMap = true, map[llm.Level]*string{llm.LevelOff: nil}
	case d.from("zai", "zai-coding-cn") && version(d.family, "glm-") >= 5.2:
		d.compat["supportsReasoningEffort"] = true
		if d.offer(llm.LevelLow, llm.LevelHigh, llm.LevelMax); version(d.family, "glm-") == 5.2 {
			d.offer(none, llm.LevelHigh, llm.LevelMax)
		}
	case slices.Contains(d.levels, none):
		d.offer(d.levels...)
	}
}

// offer hides every level but these. LevelOff turns thinking off in the API's own way, and none by that effort.
func (d *draft) offer(levels ...llm.Level) {
	d.Reasoning = true
	if d.API == llm.AnthropicMessages {
		return // it takes a budget of tokens, which any level can give
	}
	d.ThinkingLevelMap = map[llm.Level]*string{}
	for _, level := range llm.Levels() {
		offered, optIn := slices.Contains(levels, level), level == llm.LevelXHigh || level == llm.LevelMax
		switch {
		case level == llm.LevelOff && slices.Contains(levels, none):
			d.ThinkingLevelMap[level] = new(string(none))
		case offered && level != llm.LevelOff:
			d.ThinkingLevelMap[level] = new(string(level))
		case !offered && !optIn:
			d.ThinkingLevelMap[level] = nil
		}
	}
}

// doubleAbove adds the tier in which the input of a long request costs twice as much.
func (d *draft) doubleAbove(tokens int, outputFactor float64) {
	if base := d.Cost.Rates; base.Input > 0 {
		d.Cost.Tiers = []llm.Tier{{InputTokensAbove: tokens, Rates: llm.Rates{
			Input: 2 * base.Input, Output: round(outputFactor * base.Output), CacheRead: 2 * base.CacheRead, CacheWrite: 2 * base.CacheWrite,
		}}}
	}
}
