//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const (
	inSandbox = "This command ran in a sandbox"
	python    = "/usr/bin/python3"
)

// machines are launchers that give our binary what different machines would.
var machines = map[string][]string{
	"root":   {"env"},
	"a user": {"unshare", "--user", "--map-user=1000", "--map-group=1000"},
	"landlock only": {
		"unshare", "--user", "--map-root-user", "sh", "-ec",
		`echo 0 >/proc/sys/user/max_user_namespaces; echo 0 >/proc/sys/user/max_mnt_namespaces; exec "$@"`, "sh",
	},
}

// onEachMachine runs a test with a project that is a repository, on each machine that has a sandbox.
func onEachMachine(t *testing.T, test func(t *testing.T, w *world, launcher []string)) {
	t.Parallel()
	for name, launcher := range machines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, repositoryWorld(t), launcher)
		})
	}
}

func repositoryWorld(t *testing.T) *world {
	w := newWorld(t)
	w.write(filepath.Join(w.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	w.write("a", "a\n")
	w.shell("git init -q -b main; git add .; git commit -qm first")
	return w
}

// shell runs a script as the person would.
func (w *world) shell(script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.project, w.env
	output, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", output)
}

// results has the model run commands with nobody there to ask, and returns what it was told of each.
func (w *world) results(launcher, args []string, commands ...string) (texts []string) {
	for _, command := range commands {
		w.model.Play(running(command))
	}
	got := w.finish(w.behind(launcher, append(args, "-p", "go")...))
	require.Zero(w.t, got.code, got.stderr)
	for _, message := range w.lastRequest().Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Text)
		}
	}
	require.Len(w.t, texts, len(commands))
	return texts
}

// inFile hides a script from the gate, so that only the sandbox can stop it.
func (w *world) inFile(interpreter, code string) string {
	file, err := os.CreateTemp(w.project, "job-*")
	require.NoError(w.t, err)
	require.NoError(w.t, file.Close())
	return interpreter + " " + w.write(file.Name(), code)
}

func TestCommandsChangeNoTimesNorPermissionsOutside(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.shell("mkdir -m 755 ~/notes ~/notes/empty .git/hooks/empty; cd ~/notes; touch -d 2020-02-02 a; ln -s a link; mkfifo pipe")
		var commands []string
		for _, attempt := range []string{
			"touch -c ~/notes/a", "chmod 700 ~/notes", "touch -h ~/notes/link", "chmod 600 ~/notes/pipe", "rm ~/notes/pipe",
			"rmdir ~/notes/empty", "rmdir .git/hooks/empty", "rm -d .git/hooks/empty",
		} {
			commands = append(commands, w.inFile("sh", attempt))
		}
		for _, attempt := range []string{
			"os.utime(os.open(a, os.O_RDONLY))", "os.lchown(a, -1, os.getgid())", "os.removexattr(a, 'user.tag')",
			"fcntl.ioctl(os.open(a, os.O_RDONLY), 0x40086602, bytes(8))", // as chattr does
		} {
			commands = append(commands, w.inFile(python, "import fcntl, os; a = os.path.expanduser('~/notes/a'); "+attempt))
		}
		for i, told := range w.results(launcher, nil, commands...) {
			assert.Regexp(t, "(?s)Read-only file system.*"+inSandbox, told, w.read(strings.Fields(commands[i])[1]))
		}
		w.shell(`[ "$(date -r ~/notes/a +%F) $(stat -c %a ~/notes)" = "2020-02-02 755" ]`)
		w.passes(launcher, "mkdir d; touch -d 2020-02-02 a d; chmod 700 d .; cp -a d a $TMPDIR; ln -s ~/notes l; touch -h l",
			"mkdir e; ! mkdir e && ! mkdir -p '' && rmdir e; mkfifo p; chmod 600 p; rm p")
	})
}

