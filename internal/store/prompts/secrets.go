package prompts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/secret"
)

const maxEnvFileBytes = 1 << 20

// detector finds secrets in a prompt. It errs towards yes, which costs only a line of history.
type detector struct {
	known *secret.Set
	// inProject are those of the .env files.
	inProject []string
}

func newDetector(known *secret.Set, workDir string) detector {
	d := detector{known: known}
	for _, pattern := range []string{".env*", "*.env", "*/.env*"} {
		names, _ := doublestar.Glob(os.DirFS(workDir), pattern) // the patterns are well formed
		for _, name := range names {
			text, _ := safefile.Read(filepath.Join(workDir, name), maxEnvFileBytes) // it may be a folder
			d.inProject = append(d.inProject, secret.InFile(string(text), "")...)
		}
	}
	return d
}

func (d detector) isKnownIn(prompt string) bool {
	return d.known.Mask(prompt) != prompt ||
		slices.ContainsFunc(d.inProject, func(value string) bool { return strings.Contains(prompt, value) })
}

func (d detector) isIn(prompt string) bool {
	const (
		// A command after "!!" is meant to be private, and what follows a provider's name may be its key.
		private = `^!!|^/(login|mcp (auth|login)) +\S+\s+\S`
		address = `://[^\s/:@]+:[^\s/@]+@|[?&#](code|key|sig|signature)=[\w.~%-]{8}`
		key     = `PRIVATE KEY-----|(?i:\bbearer) [\w.~+/-]{16}|` +
			`\b(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AKIA|AIza|eyJ)[\w-]{16}`
		named = `(?i:password|passwd|passphrase|secret|token|(api|access)[_ -]?key|_key)` +
			`["']?( ?[=:] ?| is )["']?\S*[\d!@#$%]`
	)
	shapes := regexp.MustCompile(private + "|" + address + "|" + key + "|" + named)
	return d.isKnownIn(prompt) || shapes.MatchString(prompt) || hasRandomWord(prompt)
}

// hasRandomWord knows the keys that have no prefix, and the code of a sign-in. A commit's id is none.
func hasRandomWord(prompt string) bool {
	mixed, commit := regexp.MustCompile(`\d\D+\d+\D+\d`), regexp.MustCompile(`^[\da-f]{40}$`)
	words := regexp.MustCompile(`[[:alnum:]]{24,}`).FindAllString(prompt, -1)
	return slices.ContainsFunc(words, func(word string) bool {
		return mixed.MatchString(word) && !commit.MatchString(word)
	})
}
