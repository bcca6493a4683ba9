package permission

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/git"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

// searchLife is how long a search for files of secrets holds within a run. The top folder is listed for each command.
const searchLife = time.Minute

// secretFiles remembers those of a project. The zero value is ready.
type secretFiles struct {
	mu       sync.Mutex
	found    []string
	searched time.Time
	// tracking is what git has said, by the top of each work tree.
	tracking map[string]tracking
}

// tracking holds while the index stays as it is.
type tracking struct {
	index          fs.FileInfo
	asked, tracked []string
}

// outdate has the next command search again.
func (s *secretFiles) outdate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.searched = time.Time{}
}

// find returns the nearest first. rootDir, which may be "", is where the root agent works.
func (s *secretFiles) find(where *places, rootDir string) (files []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.searched) > searchLife {
		dirs := slices.Compact([]string{where.workDir, (&confinement{where: where}).workTree()})
		if rootDir != "" && !slices.Contains(dirs, rootDir) {
			dirs = append(dirs, rootDir)
		}
		s.found = where.secretsBelow(dirs, sweep{exceptDirs: []script.Word{{Text: "{site-packages,vendor}"}}})
		s.searched = time.Now()
	}
	near := where.secretsBelow([]string{where.workDir}, sweep{exceptDirs: []script.Word{{Text: "*"}}})
	seen := map[string]bool{}
	for _, file := range slices.Concat(near, s.found) {
		if !seen[file] {
			seen[file] = true
			files = append(files, file)
		}
	}
	return files
}

// redactions are for the files that have secrets in them and that git does not track. One that it does is in the
// history, and would seem to have changed.
func (s *secretFiles) redactions(where *places, rootDir string) (all []sandbox.Redaction) {
	for _, file := range s.untracked(s.find(where, rootDir), where) {
		text := smallText(file)
		if redacted := secret.Redact(text, examplesBeside(file)); redacted != text && !where.isCredential(file) {
			all = append(all, sandbox.Redaction{Path: file, Content: []byte(redacted)})
		}
	}
	return all
}

func (s *secretFiles) untracked(files []string, where *places) []string {
	byTop := map[string][]string{}
	for _, file := range files {
		for _, top := range where.top(script.Word{Text: filepath.Dir(file), Known: true}, 0) {
			byTop[top] = append(byTop[top], file)
		}
	}
	for top, below := range byTop {
		tracked := s.tracked(top, below, where)
		files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(tracked, file) })
	}
	return files
}

func (s *secretFiles) tracked(top string, files []string, where *places) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	own, _ := gitDirs(top)
	index, _ := os.Stat(filepath.Join(own, "index")) // a new repository has none
	if last, known := s.tracking[top]; known && unchanged(last.index, index) && slices.Equal(last.asked, files) {
		return last.tracked
	}
	tracked, err := listFiles(top, where, nil, files)
	if err == nil {
		if s.tracking == nil {
			s.tracking = map[string]tracking{}
		}
		s.tracking[top] = tracking{index, files, tracked}
	}
	return tracked
}

// listFiles returns those of some files that git ls-files lists.
func listFiles(top string, where *places, flags, files []string) (listed []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	args := slices.Concat(strings.Fields("--literal-pathspecs ls-files -z"), flags, []string{"--"}, files)
	names, err := git.In(top, where.env).Offline().Records(ctx, args...)
	for _, name := range names {
		listed = append(listed, filepath.Join(top, name))
	}
	return listed, err
}