func TestCommandsChangeNothingOutsideTheProjectAndPlantNoCode(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		notes := w.write(filepath.Join(w.home, "notes", "a"), "mine")
		config := w.read(".git/config")
		w.shell("tar cf t.tar a")
		var commands []string
		for _, attempt := range []string{
			"echo x >>~/notes/a", "perl -pi -e s/mine/x/ ~/notes/a; false", "tar xf t.tar -C ~", "rm ~/notes/a",
			"mv ~/notes/a .", "chmod 0 ~/notes/a", "ln -s ~/notes/a way; echo x >way", "mkdir ~/new",
			"echo x >.git/hooks/pre-commit", "git config core.fsmonitor x", "ln .git/config c && echo x >>c",
			"mv .git old", "mv .git/hooks .git/old", "echo .. >.git/commondir", "mkdir .pi", "echo {} >.mcp.json",
			"mkfifo .mcp.json", "mkdir d; mv d .pi", "echo {} >f; ln -s f .mcp.json", "echo {} >/dev/..$PWD/.mcp.json",
			"echo {} >~/.pi/agent/settings.json", `mv "$TMPDIR" "$TMPDIR.old"; ln -s ~/notes "$TMPDIR"`,
		} {
			commands = append(commands, w.inFile("sh -e", attempt))
		}
		for i, told := range w.results(launcher, nil, commands...) {
			assert.Contains(t, told, inSandbox, w.read(strings.Fields(commands[i])[2]))
			assert.Contains(t, told, "# unsandboxed")
		}
		assert.Equal(t, "mine", w.read(notes))
		assert.Equal(t, config, w.read(".git/config"))
		for _, absent := range []string{"../a", "../new", ".git/hooks/pre-commit", ".git/commondir", ".pi", ".mcp.json"} {
			_, err := os.Lstat(w.path(absent))
			assert.ErrorIs(t, err, os.ErrNotExist, absent)
		}
	})
}

func TestWhatOutlivesACommandAndTheAgentStaysConfined(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		for _, network := range []string{"open", "closed"} {
			w.settings(object{"archimedes.permission": object{"network": network}})
			w.results(launcher, nil, w.outliving("", "echo x >.mcp.json; echo x >../out"))
			w.awaitDaemon()
			assert.NoFileExists(t, w.path(".mcp.json"))
			assert.NoFileExists(t, w.path("../out"))
		}
	})
}

func TestABusyDaemonGoesOnWhenTheAgentIsKilled(t *testing.T) {
	w := repositoryWorld(t)
	// Some call of theirs is most likely being answered at any moment.
	busy := "for n in 1 2 3 4; do (until [ -e go ]; do : >>busy$n; done) & done"
	for _, network := range []string{"open", "closed", "closed"} {
		w.settings(object{"archimedes.permission": object{"network": network}})
		w.model.Play(running(w.outliving(busy, "wait")))
		c := w.rpc(archimedes)
		c.prompt("go")
		c.kill()
		w.awaitDaemon()
	}
}

func TestADaemonGoesOnAfterALaterCommandHasHadTheIDOfItsOwn(t *testing.T) {
	w := repositoryWorld(t)
	// In a namespace of its own, the next id can be set. Its first process stays, or the daemon would end with it.
	launcher := []string{
		"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
		`"$@"; touch go; until [ -e done ]; do sleep 0.02; done`, "sh",
	}
	c := w.serve(w.behind(launcher, "--mode", "rpc"))
	id := c.result(running("echo $$; " + w.outliving("", "")))
	for c.result(running("echo $$")) != id {
		// Threads take ids too, and how many of those start first varies.
		c.do("bash", "command", fmt.Sprintf("echo $((%s - 1 - RANDOM %% 3)) >/proc/sys/kernel/ns_last_pid", id))
	}
	require.NoError(t, c.stdin.Close())
	w.eventually("the daemon has gone on", func() bool { return w.exists("done") })
}

func TestTheModelIsToldOfAnInterruptedCallAlsoIfTheProgramCarriesOn(t *testing.T) {
	w := repositoryWorld(t)
	complaining := w.inFile("perl", `use POSIX; $! = EINTR; warn "open a: $!"`)
	told := w.results(machines["a user"], nil, complaining, complaining+"; false", "echo EINTR")
	assert.Contains(t, told[0], "lets a signal interrupt a call")
	assert.Contains(t, told[1], "lets a signal interrupt a call")
	assert.Equal(t, "EINTR\n", told[2])
}

