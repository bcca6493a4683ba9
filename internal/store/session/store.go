package session

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"archimedes/llm"
)

// Store knows where sessions lie.
type Store struct {
	AgentDir string
	// Dir, if set, holds the sessions of all projects together.
	Dir string
	// Earlier is where the project's sessions went before its own settings applied. They are still found there.
	Earlier *Store
}

// DirFor returns the directory for a project's sessions.
func (st Store) DirFor(workDir string) string {
	if st.Dir != "" {
		return st.Dir
	}
	flat := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(workDir)
	if workDir != "" && os.IsPathSeparator(workDir[0]) {
		flat = flat[1:]
	}
	return filepath.Join(st.AgentDir, "sessions", fitName("--"+flat+"--"))
}

// fitName leaves Pi's name for a directory as it is, unless no file system would take it. Then it keeps its end.
func fitName(name string) string {
	const longest, keptBytes = 255, 200
	length := len(name)
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		length = len(utf16.Encode([]rune(name)))
	}
	if length <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("--%x-%s", sum[:8], strings.ToValidUTF8(name[len(name)-keptBytes:], ""))
}

// File is a stored session.
type File struct {
	Path     string
	Header   Header
	Modified time.Time
	Size     int64
}

// Append keeps the file's time, so that a new name does not make an old session the one that --continue takes.
func (f File) Append(entry *Entry) error {
	before, err := os.Stat(f.Path)
	if err != nil {
		return err
	}
	opened, err := Open(f.Path, f.Header.WorkDir)
	if err != nil {
		return err
	}
	if err := errors.Join(opened.Append(entry), opened.Close()); err != nil {
		return err
	}
	return os.Chtimes(f.Path, time.Time{}, before.ModTime())
}

// Remove spares a session that is open. It removes the file alone; package artifacts knows the rest.
func (f File) Remove() error {
	opened, err := Open(f.Path, f.Header.WorkDir)
	if errors.Is(err, ErrInUse) {
		return ErrInUse
	}
	if err == nil {
		_ = opened.Close() // Windows removes no open file
	}
	return os.Remove(f.Path)
}

// Recent yields the sessions of a project, or of all projects if workDir is "", the last written first.
func (st Store) Recent(workDir string) iter.Seq[File] {
	return func(yield func(File) bool) {
		for _, file := range st.List(workDir) {
			var err error
			file.Header, err = ReadHeader(file.Path)
			if err != nil {
				continue
			}
			if (workDir == "" || st.belongs(file.Header, workDir)) && !yield(file) {
				return
			}
		}
	}
}

// belongs tells apart the projects that share a directory, as /a/b and /a-b do.
func (st Store) belongs(header Header, workDir string) bool {
	theirs, err := os.Stat(header.WorkDir)
	if err != nil {
		return st.Dir == "" // moved here by hand, after its project was
	}
	ours, err := os.Stat(workDir)
	return err == nil && os.SameFile(theirs, ours)
}

// List returns the files in the directories where Recent looks, without their headers.
func (st Store) List(workDir string) []File {
	dirs := []string{st.DirFor(workDir)}
	if workDir == "" && st.Dir == "" {
		root := filepath.Dir(dirs[0])
		projects, _ := os.ReadDir(root)
		dirs = dirs[:0]
		for _, project := range projects {
			dirs = append(dirs, filepath.Join(root, project.Name()))
		}
	}
	var files []File
	if st.Earlier != nil && st.Earlier.Dir != st.Dir {
		files = st.Earlier.List(workDir)
	}
	for _, dir := range dirs {
		children, _ := os.ReadDir(dir)
		for _, child := range children {
			path := filepath.Join(dir, child.Name())
			if info, err := os.Stat(path); err == nil && filepath.Ext(path) == ".jsonl" {
				files = append(files, File{Path: path, Modified: info.ModTime(), Size: info.Size()})
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(b.Path, a.Path))
	})
	return files
}

// Stranded returns the last written session of a directory that is gone and may have become workDir, since it had the
// same parent or the same name.
func (st Store) Stranded(workDir string) (_ File, found bool) {
	for file := range st.Recent("") {
		was := file.Header.WorkDir
		if filepath.Dir(was) != filepath.Dir(workDir) && filepath.Base(was) != filepath.Base(workDir) {
			continue
		}
		if _, err := os.Stat(was); errors.Is(err, os.ErrNotExist) {
			return file, true
		}
	}
	return File{}, false
}

// ErrNotFound means that no stored session has the id.
var ErrNotFound = errors.New("no such session")

// Find returns the session whose id is, or else begins with, id. It looks in one project, or in all if workDir is "".
func (st Store) Find(workDir, id string) (File, error) {
	var near []File
	for file := range st.Recent(workDir) {
		if file.Header.ID == id {
			return file, nil
		}
		if strings.HasPrefix(file.Header.ID, id) {
			near = append(near, file)
		}
	}
	switch len(near) {
	case 0:
		return File{}, fmt.Errorf("%w: %s", ErrNotFound, id)
	case 1:
		return near[0], nil
	}
	return File{}, fmt.Errorf("%d sessions begin with %q, such as %s and %s: give more of the id",
		len(near), id, near[0].Header.ID, near[1].Header.ID)
}

// Outline is what a list of sessions shows and searches.
type Outline struct {
	Name string
	// Prompts are the user's first, up to outlineSize bytes in all.
	Prompts []string
}

const outlineSize = 8 << 10

// Outline decodes only the lines that may hold a name or a prompt.
func (f File) Outline() (outline Outline) {
	lines, err := openLines(f.Path)
	if err != nil {
		return outline
	}
	defer lines.close()
	room := outlineSize
	for line := []byte(nil); err == nil; {
		line, err = lines.appendEntry(line[:0])
		if !bytes.Contains(line, []byte(KindInfo+`"`)) &&
			(room == 0 || !bytes.Contains(line, []byte(llm.RoleUser+`"`))) {
			continue
		}
		switch entry := parseEntry(line); {
		case entry == nil:
		case entry.Kind == KindInfo:
			outline.Name = strings.TrimSpace(entry.Name)
		case entry.Is(llm.RoleUser) && room > 0:
			if prompt := entry.Message.Content.Text(); prompt != "" {
				prompt = strings.Clone(prompt[:min(len(prompt), room)])
				outline.Prompts, room = append(outline.Prompts, prompt), room-len(prompt)
			}
		}
	}
	return outline
}

// Title returns a session's name, or else its first prompt.
func (f File) Title() string {
	outline := f.Outline()
	return cmp.Or(append([]string{outline.Name}, outline.Prompts...)...)
}
