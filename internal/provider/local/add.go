package local

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	// assumedWindow stands for one that the server has not settled, and is the least that serves an agent well.
	assumedWindow = 32768
	maxReply      = 16384
)

// providerEntry and modelEntry are the members of models.json that are read and written here.
type providerEntry struct {
	Name    string         `json:"name,omitzero"`
	BaseURL string         `json:"baseUrl"`
	API     llm.API        `json:"api"`
	APIKey  string         `json:"apiKey"`
	Compat  map[string]any `json:"compat,omitzero"`
	Models  []modelEntry   `json:"models"`
}

type modelEntry struct {
	ID            string            `json:"id"`
	Reasoning     bool              `json:"reasoning,omitzero"`
	Levels        map[llm.Level]any `json:"thinkingLevelMap,omitzero"`
	Input         []llm.BlockType   `json:"input,omitzero"`
	ContextWindow int               `json:"contextWindow"`
	MaxTokens     int               `json:"maxTokens"`
}

// Add puts a model in models.json, and returns its provider. An entry for the same address is used, and gains only
// what it lacks; one of the same name for another address is left alone, and so is each id that is taken elsewhere.
func (s Server) Add(ctx context.Context, agentDir string, model Model, taken ...string) (provider string, err error) {
	err = config.EditJSON(ctx, filepath.Join(agentDir, "models.json"), 0o600, func(doc *config.Document) error {
		var file struct {
			Providers map[string]providerEntry `json:"providers"`
		}
		if err := doc.Decode(&file); err != nil {
			return err
		}
		provider = s.providerIn(file.Providers, taken)
		entry, exists := file.Providers[provider]
		if !exists {
			return doc.Set(s.entry(model), "providers", provider)
		}
		if entry.APIKey == "" {
			if err := doc.Set(s.entry(model).APIKey, "providers", provider, "apiKey"); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(entry.Models, func(listed modelEntry) bool { return listed.ID == model.ID }) {
			return nil
		}
		return doc.Append(s.modelEntry(model), "providers", provider, "models")
	})
	return provider, err
}

func (s Server) providerIn(providers map[string]providerEntry, taken []string) string {
	plain := func(address string) string {
		return strings.Replace(strings.TrimRight(address, "/"), "//localhost:", "//127.0.0.1:", 1)
	}
	for n, id := 2, s.product.provider; ; n, id = n+1, fmt.Sprint(s.product.provider, "-", n) {
		entry, exists := providers[id]
		if !exists && !slices.Contains(taken, id) || entry.API != "" && plain(entry.BaseURL) == plain(s.BaseURL()) {
			return id
		}
	}
}

// Entry returns a model as a member of "models" in models.json.
func (s Server) Entry(model Model) jsonx.Value { return jsonx.MustMarshal(s.modelEntry(model)) }

// BaseURL is where the server takes requests.
func (s Server) BaseURL() string { return cmp.Or(s.baseURL, s.Address+"/v1") }

func (s Server) entry(model Model) providerEntry {
	entry := providerEntry{
		Name: s.Name, BaseURL: s.BaseURL(), API: llm.OpenAICompletions, APIKey: "none",
		Models: []modelEntry{s.modelEntry(model)},
		Compat: map[string]any{"maxTokensField": "max_tokens", "supportsDeveloperRole": false, "supportsStore": false},
	}
	if s.keyed {
		entry.APIKey = "$" + s.product.keyVariable
	}
	return entry
}

func (s Server) modelEntry(m Model) modelEntry {
	entry := modelEntry{
		ID: m.ID, Reasoning: m.Thinks, ContextWindow: m.window(), MaxTokens: max(min(m.window()/4, maxReply), 1),
	}
	if m.Thinks && s.product.provider == "ollama" {
		entry.Levels = map[llm.Level]any{llm.LevelOff: "none"} // or it thinks all the same, under Pi too
	}
	if m.Sees {
		entry.Input = []llm.BlockType{llm.BlockText, llm.BlockImage}
	}
	return entry
}

func (m Model) window() int {
	window := cmp.Or(max(m.Window, 0), assumedWindow)
	return min(window, cmp.Or(max(m.Longest, 0), window))
}

// Advice says how to give a model more context, or is "" if it is known to have enough.
func (s Server) Advice(model Model) string {
	switch {
	case model.Window <= 0:
		return fmt.Sprintf("models.json assumes a context of %d tokens, and the server may give less: %s.",
			model.window(), s.product.widen)
	case model.Window < min(assumedWindow, cmp.Or(model.Longest, assumedWindow)):
		const advice = "Its context of %d tokens is small for an agent: %s, and raise contextWindow in models.json."
		return fmt.Sprintf(advice, model.Window, s.product.widen)
	}
	return ""
}
