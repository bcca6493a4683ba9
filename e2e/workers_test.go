//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func (w *world) workers(workers object) {
	w.settings(object{"archimedes.subagent": object{"workers": workers}, "archimedes.sessionName": object{"enabled": false}})
}

// boxWorld has a repository, and a worker named box.
func boxWorld(t *testing.T) (*world, *box) {
	w := repositoryWorld(t)
	b := w.box().installed()
	w.workers(object{"box": b.config(nil)})
	return w, b
}

var onBox = call("subagent", object{"task": "task", "worker": "box"})

// toldTo returns the results of the calls of the agent with that first prompt.
func (w *world) toldTo(prompt string) (texts []string) {
	requests := w.requestsOf(prompt)
	require.NotEmpty(w.t, requests, "%s was not asked", prompt)
	for _, message := range requests[len(requests)-1].Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// delegateToBox has a subagent play steps there, and returns what the root and it were told.
func (w *world) delegateToBox(steps ...scripted.Step) (report string, told []string) {
	w.model.Forget()
	w.cast(cast{"go": {onBox}, "task": steps})
	got := w.run("-p", "go")
	require.Zero(w.t, got.code, got.stderr)
	if len(w.requestsOf("task")) > 0 {
		told = w.toldTo("task")
	}
	return w.toldTo("go")[0], told
}

func branchIn(t testing.TB, report string) string {
	branch := regexp.MustCompile(`archimedes/[a-z2-7]{12}`).FindString(report)
	require.NotEmpty(t, branch, report)
	return branch
}

func (w *world) awaitDeath(pid int) {
	require.Eventually(w.t, func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	}, patience, time.Millisecond)
}

func TestATaskOverSSHStartsFromTheProjectAsItIsAndHandsBackABranch(t *testing.T) {
	w := repositoryWorld(t)
	b := w.box()
	w.write(filepath.Join(b.home, ".bashrc"), "printf 'Welcome\nto the box'")
	w.workers(object{"box": b.config(object{"setup": "echo x >>deps.ignored"})})
	w.env = append(w.env, "OPENAI_API_KEY=sk-S3CRET-1", "PLAIN_KEY=1")
	w.shell(`echo '*.ignored' >.gitignore; head -c 2000000 /dev/urandom >large; git add .; git commit -qm second
		echo dirty >>a; echo staged >s; git add s; echo new >untracked; echo mine >local.ignored`)
	status := w.sh("git status --porcelain; git rev-parse HEAD")
	w.write(filepath.Join(w.agentDir, "skills/tidy/SKILL.md"), "---\nname: tidy\ndescription: Tidies\n---\nSKILL-BODY")

	report, told := w.delegateToBox(
		running("pwd; cat a s untracked *.ignored; git log --format=%s; env | grep _KEY="),
		writing("untracked"), readStep("untracked"), writing("untracked"),
		call("edit", object{"path": "a", "edits": []object{{"oldText": "dirty", "newText": "edited"}}}),
		running("git commit -qm own a; rm s; git branch side"), readStep(filepath.Join(w.agentDir, "skills/tidy/SKILL.md")),
	)
	dir, rest, _ := strings.Cut(told[0], "\n")
	assert.Regexp(t, "^"+boxHome+"/.cache/archimedes/worker/project-", dir)
	assert.Contains(t, w.requestsOf("task")[0].System, "Working directory: "+dir+"\n")
	assert.Equal(t, "a\ndirty\nstaged\nnew\nx\nUncommitted work\nsecond\nfirst\nPLAIN_KEY=1", strings.TrimSpace(rest))
	assert.Contains(t, told[1], "you have not seen its content")
	assert.Contains(t, told[3], "Wrote 1 line")
	assert.Contains(t, told[6], "SKILL-BODY")

	branch := branchIn(t, report)
	assert.Contains(t, report, "on box]")
	assert.Equal(t, status, w.sh("git status --porcelain; git rev-parse HEAD"))
	assert.Equal(t, []string{branch, "main"}, strings.Fields(w.sh("git for-each-ref --format='%(refname:short)'")))
	assert.Equal(t, "general #1: task\nown", strings.TrimSpace(w.sh("git log -2 --format=%s "+branch)))
	w.shell(regexp.MustCompile(`To take it: (.*)`).FindStringSubmatch(report)[1])
	assert.Equal(t, "a\nedited\nnew", w.read("a")+w.read("untracked"))
	assert.NoFileExists(t, w.path("s"))

	assert.Greater(t, b.takeReceived(), 30<<20, "the program was copied")
	report, told = w.delegateToBox(running("cat a *.ignored; git branch --list side; git status --short"))
	assert.Equal(t, "a\nedited\nx\nx", strings.TrimSpace(told[0]))
	assert.Contains(t, report, "It changed no file.")
	assert.Less(t, b.takeReceived(), 50<<10)
}

