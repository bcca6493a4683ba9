//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) inGit(args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@localhost"}, args...)...)
	cmd.Dir, cmd.Env = w.path("."), w.env
	output, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", output)
}

// commitPrompt returns what the model is asked for a commit message.
func (w *world) commitPrompt(args ...string) string {
	w.model.PlaySide(say("<think>So.</think>\n```text\nfeat: lift\n\nWith a lever.\n```\n"))
	assert.Equal(w.t, "feat: lift\n\nWith a lever.\n", w.succeed(append([]string{"commit-message"}, args...)...))
	requests := w.model.Requests()
	last := requests[len(requests)-1]
	return last.System + "\n" + last.Messages[0].Text
}

func TestACommitMessageForAFirstCommit(t *testing.T) {
	w := newWorld(t)
	assert.Contains(t, w.run("commit-message").stderr, "not a git repository")
	w.inGit("init")
	assert.Contains(t, w.run("commit-message").stderr, "there are no changes")

	w.write("größe.txt", "a secret\n")
	untracked := w.commitPrompt()
	assert.Contains(t, untracked, "A\tgröße.txt")
	assert.NotContains(t, untracked, "a secret")
	assert.Contains(t, untracked, "Conventional Commits")

	w.inGit("add", ".")
	w.write("unstaged.txt", "later\n")
	w.writeJSON(w.agentDir+"/archimedes/studio.json", object{"version": 1, "commitLanguage": "Czech", "commitMessagePrompt": "Be terse."})
	staged := w.commitPrompt("for", "size")
	assert.Regexp(t, `(?s)^Be terse\.\n\nWrite the message in Czech\..*\+a secret.*for size`, staged)
	assert.NotContains(t, staged, "unstaged.txt")
	assert.Regexp(t, `(?s)Conventional.*in Korean`, w.commitPrompt("--language", "korean", "--prompt="))
	assert.Contains(t, w.run("commit-message", "--language", "Latin").stderr, "must be one of English, French")
	assert.Empty(t, w.sessions())
}

func TestACommitMessageForChangesOfEveryKind(t *testing.T) {
	w := newWorld(t)
	w.inGit("init")
	w.write("gone.txt", "what was here\n")
	w.write("old.txt", numbered("Kept", 50, "\n"))
	w.write("z.txt", "before\n")
	w.inGit("add", ".")
	w.inGit("commit", "-m", "first")
	w.write("z.txt", "after\n")
	assert.Contains(t, w.commitPrompt(), "-before\n+after")

	require.NoError(t, os.Remove(w.path("gone.txt")))
	w.inGit("mv", "old.txt", "new.txt")
	w.write("a.bin", "\x00\x01")
	w.write("huge.txt", strings.Repeat("diff --git is in this line\n", 200_000))
	w.write("long.txt", strings.Repeat("界", 1<<20))
	w.inGit("add", ".")
	prompt := w.commitPrompt()
	for _, part := range []string{"D\tgone.txt", "rename to new.txt", "Binary files", "+界界", "-before\n+after"} {
		assert.Contains(t, prompt, part)
	}
	assert.Equal(t, 2, strings.Count(prompt, "diff is left out"))
	assert.InDelta(t, 65<<10, len(prompt), 1<<10)

	for i := range 1000 {
		w.write(fmt.Sprint("many/", i), numbered(fmt.Sprint(i), 100, "\n"))
	}
	w.inGit("add", ".")
	prompt = w.commitPrompt()
	assert.Contains(t, prompt, "and 806 more files")
	assert.Less(t, len(prompt), 80<<10)
}
