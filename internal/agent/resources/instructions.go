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
)

type instructionFile struct{ path, text string }

// instructions returns the user's file and then each directory's, from the root down to the working directory.
// They need no trust.
func (l *loader) instructions(agentDir string) (files []instructionFile) {
	seen := map[string]bool{mainCheckoutsCopy(l.workDir): true}
	for _, dir := range slices.Backward(append(config.Ancestors(l.workDir), agentDir)) {
		path := instructionPath(dir)
		if path == "" || seen[safefile.RealPath(path)] {
			continue
		}
		seen[safefile.RealPath(path)] = true
		if text := l.text(path); text != "" {
			files = append(files, instructionFile{path, text})
		}
	}
	return files
}

func instructionPath(dir string) string {
	for _, name := range []string{
		"AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD",
		"Agents.md", "agents.md", "Claude.md", "claude.md",
	} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// mainCheckoutsCopy is for a linked worktree that lies inside its repository, where the same instructions would be
// found twice. It returns the real path of the repository's copy, or "".
func mainCheckoutsCopy(workDir string) string {
	dirs := config.Ancestors(workDir)
	at := slices.IndexFunc(dirs, func(dir string) bool { return exists(filepath.Join(dir, ".git")) })
	if at < 0 {
		return ""
	}
	link, _ := ReadText(filepath.Join(dirs[at], ".git"))
	main, _, linked := strings.Cut(strings.TrimPrefix(filepath.ToSlash(link), "gitdir: "), "/.git/worktrees/")
	if !linked {
		return ""
	}
	if !filepath.IsAbs(main) {
		main = filepath.Join(dirs[at], main)
	}
	own := instructionPath(dirs[at])
	if twin := filepath.Join(main, filepath.Base(own)); own != "" && !sameFile(own, twin) {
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
	text, err := ReadText(path)
	switch {
	case err != nil:
		l.report(err)
	case strings.ContainsRune(text, 0): // as in UTF-16 without a byte order mark
		l.report(fmt.Errorf("%s is not UTF-8, and is not loaded; save it as UTF-8", path))
		return ""
	case !utf8.ValidString(text):
		l.report(fmt.Errorf("%s is not UTF-8, so the model cannot read the characters in it that are not ASCII; "+
			"save it as UTF-8", path))
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// ReadText reads prose for a model: its line ends are \n, and it has no blank lines around it.
func ReadText(path string) (string, error) {
	text, err := config.ReadText(path)
	return prose(string(text)), err
}

func prose(text string) string {
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}
