//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func completionWorld(t *testing.T) *world {
	w := draftWorld(t, nil)
	for _, path := range []string{
		"main.go", "cmd/server/main.go", "internal/domain/order.go", "docs/getting started.md", "build/main.o", "\x1b]0;owned\a.txt",
	} {
		w.write(path, "")
	}
	w.write(".gitignore", "build/\n")
	return w
}

func TestAMentionCompletesToAProjectsFile(t *testing.T) {
	s := completionWorld(t).terminal(100, 14)
	s.typeText("Compare @main")
	s.await("› main.go", "cmd/server/")
	s.press("down")
	s.snapshot("completion-files")
	assert.NotContains(t, s.text(), "main.o")
	s.press("enter")
	s.await("│ Compare @cmd/server/main.go")
	s.typeText("with @gtstart")
	s.await("› getting started.md")
	s.press("tab")
	s.await(`@"docs/getting started.md"`)
	s.press("enter")
	s.awaitPrompt(`Compare @cmd/server/main.go with @"docs/getting started.md"`)
}

func TestADirectoryOpensAndEscapeCloses(t *testing.T) {
	s := completionWorld(t).terminal(80, 14)
	s.typeText("@inter")
	s.await("› internal/")
	s.press("tab")
	s.await("› domain/")
	s.press("tab")
	s.await("› order.go")
	s.press("escape")
	s.awaitGone("order.go")
	s.press("enter")
	s.awaitPrompt("@internal/domain/")
}

func TestTabCompletesAnyPath(t *testing.T) {
	w := completionWorld(t)
	w.write(filepath.Join(w.home, "Plans/one.md"), "")
	w.write(filepath.Join(w.home, "Plans/other.md"), "")
	s := w.terminal(80, 14)
	s.typeText("Read ~/pl")
	s.press("tab")
	s.await("│ Read ~/Plans/")
	s.press("tab")
	s.await("› one.md", "other.md")
	s.press("up", "enter")
	s.await("│ Read ~/Plans/other.md")
}

func TestAFilesNameStaysText(t *testing.T) {
	s := completionWorld(t).terminal(80, 14)
	s.typeText("@owned")
	s.await("› ]0;owned.txt")
	s.press("tab")
	s.await("│ @]0;owned.txt")
	assert.NotContains(t, s.written(), "\x1b]0;owned")
}

func TestACommandCompletesAndRuns(t *testing.T) {
	w := draftWorld(t, nil)
	w.write(filepath.Join(w.agentDir, "prompts/review.md"), "---\ndescription: Review the staged changes\n---\nReview what is staged.")
	w.write(filepath.Join(w.agentDir, "prompts/revert.md"), "---\ndescription: Take back a commit\n---\nRevert $1.")
	s := w.terminal(100, 14)
	s.typeText("/rev")
	s.await("› /review", "/revert")
	s.snapshot("completion-commands")
	s.press("down", "tab")
	s.submit("HEAD")
	s.awaitPrompt("Revert HEAD.")
	s.awaitReply("Noted.")
	s.typeText("/rvw")
	s.await("› /review")
	s.press("tab", "enter")
	s.awaitPrompt("Review what is staged.")
}
