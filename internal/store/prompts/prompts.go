// Package prompts keeps what the person has sent in a directory, for every later session there.
package prompts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
)

const (
	version = 1
	// The most prompts that are kept, the most bytes of one, and those of all.
	maxPrompts, maxPromptBytes, maxBytes = 500, 32 << 10, 1 << 20
	lockPatience, lockPause              = 2 * time.Second, 5 * time.Millisecond
)

// record is a line of the file.
type record struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

// History may be used by several goroutines and processes at once.
type History struct{ path, workDir string }

// In touches nothing yet.
func In(agentDir, workDir string) History {
	name := fmt.Sprintf("%.8x.jsonl", sha256.Sum256([]byte(workDir)))
	return History{filepath.Join(agentDir, "archimedes", "history", name), workDir}
}

// Read returns the prompts, oldest first. It skips the lines that are damaged.
func (h History) Read() []string {
	prompts, _ := h.read() // Add reports it
	return prompts
}

func (h History) read() (prompts []string, err error) {
	text, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		var r record
		if jsonx.Unmarshal(line, &r) == nil && r.Text != "" {
			prompts = append(prompts, r.Text)
		}
	}
	return prompts, err
}

// Add makes a prompt the newest, unless it is only the name of a command, is huge, or may hold a secret. It drops the
// older ones that hold a secret too, since a key may be typed before it is stored.
func (h History) Add(ctx context.Context, prompt string, known *secret.Set) error {
	// Another session has other images under these numbers.
	prompt = regexp.MustCompile(`\[Image #\d+\] ?`).ReplaceAllString(prompt, "")
	if IsTrivial(prompt) || len(prompt) > maxPromptBytes {
		return nil
	}
	secrets := newDetector(known, h.workDir)
	if secrets.isIn(prompt) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(h.path + ".lock")
	_, _ = lock.TryLockContext(ctx, lockPause) // without it the file stays whole, but may miss a prompt
	defer func() { _ = lock.Unlock() }()

	prompts, err := h.read()
	if err != nil {
		return err
	}
	prompts = slices.DeleteFunc(prompts, secrets.isKnownIn)
	var lines [][]byte
	size := 0
	for _, kept := range slices.Backward(Join(prompts, []string{prompt})) {
		line := append(jsonx.MustMarshal(record{version, kept}), '\n')
		size += len(line)
		if size > maxBytes || len(lines) == maxPrompts {
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return safefile.Write(h.path, slices.Concat(lines...), safefile.Options{Mode: 0o600})
}

// IsTrivial reports whether a prompt is empty, or only the name of a command.
func IsTrivial(prompt string) bool {
	words := strings.Fields(prompt)
	return len(words) == 0 || len(words) == 1 && strings.LastIndex(words[0], "/") == 0
}

// Join returns the older prompts and then the newer, each in its last place only.
func Join(older, newer []string) (joined []string) {
	seen := map[string]bool{}
	for _, prompt := range slices.Backward(slices.Concat(older, newer)) {
		if !seen[prompt] {
			joined = append(joined, prompt)
		}
		seen[prompt] = true
	}
	slices.Reverse(joined)
	return joined
}
