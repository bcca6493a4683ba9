//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// firstScene runs the tour until its bug is fixed.
func firstScene(w *world, columns, rows int) *screen {
	s := w.terminal(columns, rows, "demo")
	s.await("the model is scripted", "│ A test is failing.")
	s.press("enter")
	s.awaitReply("All three tests pass now.")
	s.await("│ How close is 22/7")
	return s
}

func TestTheTourRunsRealToolsAndLeavesNothingBehind(t *testing.T) {
	w := bareWorld(t)
	temporary := t.TempDir()
	w.env = append(w.env, "TMPDIR="+temporary)
	s := firstScene(w, 100, 44)
	s.await("FAIL  area 7 = 44, not 154", "ok    area 7 = 154")
	fixed, err := filepath.Glob(filepath.Join(temporary, "*", "circles", "circle.sh"))
	require.NoError(t, err)
	assert.Contains(t, w.read(fixed[0]), "$1 * $1 * 22")

	s.press("enter")
	s.awaitReply("return inside, outside")
	s.await("│ Add the volume")
	s.press("enter")
	s.awaitQuestion("What should the function be called?")
	s.press("enter")
	s.awaitQuestion("ls && rm -rf drafts")
	s.press("enter")
	s.awaitReply("can put it back")
	assert.NoDirExists(t, filepath.Join(filepath.Dir(fixed[0]), "drafts"))
	s.await("│ Have two agents")
	s.press("enter")
	s.awaitReply("opens their transcripts")
	s.await("2 completed", "Now try /changes")
	s.submit("What else can you do?")
	s.awaitReply("I am the tour's scripted model")
	s.quit()

	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.NoDirExists(t, w.agentDir)
	assert.Empty(t, strings.TrimSpace(s.text()))
}

func TestAfterTheTourTheSessionGoesOn(t *testing.T) {
	w := quietWorld(t, nil)
	s := w.terminal(100, 30, "Remember me")
	s.awaitReply("done")
	s.submit("/tour")
	s.await("the model is scripted")
	s.press("ctrl+c", "ctrl+c")
	s.await("Remember me")
	s.submit("Still there?")
	s.until("the second request", func() bool { return len(prompts(w.lastRequest())) == 2 })
}

// TestPictureOfTheTour draws the README's picture under "make picture".
func TestPictureOfTheTour(t *testing.T) {
	s := firstScene(bareWorld(t), 100, 42)
	s.await("Thinking...", "● edit circle.sh")
	if path := os.Getenv("README_PICTURE"); path != "" {
		s.awaitStill(restTime)
		s.savePNG(path, s.picture(2))
	}
}
