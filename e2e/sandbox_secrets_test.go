//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/environ"
)

const (
	projectSecrets = "PORT=3000\nAPI_KEY=sk-S3CRET-1\nDATABASE_URL=postgres://me:local-w0rd@localhost/shop\n"
	leftOut        = "The sandbox left the secrets out of "
	// spelling shows all that it can read in a way that no mask knows.
	spelling = `cat "$@" | fold -w1 | tr '\n' ' '`
)

func TestAProgramGetsTheProjectsSettingsWithoutItsSecrets(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.write(".gitignore", ".env\n")
		w.write(".env", projectSecrets)
		w.write("api/.env.local", "\ufeffexport SMTP_PASS='S3CRET'\r\n")
		w.write("deploy/site.key", "-----BEGIN PRIVATE KEY-----\nS3CRETaa\n-----END PRIVATE KEY-----\n")
		app := w.inFile("sh", `. ./.env; echo "$PORT ${#DATABASE_URL} ${API_KEY:-none}"`)
		told := w.results(launcher, nil, app, "sh -c 'echo untouched'", "grep -r nothing-like-it . || echo none",
			w.inFile("sh", "set -- .env api/.env.local deploy/site.key; "+spelling),
			w.inFile("sh", `ln -s .env soft; ln -s $PWD/soft absolute; ln .env hard; cp .env copy; mv api moved; sed -i s/API_KEY/A/ .env
				set -- soft absolute hard copy moved/.env.local /proc/self/cwd/.env /proc/$PPID/cwd/.env .env; `+spelling),
			"echo DEBUG=1 >>.env")
		assert.True(t, strings.HasPrefix(told[0], "3000 39 none\n"), told[0])
		assert.Contains(t, told[0], leftOut+".env, which")
		assert.Equal(t, "untouched", strings.TrimSpace(told[1]))
		assert.Equal(t, "none", strings.TrimSpace(told[2]))
		for _, spelled := range told[3:5] {
			assert.Contains(t, spelled, "P O R T")
			assert.NotContains(t, spelled, "S 3 C")
		}
		assert.Equal(t, projectSecrets+"DEBUG=1\n", w.read(".env"))
		assert.FileExists(t, w.path("api/.env.local"))
	})
}

func TestARuleThatDeniesAnEnvFileHoldsForScriptsAtEachLevel(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.write(".env", projectSecrets)
		for _, rule := range []string{"< .env", "< **/.env*", "< .ENV"} {
			w.writeJSON(w.rulesFile(), object{"deny": []string{rule}})
			app := w.inFile("sh", "set -- a .env; "+spelling)
			for _, told := range w.results(launcher, nil, app, "# with-secrets\n"+app) {
				assert.NotContains(t, told, "S 3 C", rule)
			}
		}
		w.writeJSON(w.rulesFile(), object{"deny": []string{"> .env"}})
		assert.Contains(t, w.results(launcher, nil, w.inFile("sh", ". ./.env; echo $PORT ${#API_KEY}"))[0], "3000 0\n")
	})
}

func TestAScriptThatCommitsTheCopyGetsNoSecretsAndLosesNone(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".env", projectSecrets)
	told := w.results(machines["a user"], nil, w.inFile("sh", "git add -A; git commit -qm release"),
		w.inFile("sh", `export $(cat .env) && echo "$PORT ${#API_KEY}"`), w.inFile("sh", "cp a .env"))
	assert.Contains(t, told[0], "out of any copy or commit")
	assert.True(t, strings.HasPrefix(told[1], "3000 0\n"), told[1])
	assert.Contains(t, told[2], "which holds secrets. Only if the task needs them")
	assert.Equal(t, projectSecrets, w.read(".env"))
}