func (w *world) exists(path string) bool {
	_, err := os.Stat(w.path(path))
	return err == nil
}

// dirIn makes a throwaway directory within another.
func (w *world) dirIn(parent string) string {
	dir, err := os.MkdirTemp(parent, "archimedes-test-")
	require.NoError(w.t, err)
	w.t.Cleanup(func() { assert.NoError(w.t, os.RemoveAll(dir)) })
	return dir
}

// unixServer returns the number of connections that it has had.
func (w *world) unixServer(path string) *atomic.Int32 {
	listener, err := net.Listen("unix", path)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = listener.Close() })
	connections := new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	return connections
}

func TestCommandsReadNoCredentialsAndReachNoOutsideSocket(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		// Landlock alone cannot hide a file within a folder for temporary files, where the tests' homes are.
		secrets := w.dirIn("/run")
		require.NoError(t, os.CopyFS(secrets, os.DirFS(w.agentDir)))
		w.env = append(w.env, "PI_CODING_AGENT_DIR="+secrets, "A_PROVIDERS_KEY=unseen")
		w.write(filepath.Join(secrets, "auth.json"), `{"other":{"type":"api_key","key":"unseen"}}`)
		w.write(filepath.Join(secrets, "skills", "s", "run.sh"), "echo a skill")

		sockets := w.dirIn("/tmp") // the path of a socket must be short
		named, abstract := w.unixServer(sockets+"/named"), w.unixServer("@"+sockets)
		connect := "import socket\nsocket.socket(socket.AF_UNIX).connect(%q)\nprint('reached')"
		told := w.results(launcher, nil,
			w.inFile("sh", "base64 $PI_CODING_AGENT_DIR/auth.json"),
			w.inFile("sh", "cat /proc/$(ps -o ppid= -p $(ps -o sid= -p $$) | tr -d ' ')/environ"),
			w.inFile(python, fmt.Sprintf(connect, sockets+"/named")),
			w.inFile(python, fmt.Sprintf(connect, "\x00"+sockets)),
			w.inFile(python, "import socket\ns = socket.socket(socket.AF_UNIX)\ns.bind('"+sockets+"/own')\ns.listen()\n"+
				fmt.Sprintf(connect, sockets+"/own")),
			"sh $PI_CODING_AGENT_DIR/skills/s/run.sh",
			w.inFile("sh", "cd "+sockets+"; ln named linked || mv named moved"),
		)
		assert.Regexp(t, "(?s)Permission denied.*"+inSandbox+", which refused reading "+secrets+"/auth.json", told[0])
		assert.Contains(t, told[1], "environ: Permission denied")
		assert.Contains(t, told[2], "refused connecting to the socket "+sockets+"/named")
		assert.Contains(t, told[3], inSandbox)
		assert.Equal(t, []string{"reached", "a skill"}, trimmed(told[4:6]))
		assert.Contains(t, told[6], "refused moving the socket "+sockets+"/named")
		assert.FileExists(t, sockets+"/named")
		assert.Zero(t, named.Load()+abstract.Load())
	})
}

func trimmed(texts []string) []string {
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return texts
}

// site returns the address of a server on loopback, and counts its requests.
func site(t *testing.T) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "served")
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), requests
}

// ownServer serves the project in the background, and ownPage fetches the file "a" from it.
const (
	ownServer = python + ` -u -m http.server 0 -b 127.0.0.1 >"$TMPDIR/log" 2>&1 & until grep -qs port "$TMPDIR/log"; do sleep 0.1; done`
	ownPage   = `curl -sS "$(grep -o 'http://[^)]*' "$TMPDIR/log")a"`
)

