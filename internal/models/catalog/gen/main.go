// Command gen writes the catalogue's tables from a release of catwalk: gen MODULE@VERSION DIRECTORY.
//
// It reads catwalk's data files and imports none of its code, so catwalk is no dependency of this module.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/models/catalog"
)

// entry is a model as catwalk describes it.
type entry struct {
	ID        string      `json:"id"`
	Name      string      `json:"name"`
	Input     float64     `json:"cost_per_1m_in"`
	Output    float64     `json:"cost_per_1m_out"`
	InCached  float64     `json:"cost_per_1m_in_cached"`
	OutCached float64     `json:"cost_per_1m_out_cached"`
	Context   int         `json:"context_window"`
	MaxTokens int         `json:"default_max_tokens"`
	Reasons   bool        `json:"can_reason"`
	Levels    []llm.Level `json:"reasoning_levels"`
	Images    bool        `json:"supports_attachments"`
}

// catwalkFiles names the files for each provider whose id is not the name of its one file.
var catwalkFiles = map[string]string{
	"openai-codex": "openai", "google": "gemini", "github-copilot": "copilot", "vercel-ai-gateway": "vercel",
	"zai-coding-cn": "zhipu-coding", "minimax-cn": "minimax-china", "moonshotai": "moonshot", "moonshotai-cn": "moonshot",
	"kimi-coding": "kimi", "opencode": "opencode-zen", "cloudflare-ai-gateway": "anthropic openai",
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gen MODULE@VERSION DIRECTORY")
	}
	files, err := generate(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(os.Args[2], name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func generate(release string) (map[string][]byte, error) {
	var module struct{ Dir, Info string }
	download := exec.Command("go", "mod", "download", "-json", release)
	download.Dir = os.TempDir() // outside this module, whose go.sum must not change
	output, err := download.Output()
	if err != nil {
		return nil, fmt.Errorf("downloading %s: %w\n%s", release, err, output)
	}
	if err := jsonx.Unmarshal(output, &module); err != nil {
		return nil, err
	}
	var info struct{ Time string }
	if err := readJSON(module.Info, &info); err != nil {
		return nil, err
	}
	files := map[string][]byte{"published.txt": []byte(info.Time + "\n")}
	if files["LICENSE"], err = os.ReadFile(filepath.Join(module.Dir, "LICENSE")); err != nil {
		return nil, err
	}
	for _, provider := range catalog.Providers() {
		entries, err := readEntries(filepath.Join(module.Dir, "internal/providers/configs"), provider.ID)
		if err != nil {
			return nil, err
		}
		if len(entries) > 0 {
			files[provider.ID+".json"] = table(&provider, entries)
		}
	}
	return files, nil
}

// readEntries returns none for a provider that catwalk lacks.
func readEntries(dir, provider string) ([]entry, error) {
	var entries []entry
	for name := range strings.FieldsSeq(cmp.Or(catwalkFiles[provider], provider)) {
		var source struct {
			Models []entry `json:"models"`
		}
		if err := readJSON(filepath.Join(dir, name+".json"), &source); err != nil && (name != provider || !os.IsNotExist(err)) {
			return nil, err
		}
		entries = append(entries, source.Models...)
	}
	return entries, nil
}

func readJSON(path string, v any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return jsonx.Unmarshal(content, v)
}

// table puts each model on a line of its own, so that an update reads well as a diff.
func table(provider *catalog.Provider, entries []entry) []byte {
	var rows [][]byte
	seen := map[string]bool{}
	for _, source := range entries {
		for _, id := range ids(provider.ID, source.ID) {
			if !seen[id] {
				seen[id], source.ID = true, id
				rows = append(rows, jsonx.MustMarshal(convert(provider, source)))
			}
		}
	}
	return fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(rows, []byte(",\n")))
}

func convert(provider *catalog.Provider, source entry) *llm.Model {
	d := draft{Model: provider.Blank(source.ID), levels: source.Levels, compat: map[string]any{}}
	d.family = strings.ToLower(source.ID[strings.LastIndex(source.ID, "/")+1:])
	d.Name, d.Reasoning, d.Cost.Rates = cmp.Or(source.Name, d.Name), source.Reasons, rates(source)
	d.ContextWindow, d.MaxTokens = cmp.Or(source.Context, d.ContextWindow), cmp.Or(source.MaxTokens, d.MaxTokens)
	if source.Images {
		d.Input = append(d.Input, llm.BlockImage)
	}
	if d.Compat != nil {
		if err := jsonx.Unmarshal(d.Compat, &d.compat); err != nil {
			log.Fatalf("the compat of %s: %v", provider.ID, err)
		}
	}
	d.applyRules()
	if d.Compat = nil; len(d.compat) > 0 {
		d.Compat = jsonx.MustMarshal(d.compat)
	}
	return d.Model
}

// rates tells the two cache prices apart by size, because catwalk's providers disagree on which field holds which
// and some repeat the output price there. A read costs less than fresh input, and a write up to twice as much.
func rates(source entry) llm.Rates {
	r := llm.Rates{Input: round(source.Input), Output: round(source.Output)}
	for _, price := range []float64{round(source.InCached), round(source.OutCached)} {
		switch {
		case price > 0 && price <= r.Input && (r.CacheRead == 0 || price < r.CacheRead):
			r.CacheRead = price
		case price > r.Input && price <= 2*r.Input && price != r.Output:
			r.CacheWrite = price
		}
	}
	return r
}

func round(price float64) float64 { return math.Round(price*1e6) / 1e6 }
