// Package artifacts keeps track of the files that a session has beside its own, and removes them with it: its
// subagents' transcripts, its rewind copies and its output logs.
package artifacts

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
)

// item is one thing that a session has. Just one of its members is set.
type item struct {
	// Transcript is the id of a subagent's run, Rewind that of the session whose copies they are, and Log a path.
	Transcript string `json:"transcript,omitzero"`
	Rewind     string `json:"rewind,omitzero"`
	Log        string `json:"log,omitzero"`
}

// logMention matches the words by which a result names the file that has all of its output.
var logMention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:is|saved|bytes,) in ((?:/|[A-Za-z]:\\)[^\n\]]*?archimedes-(?:bash|mcp)-\d+\.\w+)`)
})

func itemsOf(entry *session.Entry) (items []item) {
	var run struct {
		ID    string `json:"runId"`
		Saved bool   `json:"saved"`
	}
	if entry.CustomType == "fleet-run" && jsonx.Unmarshal(entry.Data, &run) == nil && run.Saved {
		return []item{{Transcript: run.ID}}
	}
	message := entry.AsMessage()
	if message == nil {
		return nil
	}
	if message.FullOutputPath != "" {
		return []item{{Log: message.FullOutputPath}}
	}
	if message.ToolCallID == "" && message.CustomType == "" {
		return nil
	}
	for _, block := range message.Content {
		if !strings.Contains(block.Text, "archimedes-") {
			continue
		}
		for _, match := range logMention().FindAllStringSubmatch(block.Text, -1) {
			items = append(items, item{Log: match[1]})
		}
	}
	return items
}

// paths returns those of the item's files that exist. A session may come from anywhere, so it can name no others.
func (it item) paths(agentDir string) (found []string) {
	var paths []string
	switch name := filepath.Base(it.Log); {
	case it.Transcript != "" && !strings.ContainsAny(it.Transcript, `/\`):
		paths = []string{filepath.Join(agentDir, "archimedes", "fleet", it.Transcript+".jsonl")}
	case it.Rewind != "":
		root := filepath.Join(agentDir, "archimedes", "rewind")
		versions, _ := os.ReadDir(root)
		for _, version := range versions {
			paths = append(paths, filepath.Join(root, version.Name(), hashOf(it.Rewind)))
		}
	case strings.HasPrefix(name, "archimedes-bash-") || strings.HasPrefix(name, "archimedes-mcp-"):
		paths = []string{it.Log}
	}
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.IsDir() == (it.Rewind != "") {
			found = append(found, path)
		}
	}
	return found
}

// mention is the text that any entry which uses the item has in it.
func (it item) mention() string {
	if it.Log != "" {
		return filepath.Base(it.Log)
	}
	return `"` + it.Transcript + it.Rewind + `"`
}

// hashOf makes a file name of any text, as the rewind plugin does of a session's id.
func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