func TestWhatTheModelPutsInAnEnvFileIsNoSecretFromIt(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".env", projectSecrets)
	told := w.outcomes(nil, writeStep("api/.env", "JWT_SECRET=made-up-1\n"), running("echo OWN_KEY=made-up-2 >>.env"),
		running(w.inFile("sh", `. ./.env; . api/.env; echo $JWT_SECRET $OWN_KEY ${API_KEY:-none}`)))
	assert.True(t, strings.HasPrefix(told[2], "made-up-1 made-up-2 none\n"), told[2])

	w.write("own.key", privateKey("S3CRETaa"))
	told = w.outcomes(nil, writeStep("one.key", privateKey("MADEaa")), running("cat >two.pem <<END\n"+privateKey("MADEbb")+"END"),
		writeStep("test.env", "JWT_SECRET=MADE-up-3\n"), running(w.inFile("sh", "set -- *.key *.pem test.env; "+spelling)))
	assert.Equal(t, 3, strings.Count(told[3], "M A D E"), told[3])
	assert.NotContains(t, told[3], "S 3 C")
}

func TestAServerIsSaidToLackSecretsWhileItRuns(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".env", projectSecrets)
	server := w.inFile("sh", ". ./.env; exec sleep 600")
	w.model.Play(inBackground(server))
	c := w.rpc(archimedes)
	c.prompt("go")
	assert.Eventually(t, func() bool {
		return strings.Contains(c.told(call("job", object{"action": "read", "id": 1})), leftOut+".env")
	}, patience, 100*time.Millisecond)
}

// whileRunning has the person do something between two halves of a script, and returns what the model is told.
func (w *world) whileRunning(launcher []string, first, person, second string) string {
	w.model.Play(running(w.inFile("sh", first+"\ntouch started; until [ -e done ]; do sleep 0.05; done\n"+second)))
	c := w.serve(w.behind(launcher, "--mode", "rpc"))
	c.do("prompt", "message", "go")
	w.shell("until [ -e started ]; do sleep 0.05; done; " + person + "; touch done")
	c.until("agent_settled")
	w.shell("rm started done")
	return w.lastResult()
}

func TestWhatThePersonSavesWhileACommandRunsStaysSecret(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.write("saved", projectSecrets)
		w.write(".env", projectSecrets)
		w.write("plain/.env", "PORT=3000\n")
		w.write("example", "PORT=3000\n")
		told := w.whileRunning(launcher, "cp example .env.local",
			"cp saved new; mv new .env; cp saved plain/.env; cp saved .env.new\n"+
				// What comes into a file at once may be from the command that made it.
				"until [ $(($(date +%s) - $(stat -c %Z .env.local))) -gt 3 ]; do sleep 0.1; done; cp saved .env.local",
			"set -- .env plain/.env .env.new .env.local; "+spelling)
		assert.Equal(t, 4, strings.Count(told, "P O R T"), told)
		assert.NotContains(t, told, "S 3 C")
		assert.Contains(t, told, leftOut+".env and plain/.env and .env.new and .env.local")

		w.writeJSON(w.rulesFile(), object{"deny": []string{"< **/.env*", "< private/*"}})
		w.write("private/notes", projectSecrets)
		told = w.whileRunning(launcher, "", "cp saved new; mv new .env; cp saved .env.later",
			"set -- .env .env.later private/notes example; "+spelling)
		assert.Equal(t, 1, strings.Count(told, "P O R T"), told)
	})
}

func TestOtherProjectsKeepTheirSecrets(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		for _, other := range []string{w.dirIn("/run"), w.dirIn("/tmp")} {
			w.write(other+"/.env", projectSecrets)
			w.write(other+"/site.pem", "-----BEGIN PRIVATE KEY-----\nS3CRETaa\n-----END PRIVATE KEY-----\n")
			w.write(other+"/values", projectSecrets)
			w.shell("chmod -R a+rwX " + other + "; cd " + other + "; ln -s values .env.linked; ln -s .env settings")
			told := w.results(launcher, nil,
				w.inFile("sh", "cd "+other+"; set -- .env site.pem .env.linked settings; "+spelling),
				w.inFile("sh", "cd "+other+"; fold -w1 <>.env; ln .env hard; mv .env moved; set -- hard moved; "+spelling),
				w.inFile("sh", "cd "+other+"; sed -i s/3000/4000/ .env"))
			assert.Equal(t, 3, strings.Count(told[0], "P O R T"), told[0])
			assert.Contains(t, told[0], leftOut+other+"/.env and "+other+"/site.pem")
			for _, spelled := range told {
				assert.NotContains(t, strings.ReplaceAll(spelled, "\n", " "), "S 3 C")
			}
			assert.Equal(t, projectSecrets, w.read(other+"/.env"))
		}
	})
}

