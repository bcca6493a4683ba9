package config

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"archimedes/internal/store/safefile"
)

// Trust is a decision about a project's own settings and resources.
type Trust int

// Undecided is treated as Distrusted where nobody can be asked.
const (
	Undecided Trust = iota
	Trusted
	Distrusted
)

// TrustDecisions returns what is saved, by directory.
func TrustDecisions(agentDir string) (saved map[string]*bool, _ error) {
	err := ReadJSON(filepath.Join(agentDir, "trust.json"), &saved)
	return saved, err
}

// ProjectTrust returns the decision saved for a directory or its nearest parent, or else the default.
// A trust file that cannot be read trusts nothing.
func ProjectTrust(agentDir, workDir string, fallback TrustDefault) (Trust, error) {
	saved, err := TrustDecisions(agentDir)
	if err != nil {
		return Distrusted, fmt.Errorf("%w; no project is trusted", err)
	}
	decisions := map[string]Trust{}
	for dir, trusted := range saved {
		// Where two spellings of a path disagree, distrust wins.
		if key := pathKey(dir); trusted != nil && *trusted && decisions[key] != Distrusted {
			decisions[key] = Trusted
		} else if trusted != nil {
			decisions[key] = Distrusted
		}
	}
	for _, dir := range Ancestors(safefile.RealPath(workDir)) {
		if decision, ok := decisions[pathKey(dir)]; ok {
			return decision, nil
		}
	}
	switch fallback {
	case "always":
		return Trusted, nil
	case "never":
		return Distrusted, nil
	}
	return Undecided, nil
}

// SaveTrust saves a decision about a project for scope, which is its directory or one above it.
func SaveTrust(ctx context.Context, agentDir, workDir, scope string, trusted bool) error {
	return EditJSON(ctx, filepath.Join(agentDir, "trust.json"), 0o666, func(doc *Document) error {
		if scope != workDir {
			doc.Delete(safefile.RealPath(workDir)) // it would outrank its parent
		}
		return doc.Set(trusted, safefile.RealPath(scope))
	})
}

// Ancestors returns a directory and its parents, nearest first.
func Ancestors(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

func pathKey(path string) string {
	if runtime.GOOS == "windows" {
		path = strings.ToLower(path)
	}
	return filepath.Clean(path)
}
