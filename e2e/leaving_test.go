//go:build e2e

package e2e

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const sigterm = syscall.SIGTERM

func (s *screen) signal(signal syscall.Signal) { require.NoError(s.t, s.cmd.Process.Signal(signal)) }

func TestOnePressDoesNotQuit(t *testing.T) {
	for _, key := range []string{"ctrl+c", "ctrl+d"} {
		t.Run(key, func(t *testing.T) {
			s := quietWorld(t, nil).terminal(80, 20)
			s.press(key)
			s.await(key + " again to quit")
			s.press("left", key, "x")
			s.await("│ x")
			s.press("backspace", key, key)
			assert.Zero(t, s.awaitExit())
			assert.Empty(t, strings.TrimSpace(s.text()), "an empty session leaves nothing behind")
		})
	}
}

func TestLeavingPrintsTheTranscriptAndTheWayBack(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(say("A fine answer."))
	s := w.terminal(100, 20, "A question")
	s.awaitReply("A fine answer.")
	s.submit("/quit")
	assert.Zero(t, s.awaitExit())
	s.await("A question", "A fine answer.", "Continue with: archimedes --session ")

	id := regexp.MustCompile(`--session (\S+)`).FindStringSubmatch(s.text())[1]
	w.terminal(100, 20, "--session", id).await("A fine answer.")
}

func TestASignalRestoresTheTerminalAndLosesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			w := quietWorld(t, nil)
			w.model.Play(call("bash", object{"command": "echo $$ > pid; echo started; exec tail -f /dev/null"}))
			s := w.terminal(100, 24, "Start")
			s.await("\n   started")
			s.submit("a queued message")
			s.await("↳ steer")
			s.typeText("half a thought")
			s.await("half a thought")
			s.signal(signal)

			assert.Equal(t, 128+int(signal), s.awaitExit())
			s.await("Your unsent draft:", "half a thought")
			pid, err := strconv.Atoi(strings.TrimSpace(w.read("pid")))
			require.NoError(t, err)
			requireGone(t, pid)
			assert.Contains(t, w.read(w.sessions()[0]), "a queued message")
		})
	}
}

func TestClosingTheTerminalEndsTheProgramAndItsCommands(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("bash", object{"command": "echo $$ > pid; echo started; exec tail -f /dev/null"}))
	s := w.terminal(100, 24, "Start")
	s.await("\n   started")
	s.hangUp()
	pid, err := strconv.Atoi(strings.TrimSpace(w.read("pid")))
	require.NoError(t, err)
	requireGone(t, pid)
	requireGone(t, s.cmd.Process.Pid)
}

func TestAnInterruptInTheExternalEditorEndsOnlyThat(t *testing.T) {
	s := quietWorld(t, object{"externalEditor": `sh -c 'echo more >> "$0"; echo editing; exec sleep 600'`}).terminal(160, 20)
	s.typeText("my draft")
	s.press("ctrl+g")
	s.await("editing")
	require.NoError(t, syscall.Kill(-s.cmd.Process.Pid, syscall.SIGINT))
	s.await("what it saved is in", "│ my draft")
	s.quit()
	s.await("What your editor saved: ")
}

func TestTheAgentWorksOnBehindTheExternalEditor(t *testing.T) {
	w := quietWorld(t, object{"externalEditor": `sh -c 'touch editing; until [ -e worked ]; do sleep 0.01; done; echo back > "$0"'`})
	w.model.Play(
		call("bash", object{"command": "until [ -e editing ]; do sleep 0.01; done"}),
		scripted.Step{Text: strings.Repeat("word ", 200), Chunk: 1, Calls: []scripted.Call{{Name: "bash", Args: object{"command": "touch worked"}}}},
		say("All done."),
	)
	s := w.terminal(100, 20, "Start")
	s.await("until [ -e editing ]")
	s.press("ctrl+g")
	s.await("│ back", "All done.")
}

func TestSuspendingGivesTheShellItsTerminalBack(t *testing.T) {
	w := quietWorld(t, nil)
	shell := exec.CommandContext(t.Context(), "dash", "-i") // it has job control, and leaves the terminal's modes alone
	shell.Dir, shell.Env = w.project, slices.Concat(w.env, []string{"PS1=shell> "})
	s := w.emulate(shell, 100, 20)
	s.await("shell>")
	s.submit(w.command(archimedes).Path)
	s.await("Ask for anything")
	s.typeText("my draft")
	s.press("ctrl+z")
	s.await("Stopped")
	s.awaitRestored()

	s.submit("fg")
	s.await("│ my draft")
	s.submit("!")
	s.awaitReply("done")
	s.press("ctrl+c", "ctrl+c")
	s.await("Continue with")
	s.awaitRestored()
}