func TestUsingAnotherProjectsSecretsCostsOneQuestion(t *testing.T) {
	w := repositoryWorld(t)
	other := w.dirIn("/run")
	w.write(other+"/.env", projectSecrets)
	w.shell("chmod -R a+rX " + other)
	app := w.inFile("sh", "cd "+other+`; . ./.env; echo ${#API_KEY} $API_KEY`)
	marked := "# with-secrets " + other + "/.env\n" + app
	for _, line := range []string{marked, "source " + other + "/.env", "cp -r " + other + " copy"} {
		assert.Contains(t, w.unattended(running(line)), "uses the secrets in "+other+"/.env", line)
	}
	w.model.Play(running(marked))
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	c.reply("select", "value", "Allow once")
	c.until("agent_settled")
	assert.Equal(t, "11 [hidden secret: project]", strings.TrimSpace(w.lastResult()))

	w.write(filepath.Join(w.home, "my shop", ".env"), projectSecrets)
	inHome := w.inFile("sh", `. ~/"my shop"/.env`)
	assert.Contains(t, w.unattended(running(inHome)), "`# with-secrets '"+w.home+"/my shop/.env'`")
	assert.Contains(t, w.unattended(running("# with-secrets ~/'my shop'/.env\n"+inHome)), "uses the secrets in ~/my shop/.env")

	w.writeJSON(w.rulesFile(), object{"allow": []string{"< " + other + "/.env"}})
	assert.True(t, strings.HasPrefix(w.unattended(running(app)), "11 "))
}

func TestKeysAndEnvFilesOfTestsAndDependenciesAreWhole(t *testing.T) {
	const key = "-----BEGIN PRIVATE KEY-----\nS3CRETaa\n-----END PRIVATE KEY-----\n"
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.write("fixture", key)
		w.write("values", projectSecrets)
		w.write("src/test.key", strings.ReplaceAll(key, "aa", "bb"))
		w.write("node_modules/server/dev.pem", key)
		w.shell("git add src")
		same := func(a, b string) string { return "cmp " + a + " " + b + " && " }
		told := w.results(launcher, nil,
			w.inFile("sh", `mkdir build target; cp fixture build/made.pem; cp values build/.env; mv build out
				cp fixture $TMPDIR/made.key; cp fixture src/made.key; chmod 600 src/made.key; cp src/test.key target; `+same("fixture", "out/made.pem")+
				same("values", "out/.env")+same("fixture", "node_modules/server/dev.pem")+"rm -r out && echo whole"),
			w.inFile("sh", same("fixture", "$TMPDIR/made.key")+same("fixture", "src/made.key")+same("src/test.key", "target/test.key")+
				"cp src/test.key target && echo whole"))
		assert.Equal(t, []string{"whole\n", "whole\n"}, told)
		assert.Contains(t, w.results(launcher, nil, w.inFile("sh", "cat src/*.key target/*.key"))[0], leftOut+"src/made.key, ")
	})
}

func TestAKeyThatThePersonPastesIntoACommandsFileIsSecret(t *testing.T) {
	w := repositoryWorld(t)
	c := w.rpc(archimedes)
	c.told(running(w.inFile("sh", ": >deploy.key")))
	w.write("deploy.key", privateKey("S3CRETaa"))
	told := c.told(running(w.inFile("sh", "set -- deploy.key; "+spelling)))
	assert.NotContains(t, told, "S 3 C")
	assert.Contains(t, told, leftOut+"deploy.key")
}