func TestOnAWorkerTheGateAsksHereAndTheSandboxHoldsThere(t *testing.T) {
	w, b := boxWorld(t)
	w.write(".env", "API_TOKEN=tok-S3CRET-1\n")
	w.shell("git add .env")
	notes := w.write(filepath.Join(b.home, "notes"), "mine")
	w.write(filepath.Join(b.home, ".ssh/work"), "S3CRET")
	w.write("job.sh", "cat .env ~/.ssh/work; ln -s ~/notes way; echo x >>~/notes")
	_, told := w.delegateToBox(running("sh job.sh"), writing("way"), writing("~/notes"), readStep(".env"),
		readStep("~/.ssh/work"), running("git push --force"), readStep(w.path("a")))
	assert.Contains(t, told[0], "which refused reading "+boxHome+"/.ssh/work; writing "+boxHome+"/notes")
	assert.Contains(t, told[1], "leads to "+boxHome+"/notes")
	for _, refused := range told[2:6] {
		assert.Contains(t, refused, "nobody is there to approve it")
	}
	assert.NotContains(t, told[6], "a\n", "a path of this machine names nothing there")
	assert.NotContains(t, strings.Join(told, ""), "S3CRET")
	assert.Equal(t, "mine", w.read(notes))

	w.cast(cast{"go": {onBox}, "task": {running("echo more >>~/notes")}})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	c.reply("select", "value", "Allow once")
	c.until("agent_settled")
	assert.Equal(t, "minemore\n", w.read(notes))
}

func TestTheFleetShowsSteersAndStopsAChildOnAWorker(t *testing.T) {
	w := repositoryWorld(t)
	b := w.box().installed()
	w.settings(object{
		"theme": "light/dark", "quietStartup": true, "archimedes.sessionName": object{"enabled": false},
		"archimedes.subagent": object{"maxRunning": 1, "workers": object{"box": b.config(object{"maxRunning": 1})}},
	})
	w.write(filepath.Join(w.agentDir, "agents/builder.md"), "---\nname: builder\ndescription: Builds\nworker: Box\n---\n")
	tasks := []object{{"task": "Build it", "agent": "builder"}, {"task": "Test it", "worker": "box"}, {"task": "Read up"}}
	w.cast(cast{
		"Ship it": {call("subagent", object{"tasks": tasks}), say("Shipped.")},
		"Build it": {
			todos("in_progress", "Compile"), running("echo half >built; nohup sleep 600 >/dev/null 2>&1 & echo $! >daemon"),
			delegating("Check it"), asking(object{"question": "Which target?", "options": []string{"arm", "x86"}}), hangs,
			running("echo $$ >again; exec tail -f /dev/null"),
		},
		"Check it": {running("cat built")},
		"Read up":  {running(untilGo)},
	})
	s := w.terminal(100, 40)
	s.submit("Ship it")
	s.awaitQuestion("Which target?")
	s.press("enter")
	pid, daemon := b.awaitPID("pid"), b.awaitPID("daemon")
	assert.Equal(t, "half", strings.TrimSpace(w.toldTo("Check it")[0]))
	s.await("builder #1 0/1", "◉ builder #1 on box", "◉ general #3", "tail -f")

	s.press("ctrl+alt+f")
	s.await("general #4 on box", "s steer")
	s.press("s")
	s.typeText("Mind the cache")
	s.press("enter")
	s.awaitGone("Steer #1 ›")
	w.sh("kill " + strconv.Itoa(pid))
	assert.Equal(t, "Mind the cache", lastWords(w.awaitRequests("Build it", 6)))
	pid = b.awaitPID("again")
	s.press("x")
	w.awaitDeath(pid)
	w.awaitDeath(daemon)
	w.write("go", "")
	s.press("escape")
	s.awaitReply("Shipped.")
	report := w.toldTo("Ship it")[0]
	assert.Contains(t, report, "It was stopped by the user.")
	assert.Equal(t, "half", strings.TrimSpace(w.sh("git show "+branchIn(t, report)+":built")))
}

