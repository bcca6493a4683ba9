package models

import (
	"path/filepath"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/models/catalog"
	"archimedes/internal/safefile"
)

const maxPiCacheSize = 128 << 20

// piCache is models-store.json, where Pi keeps the catalogues that it downloads, by provider.
// It is only a cache, so whatever is wrong with it is passed over.
type piCache map[string]jsonx.Value

func readPiCache(agentDir string) piCache {
	var cache piCache
	if data, err := safefile.Read(filepath.Join(agentDir, "models-store.json"), maxPiCacheSize); err == nil {
		_ = jsonx.Unmarshal(data, &cache)
	}
	return cache
}

// models returns a provider's chat models, unless they are older than the built-in ones.
func (c piCache) models(provider string) []*llm.Model {
	var entry struct {
		CheckedAt int64         `json:"checkedAt"`
		Models    []jsonx.Value `json:"models"`
	}
	if jsonx.Unmarshal(c[provider], &entry) != nil || entry.CheckedAt < catalog.Published().UnixMilli() {
		return nil
	}
	var models []*llm.Model
	for _, raw := range entry.Models {
		var cached struct {
			llm.Model
			Type string `json:"type"`
		}
		if jsonx.Unmarshal(raw, &cached) == nil && (cached.Type == "" || cached.Type == "chat") &&
			cached.ID != "" && cached.Provider == provider && speaks(cached.API) && cached.ContextWindow > 0 && cached.MaxTokens > 0 {
			models = append(models, &cached.Model)
		}
	}
	return models
}