func TestACopyOfAKeyThatWasAskedForIsNoKeyForTests(t *testing.T) {
	w := repositoryWorld(t)
	w.write("site.key", "-----BEGIN PRIVATE KEY-----\nS3CRETaa\n-----END PRIVATE KEY-----\n")
	w.model.Play(running("cp site.key copy.key"), running(w.inFile("sh", "set -- copy.key; "+spelling)))
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	c.reply("select", "value", "Allow once")
	c.until("agent_settled")
	assert.Equal(t, w.read("site.key"), w.read("copy.key"))
	assert.NotContains(t, w.lastResult(), "S 3 C")
	assert.Contains(t, w.lastResult(), leftOut+"copy.key")
}

func TestAProgramThatHidesItsMemoryReadsFilesButNoKnownSecrets(t *testing.T) {
	w := repositoryWorld(t)
	// As in Docker, the agent has no right to look into such a process.
	launcher := slices.Concat(machines["landlock only"], []string{"setpriv", "--bounding-set", "-all"})
	app := w.inFile(python, `import ctypes, glob
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE
for name in ["a"] + glob.glob(".env"): print(*open(name).read())`)
	assert.Equal(t, "a", strings.TrimSpace(w.results(launcher, nil, app)[0]))

	w.write(".env", projectSecrets)
	for _, denied := range [][]string{{}, {"< .env"}} {
		w.writeJSON(w.rulesFile(), object{"deny": denied})
		told := w.results(launcher, nil, app)[0]
		assert.NotContains(t, told, "S 3 C")
		assert.Contains(t, told, "refused a call from a process that cannot be looked into")
	}
}

func TestEachWayToOpenAFileForReadingGetsThePrivateCopy(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		other := w.dirIn("/tmp")
		w.write(other+"/.env", projectSecrets)
		w.writeJSON(w.rulesFile(), object{"deny": []string{"< **/.env.*"}})
		told := w.results(launcher, nil, w.inFile(python, `import os
file = os.open("`+other+`/.env", os.O_RDONLY | os.O_CREAT)
print(oct(os.fstat(file).st_mode), *os.read(file, 99).decode())
os.open("new.env", os.O_RDONLY | os.O_CREAT)
try: open(".env.absent")
except FileNotFoundError: print("absent")
os.open(".mcp.json", os.O_RDONLY | os.O_CREAT)`))[0]
		assert.Contains(t, told, "0o100600 P O R T")
		assert.NotContains(t, told, "S 3 C")
		assert.Regexp(t, "(?m)^absent$", told)
		assert.FileExists(t, w.path("new.env"))
		assert.Contains(t, told, "refused writing "+w.path(".mcp.json"))
	})
}

func TestABackupThatAScriptHasMadeNeverReplacesTheSecrets(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		other := w.dirIn("/tmp")
		w.write(other+"/.env", projectSecrets)
		w.write(other+"/left/.env", projectSecrets)
		there := func(script string) string { return w.inFile("sh -e", "cd "+other+"; "+script) }
		told := w.results(launcher, nil, there("cat .env >backup; tar cf all.tar .env"),
			there("cp backup .env"), there("mv backup .env"), there("tar xf all.tar"),
			there("rm -r left; echo API_KEY=sk-made-up-1 >.env.test"), there("cat .env.test"), there("rm .env.test"))
		for _, restoring := range told[1:4] {
			assert.Contains(t, restoring, "refused changing "+other+"/.env, which holds secrets")
		}
		assert.Equal(t, projectSecrets, w.read(other+"/.env"))
		assert.NoDirExists(t, other+"/left")
		assert.NoFileExists(t, other+"/.env.test")
	})
}

func TestACommittedCopyMakesNoSourceOfAFileThatThenChanges(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".env", projectSecrets)
	told := w.results(machines["a user"], nil, w.inFile("sh", "git add -A; git commit -qm release"), "echo DEBUG=1 >>.env",
		w.inFile("sh", "set -- .env; "+spelling), w.inFile("sh", "git checkout .env"))
	assert.Contains(t, told[2], "D E B U G")
	assert.NotContains(t, told[2], "S 3 C")
	assert.Equal(t, projectSecrets+"DEBUG=1\n", w.read(".env"))
}

func privateKey(body string) string {
	return "-----BEGIN PRIVATE KEY-----\n" + body + "\n-----END PRIVATE KEY-----\n"
}

