package resources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
)

// InstructionFile is text that the model is to follow.
type InstructionFile struct {
	Path, Text string
	// ImportedBy is the path of the file that names it after an @, or "".
	ImportedBy string
	// KnownToPi says that Pi reads it too.
	KnownToPi bool
}

// String is the file as the model gets it.
func (f InstructionFile) String() string {
	return fmt.Sprintf("<instructions from=\"%s\">\n%s\n</instructions>", f.Path, f.Text)
}

// instructionReader reads each file once, by whatever path it is reached.
type instructionReader struct {
	env     environ.Env
	trusted bool
	// project is the real path of the repository, or else of the working directory.
	project string
	seen    map[string]bool

	files    []InstructionFile
	problems []error
}

// readAtStart reads the user's files and then each directory's, from the root down to the working directory.
// They need no trust.
func (r *instructionReader) readAtStart(agentDir, workDir string) {
	r.seen[mainCheckoutsCopy(workDir)] = true
	if home := r.env.Home(); home != "" {
		r.read(InstructionFile{Path: firstFile(filepath.Join(home, claudeDir), spellings("CLAUDE"))}, anywhere, 0)
	}
	r.read(InstructionFile{Path: instructionPath(agentDir), KnownToPi: true}, anywhere, 0)
	for _, dir := range slices.Backward(config.Ancestors(workDir)) {
		r.readDir(dir)
	}
}

func (r *instructionReader) readDir(dir string) {
	bound := safefile.RealPath(dir)
	if within(r.project, bound) {
		bound = r.project
	}
	main := InstructionFile{Path: instructionPath(dir), KnownToPi: true}
	if main.Path == "" && !sameFile(dir, r.env.Home()) {
		main = InstructionFile{Path: firstFile(filepath.Join(dir, claudeDir), spellings("CLAUDE"))}
	}
	r.read(main, bound, 0)
	r.read(InstructionFile{Path: firstFile(dir, spellings("CLAUDE.local"))}, bound, 0)
}

// read adds a file, if it has a path, and then those that it imports. bound is the directory that they may come from.
func (r *instructionReader) read(file InstructionFile, bound string, depth int) {
	if file.Path == "" {
		return
	}
	target := safefile.RealPath(file.Path)
	if r.seen[target] {
		return
	}
	text, err := r.load(file, target, bound, depth)
	if err != nil {
		r.problems = append(r.problems, err)
	}
	if text == "" {
		return
	}
	r.seen[target] = true
	file.Text = text
	r.files = append(r.files, file)
	dir := filepath.Dir(file.Path)
	if target != filepath.Join(safefile.RealPath(dir), filepath.Base(file.Path)) { // a link's text was written there
		dir = filepath.Dir(target)
	}
	for _, path := range r.importsOf(dir, text) {
		r.read(InstructionFile{Path: path, ImportedBy: file.Path}, bound, depth+1)
	}
}

func (f InstructionFile) label() string {
	if f.ImportedBy == "" {
		return f.Path
	}
	return f.Path + ", which " + f.ImportedBy + " imports,"
}

func instructionPath(dir string) string {
	return firstFile(dir, []string{
		"AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD",
		"Agents.md", "agents.md", "Claude.md", "claude.md",
	})
}

// spellings are the ways in which people write a name that is meant to be in capitals.
func spellings(stem string) []string {
	lower := strings.ToLower(stem)
	return []string{
		stem + ".md", stem + ".MD", stem[:1] + lower[1:] + ".md", lower + ".md", strings.ToUpper(stem) + ".md",
	}
}

func firstFile(dir string, names []string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// projectRoot returns the real path of the top of a directory's repository, or else its own. A home that is kept in
// git is no project.
func projectRoot(env environ.Env, workDir string) string {
	for _, dir := range config.Ancestors(workDir) {
		if exists(filepath.Join(dir, ".git")) && !sameFile(dir, env.Home()) {
			return safefile.RealPath(dir)
		}
	}
	return safefile.RealPath(workDir)
}

func within(dir, path string) bool {
	inside, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(inside)
}

// mainCheckoutsCopy is for a linked worktree that lies inside its repository, where the same instructions would be
// found twice. It returns the real path of the repository's copy, or "".
func mainCheckoutsCopy(workDir string) string {
	top := git.Top(workDir)
	if top == "" {
		return ""
	}
	gitDir, common := git.Dirs(top)
	isLinked := gitDir != common
	common = filepath.Clean(common)
	if !isLinked || filepath.Base(common) != ".git" {
		return ""
	}
	own := instructionPath(top)
	if twin := filepath.Join(filepath.Dir(common), filepath.Base(own)); own != "" && !sameFile(own, twin) {
		return safefile.RealPath(twin)
	}
	return ""
}

// nearestText returns the project's file of that name, or else the user's.
func (l *loader) nearestText(name string) string {
	for _, layer := range l.layers {
		if path := filepath.Join(layer.Dir, name); exists(path) {
			return l.text(path)
		}
	}
	return ""
}

func (l *loader) text(path string) string {
	text, err := readProse(path)
	if err != nil {
		l.report(err)
	}
	return text
}

// readProse returns what the model can read of a file, also beside an error.
func readProse(path string) (string, error) {
	text, err := ReadText(path)
	switch {
	case err != nil:
	case strings.ContainsRune(text, 0): // as in UTF-16 without a byte order mark
		return "", fmt.Errorf("%s is not UTF-8, and is not loaded; save it as UTF-8", path)
	case !utf8.ValidString(text):
		err = fmt.Errorf("%s is not UTF-8, so the model cannot read the characters in it that are not ASCII; "+
			"save it as UTF-8", path)
	}
	return strings.ToValidUTF8(text, "\ufffd"), err
}

// ReadText reads prose for a model: its line ends are \n, and it has no blank lines around it.
func ReadText(path string) (string, error) {
	text, err := config.ReadText(path)
	return prose(string(text)), err
}

func prose(text string) string {
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}
