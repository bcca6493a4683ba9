package permission

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/git"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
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
	// copies spare each command the redacting, by the path of each file.
	copies map[string]redacted
	// authored is what the model has itself written to such files, and so is no secret from it.
	authored string
}

// redacted holds while a file has that text, and the same is public.
type redacted struct {
	text, public string
	copy         string
	// forms are those in which its secrets may be printed.
	forms []string
}

// tracking holds while the index stays as it is.
type tracking struct {
	index fs.FileInfo
	asked []string
	// blobs are the ids of what is staged for those that it tracks.
	blobs map[string]string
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

// noteAuthored takes a call that has yet to be judged.
func (s *secretFiles) noteAuthored(call tool.Call) {
	isEnv := func(file string) bool { return strings.HasPrefix(filepath.Base(file), ".env") }
	var args struct {
		Command string `json:"command"`
		Content string `json:"content"`
		Edits   []struct {
			NewText string `json:"newText"`
		} `json:"edits"`
	}
	if !runsLine(call) && !slices.ContainsFunc(call.Writes, isEnv) || jsonx.Unmarshal(call.Args, &args) != nil {
		return
	}
	texts := []string{args.Content}
	if strings.Contains(args.Command, ".env") {
		texts = append(texts, args.Command)
	}
	for _, edit := range args.Edits {
		texts = append(texts, edit.NewText)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range texts {
		if !strings.Contains(s.authored, text) {
			s.authored += "\n" + text
		}
	}
}

// redact reads a file.
func (s *secretFiles) redact(file string) redacted {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := redacted{text: secret.ReadFile(file), public: secret.ExamplesBeside(file) + s.authored}
	if last, known := s.copies[file]; known && last.text == now.text && last.public == now.public {
		return last
	}
	now.copy = secret.Redact(now.text, now.public)
	now.forms = append(secret.InFile(now.text, now.public), secret.InFile(now.copy, now.public)...)
	if s.copies == nil {
		s.copies = map[string]redacted{}
	}
	s.copies[file] = now
	return now
}

// redactions are for the files that have secrets in them and that git does not track. One that it does is in the
// history, and would seem to have changed. That does not hold where a command has staged the copy.
func (s *secretFiles) redactions(where *places, rootDir string) (all []sandbox.Redaction) {
	byTop := map[string][]string{}
	for _, file := range s.find(where, rootDir) {
		if r := s.redact(file); r.copy != r.text && !where.isCredential(file) {
			all = append(all, sandbox.Redaction{Path: file, Content: []byte(r.copy)})
			for _, top := range where.top(script.Word{Text: filepath.Dir(file), Known: true}, 0) {
				byTop[top] = append(byTop[top], file)
			}
		}
	}
	for top, files := range byTop {
		blobs := s.staged(top, files, where)
		all = slices.DeleteFunc(all, func(r sandbox.Redaction) bool {
			blob, isTracked := blobs[r.Path]
			return isTracked && !isBlob(blob, r.Content)
		})
	}
	return all
}

func isBlob(id string, content []byte) bool {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	return id == fmt.Sprintf("%x", sha1.Sum(object)) || id == fmt.Sprintf("%x", sha256.Sum256(object))
}

func (s *secretFiles) staged(top string, files []string, where *places) (blobs map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own, _ := gitDirs(top)
	index, _ := os.Stat(filepath.Join(own, "index")) // a new repository has none
	if last, known := s.tracking[top]; known && unchanged(last.index, index) && slices.Equal(last.asked, files) {
		return last.blobs
	}
	entries, err := listFiles(top, where, []string{"--stage"}, files)
	if err != nil {
		return nil
	}
	blobs = map[string]string{}
	for _, entry := range entries {
		_, entry, _ = strings.Cut(entry, " ") // MODE ID STAGE, a tab, and the name
		blob, entry, _ := strings.Cut(entry, " ")
		_, name, _ := strings.Cut(entry, "\t")
		blobs[filepath.Join(top, name)] = blob
	}
	if s.tracking == nil {
		s.tracking = map[string]tracking{}
	}
	s.tracking[top] = tracking{index, files, blobs}
	return blobs
}

// listFiles returns what git ls-files says of some files.
func listFiles(top string, where *places, flags, files []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	args := slices.Concat(strings.Fields("--literal-pathspecs ls-files -z"), flags, []string{"--"}, files)
	return git.In(top, where.env).Offline().Records(ctx, args...)
}