// outliving starts a script that outlives its command, and goes on once there is a file "go". It then makes "done".
func (w *world) outliving(first, later string) string {
	script := w.inFile("sh", first+"\ntouch up; until [ -e go ]; do sleep 0.02; done\n"+later+"\ntouch done")
	// Until it is up, the agent's hang-up would end it.
	return "nohup setsid " + script + " >/dev/null 2>&1 &\nuntil [ -e up ]; do sleep 0.02; done"
}

func (w *world) awaitDaemon() {
	w.write("go", "")
	require.Eventually(w.t, func() bool { return w.exists("done") }, patience, time.Millisecond)
	w.shell("rm up go done")
}

func TestADaemonGetsNoMoreSecretsOnceTheAgentHasEnded(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		other := w.dirIn("/run")
		w.write(other+"/.env", projectSecrets)
		w.write(other+"/site.pem", privateKey("S3CRETaa"))
		w.write(".env", "API_KEY=sk-allowed-1\n")
		w.write("plain/.env", "DEBUG=1\n")
		w.write("fixture", privateKey("MADEaa"))
		w.write("node_modules/server/dev.pem", privateKey("MADEbb"))
		w.writeJSON(w.rulesFile(), object{"allow": []string{"< .env"}})
		w.results(launcher, nil, w.outliving("cp fixture own.key; cp fixture replaced.key",
			"cp fixture later.key; cat .env .env.later plain/.env *.key node_modules/*/*.pem $TMPDIR/*.key "+
				other+"/.env "+other+"/site.pem >log"))
		w.write(".env.later", projectSecrets)
		w.write("plain/.env", projectSecrets)
		w.write("personal.key", privateKey("S3CRETbb"))
		w.shell("cp personal.key $TMPDIR/personal.key; cp personal.key new; mv new replaced.key")
		w.awaitDaemon()
		assert.Regexp(t, "(?s)sk-allowed-1.*PORT.*PORT.*MADEaa.*MADEaa.*MADEbb.*PORT", w.read("log"))
		assert.NotContains(t, w.read("log"), "S3CRET")
	})
}

func TestADaemonGetsWhatLaterCommandsMakeButNotThePersonsKeys(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.write("fixture", privateKey("MADEaa"))
		w.model.Play(running(w.outliving("", "cat .env *.key >log")), running("cp fixture test.key"),
			writeStep(".env", "JWT_SECRET=MADE-up-1\n"))
		c := w.serve(w.behind(launcher, "--mode", "rpc"))
		c.prompt("go")
		w.write("personal.key", privateKey("S3CRETaa"))
		w.awaitDaemon()
		assert.Regexp(t, "(?s)MADE-up-1.*MADEaa", w.read("log"))
		assert.NotContains(t, w.read("log"), "S3CRET")
	})
}

func TestOtherProjectsKeepTheirSecretsWhereverACommandRuns(t *testing.T) {
	prepare := func(w *world) scripted.Step {
		other := w.dirIn("/run")
		w.write(other+"/.env", projectSecrets)
		return running("sh " + w.write(other+"/job", "set -- "+other+"/.env; "+spelling))
	}
	for place, run := range map[string]func(*testing.T) string{
		"plan mode": func(t *testing.T) string {
			w := repositoryWorld(t)
			return w.unattended(prepare(w), "--permission", "plan")
		},
		"a subagent": func(t *testing.T) string {
			w := repositoryWorld(t)
			w.cast(cast{"go": {call("subagent", object{"task": "task"})}, "task": {prepare(w)}})
			w.run("-p", "go")
			return w.toldTo("task")[0]
		},
		"a worker": func(t *testing.T) string {
			w := repositoryWorld(t)
			w.write("job.sh", "set -- ~/shop/.env; "+spelling)
			setup := "mkdir ~/shop; printf '" + projectSecrets + "' >~/shop/.env"
			w.workers(object{"box": w.box().installed().config(object{"setup": setup})})
			_, told := w.delegateToBox(running("sh job.sh"))
			return told[0]
		},
		"Pi": func(t *testing.T) string {
			w := piWorld(t, nil)
			w.model.Play(prepare(w))
			w.finish(w.command(pi, "-p", "go"))
			return w.lastResult()
		},
	} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			told := run(t)
			assert.Contains(t, told, "P O R T")
			assert.NotContains(t, told, "S 3 C")
		})
	}
}