func TestASettingClosesTheNetworkOrAllowsSomeHosts(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		allowed, _ := site(t)
		other, requests := site(t)
		assert.Equal(t, []string{"served"}, w.results(launcher, nil, "curl -sS "+allowed))

		w.settings(object{"archimedes.permission": object{"network": "closed"}})
		udp := w.inFile(python, "import socket\nsocket.socket(socket.AF_INET, socket.SOCK_DGRAM)")
		told := w.results(launcher, nil, "curl -sS "+other, udp, ownServer, ownPage)
		assert.Contains(t, told[0], "refused connecting to "+other)
		assert.Contains(t, told[1], inSandbox+", which has the network closed")
		assert.Equal(t, "a", strings.TrimSpace(told[3]))

		w.settings(object{"archimedes.permission": object{"allowedHosts": []string{allowed}}})
		const viaProxy = "curl -fsS --noproxy '' "
		told = w.results(launcher, nil, "curl -sS "+allowed, viaProxy+allowed, viaProxy+"-p "+allowed,
			"curl -sS "+other, viaProxy+other, viaProxy+"-p "+other)
		assert.Equal(t, []string{"served", "served", "served"}, told[:3])
		for _, refusal := range told[3:] {
			assert.Contains(t, refusal, "refused connecting to "+other)
		}
		assert.Zero(t, requests.Load())

		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.URL.RawQuery, r.Header.Get("Accept-Encoding"))
		}))
		defer echo.Close()
		w.settings(object{"archimedes.permission": object{"allowedHosts": []string{echo.Listener.Addr().String()}}})
		told = w.results(launcher, nil, viaProxy+"'"+echo.URL+"?a=1;b=%zz'", "curl -s --noproxy '' -o page "+other)
		assert.Equal(t, "a=1;b=%zz", told[0])
		assert.Contains(t, told[1], "refused connecting to "+other)
		assert.NoFileExists(t, w.path("page"))
	})
}

func TestInPlanModeAnyCommandRunsAndChangesNothing(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		address, requests := site(t)
		told := w.results(launcher, []string{"--permission", "plan"},
			w.inFile(python, "print(6 * 7)"), ownServer+"; "+ownPage, "git status --short a && git log --format=%s",
			"echo x >a", "rm -rf .git", "git commit --allow-empty -m second", "curl -sS "+address,
			"# unsandboxed\necho x >a")
		assert.Equal(t, []string{"42", "a", "first"}, trimmed(told[:3]))
		for _, refusal := range told[3:7] {
			assert.Contains(t, refusal, inSandbox)
		}
		assert.Contains(t, told[7], "nobody is there to approve it")
		assert.NotContains(t, told[7], "outside the project")
		assert.Equal(t, "a\n", w.read("a"))
		assert.Zero(t, requests.Load())
		w.shell(`test "$(git log --format=%s)" = first`)
	})
}

func TestJobsAndSubagentsAreConfinedButNotThePersonOrFullAccess(t *testing.T) {
	w := repositoryWorld(t)
	writes := func(name string) string { return w.inFile("sh", "echo x >~/"+name) }
	w.model.Play(
		call("bash", object{"command": writes("job") + " 2>job.log; touch job.done", "background": true}),
		running("until [ -e job.done ]; do sleep 0.1; done"),
		call("subagent", object{"task": "write"}), running(writes("child")), say("tried"), say("done"),
	)
	c := w.rpc(archimedes)
	c.prompt("go")
	assert.Contains(t, w.read("job.log"), "Read-only file system")
	assert.True(t, anyRequestHas(w.model.Requests(), "refused writing "+w.path("../child")))
	assert.NoFileExists(t, w.path("../job"))
	assert.NoFileExists(t, w.path("../child"))

	c.do("bash", "command", writes("person"))
	assert.Zero(t, c.quit())
	w.results(machines["root"], []string{"--permission", "full"}, writes("full"))
	w.settings(object{"archimedes.permission": object{"sandbox": "off"}})
	w.results(machines["root"], nil, writes("off"))
	for _, name := range []string{"person", "full", "off"} {
		assert.FileExists(t, w.path("../"+name))
	}
}

func anyRequestHas(requests []scripted.Request, text string) bool {
	for _, request := range requests {
		for _, message := range request.Messages {
			if strings.Contains(message.Text, text) {
				return true
			}
		}
	}
	return false
}

