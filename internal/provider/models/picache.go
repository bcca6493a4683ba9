package models

import (
	"cmp"
	"path/filepath"
	"time"

	"archimedes/internal/provider/catalog"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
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

// models returns a provider's chat models, unless they date from before a time.
func (c piCache) models(provider string, since time.Time) []*llm.Model {
	var entry struct {
		CheckedAt int64 `json:"checkedAt"`
		// LastModified is the date of the facts. A list that Pi made for one account has none.
		LastModified *int64        `json:"lastModified"`
		Models       []jsonx.Value `json:"models"`
	}
	unreadable := jsonx.Unmarshal(c[provider], &entry)
	if unreadable != nil || *cmp.Or(entry.LastModified, &entry.CheckedAt) <= since.UnixMilli() {
		return nil
	}
	var models []*llm.Model
	for _, raw := range entry.Models {
		if model, _ := catalog.ParseModel(provider, raw); model != nil && speaks(model.API) {
			models = append(models, model)
		}
	}
	return models
}