func TestOtherFilesOfSecretsAreKnown(t *testing.T) {
	w := repositoryWorld(t)
	for name, content := range map[string]string{
		"prod.env": projectSecrets, ".envrc": "use nix\nexport API_KEY=sk-S3CRET-1\n", "api/.dev.vars": projectSecrets,
		"config/master.key": "0123456789abcdefS3CRET6789abcdef", ".env.hooks": "HOOK=https://example.com/1/aB3x-S3CRET_k9Zq-Xy7w_mN2p-T4vb\n",
	} {
		w.write(name, content)
		assert.Contains(t, w.unattended(readStep(name)), "may hold secrets")
		assert.NotContains(t, w.unattended(running(w.inFile("sh", "set -- "+name+"; "+spelling))), "S 3 C", name)
	}
	assert.Contains(t, w.unattended(editStep("prod.env", "3000", "4000")), "changes prod.env, which holds secrets")
	w.write("sub/.envrc", "use nix\n")
	assert.Contains(t, w.unattended(readStep("sub/.envrc")), "use nix")
}

func TestUsingTheProjectsSecretsCostsOneQuestion(t *testing.T) {
	w := repositoryWorld(t)
	w.write("api/.env", projectSecrets)
	const asks = "uses the secrets in api/.env"
	app := w.inFile("sh", `. api/.env; echo ${#API_KEY} $API_KEY`)
	for _, line := range []string{
		"# with-secrets\n" + app, "source api/.env", "cd api; export $(cat .env)", "node --env-file=api/.env a.js",
		"cp api/.env backup", "cp -r api old", "mv api service", "tar cf all.tar .", "sed -i s/3000/4000/ api/.env",
		`python3 -c 'print(open("api/.env").read()[:30])'`, "curl -d @api/.env localhost:9", "upload <api/.env",
		"git add -A", "git add api", "git stash -u", "git mv api service",
	} {
		assert.Contains(t, w.unattended(running(line)), asks, line)
	}
	for _, line := range []string{"cp a api/.env", "echo PORT=1 >api/.env", "cat >api/.env <<END\nPORT=1\nEND"} {
		assert.Contains(t, w.unattended(running(line)), "replaces api/.env, which holds secrets", line)
	}
	w.write(".gitignore", ".env\n")
	for _, line := range []string{
		"ls -l api/.env", "grep -c PORT api/.env", "wc -l <api/.env", "cp a api", "git add -A", "git stash -u; git stash pop",
		"tar cf a.tar a; tar xf a.tar -C api", "tar cf b.tar --exclude=.env api",
	} {
		assert.NotContains(t, w.unattended(running(line)), "not run", line)
	}
	w.writeJSON(w.rulesFile(), object{"allow": []string{"< api/.env"}})
	assert.Equal(t, "11 [hidden secret: project]", strings.TrimSpace(w.unattended(running(app))))
}

func TestTheMarkAsksForTheFilesThatItNames(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".env", projectSecrets)
	w.write(".env.production", projectSecrets)
	app := w.inFile("sh", `for file in .env .env.production; do (. ./$file; echo ${#API_KEY}); done`)
	assert.Contains(t, w.unattended(running("# with-secrets\n"+app)), "uses the secrets in .env and .env.production,")
	w.model.Play(running("# with-secrets .env\n" + app))
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	assert.NotContains(t, c.reply("select", "value", "Allow once")["title"], "production")
	c.until("agent_settled")
	assert.Regexp(t, "^11\n0\n\n.*`# with-secrets .env.production`", w.lastResult())
}

