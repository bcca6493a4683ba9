//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/manual"
	"archimedes/llm"
)

// The page's blocks that open with "```sh tested" run in order, in a home that has no key and no settings.
func TestTheCommandsOfGettingStartedDoWhatThePageSays(t *testing.T) {
	var blocks []string
	for _, example := range manual.Read(t, "docs/getting-started.md").Examples {
		if example.Tag == "tested" {
			blocks = append(blocks, example.Text)
		}
	}
	require.Len(t, blocks, 4)
	signIn, task, revert, resume := blocks[0], blocks[1], blocks[2], blocks[3]

	w := bareWorld(t)
	anthropic := object{"baseUrl": w.model.BaseURL(llm.AnthropicMessages)}
	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{"anthropic": anthropic}})
	bin := t.TempDir()
	require.NoError(t, os.Symlink(w.command(archimedes).Path, filepath.Join(bin, "archimedes")))
	run := func(block, typed string) string {
		got := w.pipe("/bin/sh", typed, "-ec", "PATH="+bin+":$PATH\n"+block)
		require.Zero(t, got.code, "%s%s", block, got.stderr)
		return got.stdout + got.stderr
	}

	assert.Contains(t, run(signIn, "scripted-key\n"), "claude-opus")

	const before, after = "# Lever\n", "# Lever\n\n## Usage\n"
	w.write("README.md", before)
	w.model.Play(
		call("edit", object{"path": "README.md", "edits": []object{{"oldText": before, "newText": after}}}),
		say("I added the section."),
	)
	assert.Equal(t, "I added the section.\n", run(task, ""))
	assert.Equal(t, after, w.read("README.md"))

	assert.Regexp(t, `modified +README\.md`, run(revert, ""))
	assert.Equal(t, before, w.read("README.md"))

	w.model.Play(say("Here is a shorter one."))
	assert.Equal(t, "Here is a shorter one.\n", run(resume, ""))
	sent := prompts(w.lastRequest())
	assert.Contains(t, task, `"`+sent[0]+`"`, "the model remembers the first task")
	assert.Contains(t, strings.Join(sent[1:], "\n"), "README.md", "and is told what was reverted")
}
