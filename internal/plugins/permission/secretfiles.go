package permission

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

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
	// withheld has the path of each file for which there has been a redaction. No search holds it up.
	withheld sync.Map
	// written has what the commands that were given no secrets have written.
	written sandbox.Written
	tracked trackedFiles
	// copies spare each command the redacting, by the path of each file.
	copies map[string]redacted
	// authored is what the model has itself written to such files, and so is no secret from it.
	authored string
}

// redacted holds while a file has that text, and the same is public.
type redacted struct {
	path         string
	text, public string
	copy         string
	// forms are those in which its secrets may be printed.
	forms []string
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
		dependencies := script.Word{Text: "{" + strings.ReplaceAll(secret.DependencyDirs, " ", ",") + "}"}
		s.found = where.secretsBelow(dirs, sweep{exceptDirs: []script.Word{dependencies}})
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
	mayBeSecret := func(file string) bool { return secret.MayNameFile(filepath.Base(file)) }
	var args struct {
		Command string `json:"command"`
		Content string `json:"content"`
		Edits   []struct {
			NewText string `json:"newText"`
		} `json:"edits"`
	}
	if !runsLine(call) && !slices.ContainsFunc(call.Writes, mayBeSecret) || jsonx.Unmarshal(call.Args, &args) != nil {
		return
	}
	texts := []string{args.Content}
	if strings.Contains(args.Command, ".env") || strings.Contains(args.Command, "PRIVATE KEY") {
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
	now := redacted{path: file, text: secret.ReadFile(file), public: secret.ExamplesBeside(file) + s.authored}
	if last, known := s.copies[file]; known && last.text == now.text && last.public == now.public {
		return last
	}
	now.copy = now.text
	if !strings.Contains(s.authored, strings.TrimSpace(now.text)) { // Redact keeps no key, however public
		now.copy = secret.Redact(now.text, now.public)
	}
	now.forms = append(secret.InFile(now.text, now.public), secret.InFile(now.copy, now.public)...)
	if s.copies == nil {
		s.copies = map[string]redacted{}
	}
	s.copies[file] = now
	return now
}

// redactions are for those of some files that have secrets in them, and are no part of the source.
func (s *secretFiles) redactions(files []string, where *places) (all []sandbox.Redaction) {
	var read []redacted
	for _, file := range files {
		// Such a key is one for tests, whereas a .env may have been fetched from a vault.
		isThrowaway := !secret.NamesVariables(filepath.Base(file)) && s.written.Has(file)
		if r := s.redact(file); r.copy != r.text && !isThrowaway && !where.isCredential(file) {
			read = append(read, r)
		}
	}
	for _, r := range s.tracked.unpublished(read, where) {
		all = append(all, sandbox.Redaction{Path: r.path, Content: []byte(r.copy)})
		s.withheld.Store(r.path, true)
	}
	return all
}

// mayRestore passes over what commands have made, so that a test can clear that away.
func (s *secretFiles) mayRestore(file string) bool {
	_, wasWithheld := s.withheld.Load(file)
	return wasWithheld && !s.written.Has(file)
}