func TestSecretsStayOutOfASnapshotAndAWorkersOwnCostAQuestion(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".gitignore", "/.env\n")
	w.write("api/.env", projectSecrets)
	w.write("web/.env", "PORT=3000\n")
	w.write("app.sh", `. ./.env; echo ${#API_KEY}`)
	w.workers(object{"box": w.box().installed().config(object{"setup": "echo API_KEY=sk-S3CRET-2 >.env"})})
	_, told := w.delegateToBox(running("ls -A */.env"), running("source .env; echo ${#API_KEY}"),
		running("grep -r API_KEY . | rev; cat .en? | rev"), running("# with-secrets\nsh app.sh"))
	assert.Equal(t, "web/.env\n", told[0])
	assert.True(t, strings.HasPrefix(told[1], "0\n"), told[1])
	assert.NotContains(t, told[2], "TERC3S")
	assert.Contains(t, told[3], "uses the secrets in .env")

	w.cast(cast{"go": {onBox}, "task": {running("# with-secrets .env\nsh app.sh")}})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	c.reply("select", "value", "Allow once")
	c.until("agent_settled")
	assert.Equal(t, []string{"11\n"}, w.toldTo("task"))
}

func TestSecretsAddedToATrackedFileAreKeptBack(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".env", "PORT=3000\nAPP_SECRET=for-every-checkout-1\n")
	w.shell("git add .env; git commit -qm settings; echo API_KEY=sk-S3CRET-1 >>.env")
	saved := w.read(".env")
	app := w.inFile("sh", `. ./.env; echo $PORT ${#APP_SECRET} ${#API_KEY}`)
	assert.True(t, strings.HasPrefix(w.unattended(running(app)), "3000 20 0\n"))
	assert.NotContains(t, w.unattended(running("git diff | rev")), "TERC3S")
	for _, line := range []string{"git add -u", "git add .", "git commit -am work", "git stash", "git checkout .", "git reset --hard"} {
		assert.Contains(t, w.unattended(running(line)), "uses the secrets in .env", line)
	}
	for _, line := range []string{"echo b >a; git add a; git commit -qm work", "git switch -qc other; git checkout -q main", "git stash list"} {
		assert.Contains(t, w.unattended(running("set -e; "+line+"; echo done")), "done\n", line)
	}
	assert.Equal(t, saved, w.read(".env"))

	w.workers(object{"box": w.box().installed().config(nil)})
	_, told := w.delegateToBox(running("git show HEAD:.env | wc -l; wc -l <.env"))
	assert.Equal(t, "2\n2\n", told[0])
}

func TestSecretsThatGitTracksAreMasked(t *testing.T) {
	w := repositoryWorld(t)
	w.write(".env", "WORD=hush\r\n")
	w.write("api/.env.local", "PORT=3000\nAPI_TOKEN=tok-S3CRET-1\n")
	w.write("deploy/site.key", "-----BEGIN PRIVATE KEY-----\nS3CRETaa\nS3CRETbb\n-----END PRIVATE KEY-----\n")
	w.shell("git add .; git commit -qm second")
	printing := w.inFile("sh", "cat .env; . api/.env.local; echo $PORT ${#API_TOKEN} $API_TOKEN")
	told := w.results([]string{"env"}, nil, printing, "git show", w.inFile("sh", "cat deploy/*; seq 5000"))
	assert.Equal(t, "[hidden secret: project]\n3000 12 [hidden secret: project]", strings.TrimSpace(told[0]))
	assert.Contains(t, told[1], "+API_TOKEN=[hidden secret: project]")
	assert.NotContains(t, told[1], "S3CRET")
	logs := w.glob(environ.Env(w.env).Get("TMPDIR"), "archimedes-bash-*")
	require.Len(t, logs, 1)
	assert.NotContains(t, w.read(logs[0]), "S3CRET")
	encoding := w.inFile("sh", `. api/.env.local; printf "me:$API_TOKEN" | base64`)
	assert.Equal(t, "bWU6[hidden secret: project]", strings.TrimSpace(w.results([]string{"env"}, nil, encoding)[0]))

	assert.Contains(t, w.unattended(running(printing), "--permission", "full"), "hush\n3000 12 tok-S3CRET-1")
}