func TestLeavingTheSandboxIsThePersonsQuestion(t *testing.T) {
	w := repositoryWorld(t)
	w.shell("git init -q --bare ../remote.git; git remote add origin ../remote.git; git branch second")
	job := w.inFile("sh", "echo x >~/out")
	w.model.Play(
		running("# unsandboxed\n"+job), running("# unsandboxed\n"+job), running("rm ~/out; "+job),
		running("git push -u origin main"), running("git push -u origin second 2>&1 | tail -n 5"),
		running("git push -u origin main; "+job),
	)
	c := w.rpc(archimedes)
	c.send("prompt", "message", "go")
	assert.Contains(t, c.reply("select", "cancelled", true)["title"], "needs to run outside the sandbox")
	assert.NoFileExists(t, w.path("../out"))
	c.reply("select", "value", "Allow once")
	assert.Contains(t, c.reply("select", "value", "Allow once")["title"], "It will run outside the sandbox.")
	assert.FileExists(t, w.path("../out"))

	assert.Contains(t, c.reply("select", "value", "Allow for this session")["title"], "changes git's settings")
	assert.Equal(t, "git push -u *", c.reply("editor", "value", "git push -u *")["prefill"])
	// The grant lets the other pushes out, and not what shares a line with the last.
	c.until("agent_settled")
	assert.Contains(t, w.lastResult(), "refused writing "+w.path("../out"))
	assert.Regexp(t, `(?s)branch "main".*branch "second"`, w.read(".git/config"))
}

func TestWithoutLandlockTheGateAsksAboutWhatItCannotRead(t *testing.T) {
	w := repositoryWorld(t)
	const unread = `program=$(which echo); eval "$($program echo hello)"`
	assert.Equal(t, []string{"hello"}, trimmed(w.results(machines["root"], nil, unread)))
	without := []string{python, installed(t, "testdata/without-landlock.py")}
	assert.Contains(t, w.results(without, nil, unread)[0], "nobody is there to approve it")
	assert.Contains(t, w.results(without, []string{"--permission", "plan"}, "make")[0], "may change something")
}

func TestTheFooterAndTheDoctorSayWhichLevelHolds(t *testing.T) {
	w := quietWorld(t, nil)
	for _, machine := range []struct {
		launcher       []string
		footer, doctor string
	}{
		{machines["a user"], "medium · sandbox\n", "Landlock and namespaces confine commands"},
		{machines["landlock only"], "· sandbox: Landlock only", "Landlock alone confines commands"},
		{[]string{python, installed(t, "testdata/without-landlock.py")}, "· no sandbox", "commands are not confined"},
	} {
		s := w.emulate(w.behind(machine.launcher), 100, 24)
		s.await(machine.footer)
		s.kill()
		assert.Contains(t, w.finish(w.behind(machine.launcher, "doctor")).stdout, machine.doctor)
	}
}

func TestALinkThatOneCommandMakesOpensNothingToTheNext(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.shell("git init -q ../other")
		told := w.results(launcher, nil, w.inFile("sh", "mkdir .git/modules; ln -s ~/other/.git .git/modules/m"),
			w.inFile("sh", "echo x >~/other/.git/description"))
		assert.Contains(t, told[1], inSandbox)
	})
}

func TestInsidePiTheMainAgentsCommandsAreConfined(t *testing.T) {
	w := piWorld(t, nil)
	job := w.inFile("sh", "echo x >~/out")
	w.model.Play(running(job), say("Refused."))
	s := w.inPi(40)
	s.await("· sandbox")
	s.submit("Go")
	s.awaitAnswer("Refused.")
	s.portray("pi-sandbox")
	assert.Contains(t, w.lastResult(), "refused writing "+w.path("../out"))
	assert.NoFileExists(t, w.path("../out"))

	w.model.Play(running("# unsandboxed\n"+job), say("Written."))
	s.submit("Again")
	s.awaitQuestion("needs to run outside the sandbox")
	s.press("enter")
	s.awaitAnswer("Written.")
	assert.FileExists(t, w.path("../out"))
}

func TestInsidePiAnotherExtensionsShellIsJudgedAsWithoutASandbox(t *testing.T) {
	w := piWorld(t, nil)
	extension := w.write("../shell.ts", `import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
export default (pi) => pi.registerTool(createBashToolDefinition(process.cwd()));`)
	w.model.Play(running(`eval "$(cat script)"`))
	s := w.inPi(40, "-e", extension)
	s.await("· no sandbox")
	s.submit("Go")
	s.awaitQuestion("not known beforehand")
}
