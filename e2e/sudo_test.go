//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const (
	password = "lever-and-pulley"

	withPassword = "tester ALL=(ALL) ALL"
	noPassword   = "tester ALL=(ALL) NOPASSWD: ALL"
)

// asTester starts us as a throwaway user, who has real sudo under a rule.
func (w *world) asTester(rule string, args ...string) *exec.Cmd {
	return w.testerRuns(archimedes, rule, args...)
}

func (w *world) testerRuns(agent program, rule string, args ...string) *exec.Cmd {
	require.Zero(w.t, os.Getuid(), "making a throwaway user takes root: run these tests as root, in a container")
	require.NoError(w.t, os.Chmod(filepath.Dir(w.home), 0o755))
	reader, writer, err := os.Pipe()
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = reader.Close() })
	fmt.Fprintln(writer, "tester:"+password)
	require.NoError(w.t, writer.Close())

	script, err := filepath.Abs("testdata/as-tester.sh")
	require.NoError(w.t, err)
	cmd := w.command(agent)
	cmd.Args = slices.Concat([]string{"unshare", "--mount", "sh", script, rule, cmd.Path}, args)
	cmd.Path, err = exec.LookPath("unshare")
	require.NoError(w.t, err)
	cmd.ExtraFiles = []*os.File{reader}
	return cmd
}

// sudoer is a client that masks secrets.
type sudoer struct{ *client }

func (w *world) sudoer(rule string) sudoer {
	c := w.serve(w.asTester(rule, "--mode", "rpc"))
	c.do("hello", "masks", true)
	return sudoer{c}
}

func asRoot(command string) scripted.Step {
	return call("sudo_exec", object{"command": command, "reason": "To see who it runs as"})
}

// run agrees to a call, and returns its result. It must be asked for a password once for each that it is given.
func (s sudoer) run(step scripted.Step, passwords ...string) (result any) {
	s.t.Helper()
	s.model.Play(step, say("Ran."))
	start := len(s.seen)
	s.send("prompt", "message", "Go")
	s.send("form_response", "id", s.until("form_opened")["id"], "answers", []object{{"confirmed": true}})
	for _, typed := range passwords {
		form := s.until("form_opened")
		require.Equal(s.t, "secret", at(form, "questions.0.kind"))
		s.send("form_response", "id", form["id"], "answers", []object{{"text": typed}})
	}
	s.until("agent_settled")
	return at(ofType(s.seen[start:], "tool_execution_end"), "0.result")
}

func TestSudoIsConfirmedAndItsPasswordMasked(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(asRoot("id -un"), say("Ran."), asRoot("touch refused"))
	w.model.Charge(scripted.Usage{Input: 1200, Output: 16})
	s := w.emulate(w.asTester(withPassword, "Who is root?"), 100, 20)
	s.awaitQuestion("Run this as root?")
	s.snapshot("sudo-confirm")
	s.press("up", "enter")
	s.awaitQuestion("Your password")
	s.typeText(password)
	s.await(strings.Repeat("•", len(password)))
	s.snapshot("sudo-password")
	s.press("enter")
	s.awaitReply("Ran.")
	s.await("\n   root")
	s.submit("/sudo")
	s.await("kept in memory until")

	s.submit("Again")
	s.awaitQuestion("touch refused")
	s.press("enter")
	s.await("the user did not agree")
	assert.NoFileExists(t, w.path("refused"))
	assert.NotContains(t, s.written(), "pulley")
}

// spy records what a command can see of itself, of sudo and of us.
const spy = `sh -c 'cat >stdin; p=$$; for n in 1 2 3; do cat /proc/$p/cmdline /proc/$p/environ; p=$(cut -d" " -f4 /proc/$p/stat); done >seen; id -u'`

func TestThePasswordGoesToSudoAlone(t *testing.T) {
	w := quietWorld(t, object{"archimedes.permission": object{"mode": "FullAccess"}})
	outside := filepath.Join(t.TempDir(), "leak")
	require.NoError(t, os.WriteFile(outside, []byte("before\nit is "+password+"\nafter\n"), 0o600))
	s := w.sudoer(withPassword + ", NOPASSWD: /usr/bin/tee")

	assert.Equal(t, "0", at(s.run(asRoot(spy), password), "details.stdout"))
	assert.Empty(t, w.read("stdin"))
	assert.Regexp(t, `(?s)sudo\x00-A.*SUDO_ASKPASS=.*archimedes\x00--mode`, w.read("seen"))
	assert.Equal(t, "(no output)", at(s.run(asRoot("tee without-password")), "content.0.text"))
	assert.Empty(t, w.read("without-password"))
	assert.Equal(t, "before\n[redacted]\nafter", at(s.run(asRoot("cat "+outside)), "content.0.text"))

	w.model.Play(call("bash", object{"command": "sudo -n true"}))
	assert.Contains(t, results(s.prompt("Go"))[0], "a password is required", "bash has no ticket")
	require.Zero(t, s.quit())

	assert.NotContains(t, fmt.Sprint(s.seen)+s.stderr.String(), password)
	for _, request := range w.model.Requests() {
		assert.NotContains(t, string(request.Body), password)
	}
	require.NoError(t, filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
		assert.NotContains(t, entry.Name(), "sudo-")
		if entry.Type().IsRegular() {
			assert.NotContains(t, w.read(path), password, path)
		}
		return err
	}))
}

