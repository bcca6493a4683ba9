package sandbox

import (
	"path/filepath"
	"slices"
	"time"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/watch"
)

// Exemption lets a tree that has outlived the agent read a file of secrets whole, or all those below a directory.
type Exemption struct {
	Path string
	// Until, if set, ends it for a file that changes after that.
	Until time.Time `json:",omitzero"`
}

func (e Exemption) covers(path string) bool {
	return within(e.Path, path) && (e.Until.IsZero() || changeTime(path).Before(e.Until))
}

// Made exempts the files that this tree has written, and the keys that other commands have.
func (b *Box) Made() []Exemption {
	made := b.own.exemptions()
	if b.policy.Written == nil {
		return made
	}
	return append(made, slices.DeleteFunc(b.policy.Written.exemptions(), func(e Exemption) bool {
		return secret.NamesVariables(filepath.Base(e.Path))
	})...)
}

// Guard returns the guard for a tree that another process has started.
func Guard(policy *Policy, made []Exemption) watch.Guard {
	exemptions := slices.Concat(policy.Exemptions, made)
	policy.Redact = func(path string) (r Redaction, redacted bool) {
		isExempt := slices.ContainsFunc(exemptions, func(e Exemption) bool { return e.covers(path) })
		if isExempt || secret.IsOfDependency(policy.Project, path) {
			return r, false
		}
		text := secret.ReadFile(path)
		content := secret.Redact(text, secret.ExamplesBeside(path))
		return Redaction{Path: path, Content: []byte(content)}, content != text
	}
	return newBox(policy)
}