func TestALostConnectionFailsTheTaskKeepsItsWorkAndAllowsAFollowUp(t *testing.T) {
	w, b := boxWorld(t)
	w.cast(cast{
		"go":   {onBox, say("failed"), directing("follow_up", "1", "message", "go on"), directing("result", "1", "wait", true)},
		"task": {writing("first"), running("until [ -e next ]; do sleep 0.01; done; echo 2 >second; echo $$ >pid; exec tail -f /dev/null"), running("ls")},
	})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	require.Eventually(t, func() bool { return w.sh("git branch --list 'archimedes/*'") != "" }, patience, 10*time.Millisecond)
	w.write(filepath.Join(w.glob(b.home, ".cache/archimedes/worker/*/1")[0], "next"), "")
	pid := b.awaitPID("pid")
	b.cut(true)
	w.awaitDeath(pid)
	c.until("agent_settled")
	report := w.toldTo("go")[0]
	assert.Regexp(t, `: failed;.*\nthe connection to the worker box was lost: ssh said: \w`, report)
	assert.Contains(t, report, "a follow-up goes on")
	assert.Equal(t, "new", w.sh("git show "+branchIn(t, report)+":first"))

	b.cut(false)
	c.prompt("again")
	assert.Contains(t, w.toldTo("go")[2], ": completed;")
	assert.Equal(t, "2", strings.TrimSpace(w.sh("git show "+branchIn(t, report)+":second")))
	assert.Empty(t, w.glob(b.home, ".cache/archimedes/worker/*/*.claim"))
}

// Each write of which the model was told is on the branch in the end, wherever the connection is cut.
func TestAConnectionThatIsCutAtRandomPointsLosesNoWork(t *testing.T) {
	const files = 8
	seeds := 30
	if testing.Short() {
		seeds = 3
	}
	t.Parallel()
	for seed := range uint64(seeds) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			w, b := boxWorld(t)
			random := rand.New(rand.NewPCG(seed, 0))
			w.model.Respond(func(request scripted.Request) scripted.Step {
				said, isChild := lastWords(request), strings.HasPrefix(prompts(request)[0], "task")
				done := len(slices.DeleteFunc(slices.Clone(request.Messages), func(m scripted.Message) bool {
					return !strings.HasPrefix(m.Text, "Wrote") && !strings.HasPrefix(m.Text, "made")
				}))
				switch {
				case isChild && done == files:
					return say("all made")
				case isChild && done%2 == 0:
					return writing(fmt.Sprint("f", done))
				case isChild:
					return running(fmt.Sprintf("printf new >f%d; echo made", done))
				case strings.Contains(said, ": completed;"):
					return say(said)
				case strings.Contains(said, ": failed;"):
					assert.Regexp(t, "worker box (was lost|cannot be used): .", said)
					b.change(func() { b.budget = random.IntN(25_000) })
					return directing("follow_up", "1", "message", "go on")
				case request.Messages[len(request.Messages)-1].Role == "tool":
					return directing("result", "1", "wait", true)
				}
				b.change(func() { b.budget = 3000 + random.IntN(12_000) })
				return onBox
			})
			branch := branchIn(t, w.succeed("-p", "go"))
			assert.Equal(t, strings.Repeat("new", files), w.sh("git archive "+branch+" 'f*' | tar xO"))
			w.shell("git fsck --strict")
		})
	}
}

func TestAWorkerEndsItsCommandsWhenTheAgentIsKilled(t *testing.T) {
	w, b := boxWorld(t)
	w.cast(cast{
		"go":   {onBox},
		"task": {call("bash", object{"command": "echo $$ >job; exec tail -f /dev/null", "background": true}), hangs},
	})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	pid, job := b.awaitPID("pid"), b.awaitPID("job")
	c.kill()
	w.awaitDeath(pid)
	w.awaitDeath(job)
}

