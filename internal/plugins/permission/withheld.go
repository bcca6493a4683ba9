package permission

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

const (
	// searchLife is how long a search for files of secrets holds. The top folder is listed for each command.
	searchLife = time.Minute
	// maxMaskedFiles bounds the cost of masking. The nearest files count.
	maxMaskedFiles = 32
)

// withhold has the secrets that a program may read, as one that loads .env must, but may not show the model unasked.
// A line that names such a file to print it has been asked about.
func (g *gate) withhold(_ context.Context, line string) []string {
	now := g.rules()
	return now.withheld(line, g.placesIn(g.env(), now), &g.secrets)
}

func (s policyState) withheld(line string, where *places, known *secretFiles) (texts []string) {
	if !s.asks() {
		return nil
	}
	files := known.find(where)
	if len(files) == 0 {
		return nil
	}
	named := secretsShown(tool.Call{Name: "bash"}, line, where)
	for _, file := range files {
		isNamed := slices.ContainsFunc(named, func(c concern) bool { return c.read == file })
		if !isNamed && len(s.ungranted([]concern{{read: file}}, where)) > 0 {
			texts = append(texts, secret.InFile(smallText(file), examplesBeside(file))...)
		}
	}
	return texts
}

// secretFiles remembers those of a project.
type secretFiles struct {
	mu       sync.Mutex
	found    []string
	searched time.Time
}

func (s *secretFiles) find(where *places) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.searched) > searchLife {
		top := (&confinement{where: where}).workTree()
		s.found = where.secretsBelow(slices.Compact([]string{where.workDir, top}), sweep{})
		s.searched = time.Now()
	}
	near := where.secretsBelow([]string{where.workDir}, sweep{exceptDirs: []script.Word{{Text: "*"}}})
	files := slices.Concat(near, slices.DeleteFunc(slices.Clone(s.found), func(file string) bool {
		return slices.Contains(near, file)
	}))
	return files[:min(len(files), maxMaskedFiles)]
}

func examplesBeside(file string) (text string) {
	for ending := range strings.FieldsSeq(exampleEndings) {
		text += smallText(filepath.Join(filepath.Dir(file), ".env"+ending))
	}
	return text
}

// smallText returns "" for anything but a plain file of the size that secrets have.
func smallText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretsFile {
		return ""
	}
	text, _ := os.ReadFile(path) // nor can the command read it
	return string(text)
}
