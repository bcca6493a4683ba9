package resources

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/config"
	"archimedes/internal/safefile"
)

type instructionFile struct{ path, text string }

// instructions returns the user's file and then each directory's, from the root down to the working directory.
// They need no trust.
func (l *loader) instructions(agentDir string) (files []instructionFile) {
	dirs := config.Ancestors(l.workDir)
	dirs = append(withoutMainCheckout(dirs), agentDir)
	seen := map[string]bool{}
	for _, dir := range slices.Backward(dirs) {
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
		"AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD", "Agents.md", "agents.md", "Claude.md", "claude.md",
	} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// withoutMainCheckout drops the repository that a linked worktree lies inside, when the worktree has its own copy
// of the instructions.
func withoutMainCheckout(dirs []string) []string {
	for _, dir := range dirs {
		link, err := config.ReadText(filepath.Join(dir, ".git"))
		if err != nil || instructionPath(dir) == "" {
			continue
		}
		gitDir := filepath.ToSlash(strings.TrimPrefix(string(link), "gitdir: "))
		if main, _, linked := strings.Cut(gitDir, "/.git/worktrees/"); linked {
			return slices.DeleteFunc(dirs, func(other string) bool { return filepath.ToSlash(other) == main })
		}
	}
	return dirs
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
	if err != nil {
		l.report(err)
	}
	return text
}

// ReadText reads prose for a model: its line ends are \n, and it has no blank lines around it.
func ReadText(path string) (string, error) {
	text, err := config.ReadText(path)
	return strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), err
}