func TestOnlyTheUsersSettingsDefineWorkers(t *testing.T) {
	w := repositoryWorld(t)
	w.writeJSON(".pi/settings.json", object{"archimedes.subagent": object{"workers": object{"box": object{"command": []string{"touch", w.path("ran")}}}}})
	w.cast(cast{"go": {onBox}})
	w.run("--approve", "-p", "go")
	assert.NotContains(t, fmt.Sprint(w.lastRequest().Tools), "worker")
	assert.Contains(t, w.toldTo("go")[0], `there is no worker "box"`)
	assert.NoFileExists(t, w.path("ran"))

	w.workers(object{"a": object{"ssh": "x", "command": []string{"y"}}, "b": object{"sssh": "x"}, "c": object{"docker": object{}}, "d": object{"ssh": "x"}})
	got := w.run("-p", "go")
	for _, problem := range []string{`"a" must be an object with one of`, `"b" has the unknown member sssh`, `"c" needs an image`} {
		assert.Contains(t, got.stderr, problem)
	}
	assert.Contains(t, w.toldTo("go")[0], "the workers are: d")
}

func TestAWorkerThatCannotBeUsedSaysWhyAndTheDoctorToo(t *testing.T) {
	w := repositoryWorld(t)
	self := w.command(archimedes).Path
	fresh, foreign := w.box(), w.box()
	uname := w.write(filepath.Join(foreign.home, "bin/uname"), "#!/bin/sh\necho Darwin arm64")
	require.NoError(t, os.Chmod(uname, 0o755))
	workers := object{
		"old":     object{"command": []string{"sh", "-c", self + " worker | sed -u '1s/worker [^,]*/worker 0.0.1/'"}},
		"broken":  object{"command": []string{"sh", "-c", "echo no route >&2"}},
		"foreign": foreign.config(nil),
		"fresh":   fresh.config(nil),
		"here":    object{"command": []string{self, "worker"}, "setup": "echo no compiler; exit 3"},
	}
	w.workers(workers)
	got := w.run("doctor")
	doctor := strings.Join(strings.Fields(got.stdout), " ")
	assert.Equal(t, 1, got.code)
	assert.Contains(t, doctor, "fresh: reached; Archimedes is copied there")
	assert.Contains(t, doctor, "here: ready on linux/")
	assert.Less(t, fresh.takeReceived(), 50<<10)
	for name, cause := range map[string]string{
		"old": "install the same version on both", "broken": "sh said: no route", "foreign": "cannot run on darwin/arm64",
		"here": "its setup ended with exit code 3:\nno compiler",
	} {
		w.workers(object{"box": workers[name]})
		report, _ := w.delegateToBox()
		assert.Contains(t, report, cause)
		if name != "here" {
			assert.Contains(t, doctor, cause)
		}
	}
}

// A worker is given a git that hands back a tree with a path of its choice.
func TestWhatAWorkerSendsBackTouchesNoPathAndNoOtherRef(t *testing.T) {
	w := repositoryWorld(t)
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	for _, name := range []string{"..", ".git", ".GIT"} {
		fake := w.write(filepath.Join(w.home, "bin/git"), fmt.Sprintf(`#!/bin/sh
			case "$*" in *write-tree*) printf '040000 tree %%s\t%s\n' $(%[2]s "$@") | %[2]s mktree;; *) exec %[2]s "$@";; esac`, name, git))
		require.NoError(t, os.Chmod(fake, 0o755))
		w.workers(object{"box": object{"command": []string{"env", "PATH=" + filepath.Dir(fake) + ":/usr/bin:/bin", w.command(archimedes).Path, "worker"}}})
		before := w.sh("git for-each-ref; git status --short")
		report, _ := w.delegateToBox(running("echo x >config; git branch main; git tag v1"))
		assert.Contains(t, report, ": failed;")
		assert.Contains(t, report, "its work was refused")
		assert.Equal(t, before, w.sh("git for-each-ref; git status --short"))
	}
}

func TestAShallowCloneAndARepositoryWithoutCommitsTravelToo(t *testing.T) {
	w := repositoryWorld(t)
	w.workers(object{"box": object{"command": []string{w.command(archimedes).Path, "worker"}}})
	for _, reshape := range []string{
		"git commit -q --allow-empty -m second; git clone -q --depth 1 file://$PWD ../clone; rm -rf .git; mv ../clone/.git .",
		"rm -rf .git; git init -q",
	} {
		w.shell(reshape)
		report, told := w.delegateToBox(running("git log --oneline | wc -l; cat a"), writing("b"))
		assert.Equal(t, "1\na", strings.TrimSpace(told[0]))
		assert.Equal(t, "new", w.sh("git show "+branchIn(t, report)+":b"))
	}
}