func TestAWrongPasswordIsTriedOnceAndForgotten(t *testing.T) {
	s := quietWorld(t, nil).sudoer(withPassword)
	result := s.run(asRoot("touch made"), "wrong")
	assert.Contains(t, at(result, "details.stderr"), "1 incorrect password attempt")
	assert.Contains(t, at(result, "details.error"), "sudo rejected the password")
	assert.Equal(t, -1.0, at(s.run(asRoot("touch made"), ""), "details.exitCode"))
	assert.NoFileExists(t, s.path("made"))
	s.run(asRoot("touch made"), password)
	assert.FileExists(t, s.path("made"))
}

func TestThePasswordIsAskedAgainOnceItIsDropped(t *testing.T) {
	s := quietWorld(t, nil).sudoer(withPassword)
	s.run(asRoot("true"), password)
	s.run(asRoot("true"))
	s.do("prompt", "message", "/sudo forget")
	s.run(asRoot("true"), password)
	s.do("new_session")
	assert.Contains(t, at(s.run(asRoot("false"), password), "details.error"), "One more such failure")
	assert.Contains(t, at(s.run(asRoot("false")), "details.error"), "it is forgotten")
	s.run(asRoot("true"), password)
}

func TestThePasswordExpires(t *testing.T) {
	s := quietWorld(t, object{"archimedes.sudo": object{"ttlMs": 300}}).sudoer(withPassword)
	s.run(asRoot("true"), password)
	require.Eventually(t, func() bool {
		s.send("prompt", "message", "/sudo")
		return s.until("extension_ui_request")["message"] == "No sudo password is kept."
	}, patience, 20*time.Millisecond)
	s.run(asRoot("true"), password)
}

func TestWithNOPASSWDNoPasswordIsAsked(t *testing.T) {
	s := quietWorld(t, nil).sudoer(noPassword)
	assert.Equal(t, "nobody", at(s.run(asRoot("sudo -u nobody id -un")), "details.stdout"))
}

func TestATimeoutKillsAllThatRootStarted(t *testing.T) {
	s := quietWorld(t, nil).sudoer(withPassword)
	stubborn := `sh -c 'trap "" TERM; tail -f /dev/null & echo $! >pid; wait'`
	result := s.run(call("sudo_exec", object{"command": stubborn, "reason": "To hang", "timeoutMs": 1500}), password)
	assert.Equal(t, 124.0, at(result, "details.exitCode"))
	assert.Contains(t, at(result, "details.error"), "timed out after 1.5s and was killed")
	stat := "/proc/" + strings.TrimSpace(s.read("pid")) + "/stat"
	assert.Eventually(t, func() bool {
		state, err := os.ReadFile(stat)
		return err != nil || strings.Contains(string(state), ") Z ")
	}, patience, time.Millisecond)
}

func TestTheGateSaysWhetherACommandWasLetRunAsRoot(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(asRoot("touch refused"), asRoot("touch mistyped"), asRoot("id -un"), say("Ran."))
	s := w.emulate(w.asTester(withPassword, "Who is root?"), 100, 20)
	s.awaitQuestion("touch refused")
	s.press("enter")
	for _, attempt := range [][2]string{{"touch mistyped", "wrong"}, {"id -un", password}} {
		s.awaitQuestion("│ " + attempt[0])
		s.press("up", "enter")
		s.awaitQuestion("Your password")
		s.typeText(attempt[1])
		s.press("enter")
	}
	s.awaitReply("Ran.")
	s.submit("/permission why")
	s.await("✗ touch refused\n   Not run, since", "✗ touch mistyped\n   Not run, since", "✓ id -un")
	s.portray("permission-why-sudo")
}

func TestARuleAboutSudoBindsItsTool(t *testing.T) {
	w := quietWorld(t, nil)
	w.writeJSON(w.rulesFile(), object{"deny": []string{"sudo touch *"}})
	s := w.sudoer(noPassword)
	question, _ := s.questioned(asRoot("touch made"), "Refuse")
	assert.Empty(t, question)
	assert.Contains(t, w.lastResult(), denied)
	assert.Equal(t, "root", at(s.run(asRoot("id -un")), "details.stdout"))
}

func TestSudoIsRefusedInBashAndWhereNobodyMasks(t *testing.T) {
	w := quietWorld(t, nil)
	inBash := call("bash", object{"command": "echo $(sudo id)"})
	w.model.Play(inBash, asRoot("id"), say("Refused."), inBash)
	told := results(w.serve(w.asTester(withPassword, "--mode", "rpc", "--no-extensions", "-e", "builtin:sudo")).prompt("Go"))
	assert.Contains(t, told[0], "nobody here can give sudo a password")
	assert.Contains(t, told[1], "sudo_exec cannot be used")
	assert.NotContains(t, string(w.model.Requests()[0].Body), "sudo_exec")
	assert.Contains(t, results(w.sudoer(withPassword).prompt("Go"))[0], "Use sudo_exec")
}
