//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/config"
)

// publisher has an npm registry on loopback, and git repositories that https://git.example.com/ leads to.
type publisher struct {
	t          testing.TB
	url, repos string

	mu       sync.Mutex
	versions map[string]object
	latest   map[string]string
	archives map[string][]byte
	requests int
	// held, if set, keeps archives back until it is closed.
	held chan struct{}
}

func newPublisher(t testing.TB) *publisher {
	p := &publisher{
		t: t, repos: t.TempDir(), versions: map[string]object{}, latest: map[string]string{}, archives: map[string][]byte{},
	}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *publisher) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	name := r.URL.Path[1:]
	p.mu.Lock()
	p.requests++
	archive, held, known := p.archives[name], p.held, p.versions[name] != nil
	about, _ := json.Marshal(object{"name": name, "dist-tags": object{"latest": p.latest[name]}, "versions": p.versions[name]})
	p.mu.Unlock()
	switch {
	case archive != nil:
		if held != nil {
			select {
			case <-held:
			case <-r.Context().Done():
			}
		}
		_, _ = out.Write(archive)
	case known:
		_, _ = out.Write(about)
	default:
		http.NotFound(out, r)
	}
}

func (p *publisher) requestCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

// publish releases a package with one template, which has its name and says its version. Its peer is in no registry.
func (p *publisher) publish(name, version string) {
	manifest := object{"name": name, "version": version, "peerDependencies": object{"the-host": "*"}}
	text, _ := json.Marshal(manifest)
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	for _, file := range [][2]string{{"package.json", string(text)}, {"prompts/" + filepath.Base(name) + ".md", "version " + version}} {
		require.NoError(p.t, packed.WriteHeader(&tar.Header{Name: "package/" + file[0], Mode: 0o644, Size: int64(len(file[1]))}))
		_, _ = packed.Write([]byte(file[1]))
	}
	require.NoError(p.t, packed.Close())
	require.NoError(p.t, zipped.Close())

	p.mu.Lock()
	defer p.mu.Unlock()
	path := name + "-" + version + ".tgz"
	manifest["dist"] = object{"tarball": p.url + "/" + path}
	if p.versions[name] == nil {
		p.versions[name] = object{}
	}
	p.versions[name][version], p.latest[name], p.archives[path] = manifest, version, archive.Bytes()
}

// push commits and tags a version of me/NAME, with a template as in publish.
func (p *publisher) push(name, tag, manifest string) {
	dir := filepath.Join(p.repos, "me", name)
	require.NoError(p.t, os.MkdirAll(filepath.Join(dir, "prompts"), 0o755))
	require.NoError(p.t, os.WriteFile(filepath.Join(dir, "prompts", name+".md"), []byte("version "+tag), 0o644))
	if manifest != "" {
		require.NoError(p.t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(manifest), 0o644))
	}
	cmd := exec.Command("sh", "-c", `git init -qb main && git add -A && git -c user.name=n -c user.email=n@example.com commit -qm "$0" && git tag "$0"`, tag)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.repos}
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, string(out))
}

// connect lets a world download, from the publisher alone.
func (p *publisher) connect(w *world) *world {
	w.write(filepath.Join(w.home, ".npmrc"), "registry="+p.url+"/\nupdate-notifier=false\nprefer-online=true\nfetch-retries=0\n")
	w.write(filepath.Join(w.home, ".gitconfig"), "[url \""+p.repos+"/\"]\ninsteadOf = https://git.example.com/\n")
	w.env = append(w.env, "PI_OFFLINE=", "PI_SKIP_VERSION_CHECK=1", "GIT_ALLOW_PROTOCOL=file")
	return w
}

// packageFiles returns all that installing has left, but for git's own files.
func (w *world) packageFiles() map[string]any {
	files := map[string]any{}
	for _, base := range []string{w.agentDir, w.path(".pi")} {
		for _, top := range []string{"settings.json", "npm", "git", "tmp"} {
			err := filepath.WalkDir(filepath.Join(base, top), func(path string, entry fs.DirEntry, err error) error {
				name := strings.TrimPrefix(path, w.home)
				switch {
				case errors.Is(err, fs.ErrNotExist):
				case err != nil:
					return err
				case entry.Name() == ".git":
					return fs.SkipDir
				case entry.IsDir():
					files[name] = "a directory"
				case top == "settings.json":
					var settings object
					require.NoError(w.t, json.Unmarshal([]byte(w.read(path)), &settings))
					files[name] = settings
				default:
					files[name] = w.read(path)
				}
				return nil
			})
			require.NoError(w.t, err)
		}
	}
	return files
}

// expansion returns what a template gives the model.
func (w *world) expansion(args ...string) string {
	w.t.Helper()
	w.succeed(append([]string{"-p"}, args...)...)
	return lastWords(w.lastRequest())
}

// takingTurns gives each command to both programs, in homes of their own, and compares what they leave. They then
// change homes, so that each goes on from what the other did.
func takingTurns(t *testing.T, p *publisher) (run func(args ...string), worlds [2]*world) {
	t.Parallel()
	for i := range worlds {
		worlds[i] = p.connect(newWorld(struct{ testing.TB }{t}))
	}
	programs := [2]program{archimedes, pi}
	return func(args ...string) {
		t.Helper()
		var got [2]outcome
		var both sync.WaitGroup
		for i, w := range worlds {
			both.Go(func() { got[i] = w.pipe(programs[i], "", args...) })
		}
		both.Wait()
		require.Equal(t, [2]int{}, [2]int{got[0].code, got[1].code}, "%v: %v", args, got)
		require.Equal(t, worlds[0].packageFiles(), worlds[1].packageFiles(), args)
		if args[0] == "list" {
			assert.Equal(t, strings.ReplaceAll(got[0].stdout, worlds[0].home, ""), strings.ReplaceAll(got[1].stdout, worlds[1].home, ""))
		}
		programs[0], programs[1] = programs[1], programs[0]
	}, worlds
}

func TestNPMPackagesAreLeftAsPiLeavesThem(t *testing.T) {
	slow(t)
	p := newPublisher(t)
	run, worlds := takingTurns(t, p)
	p.publish("@me/kit", "1.0.0")
	run("install", "npm:@me/kit")
	p.publish("@me/kit", "2.0.0")
	run("update", "--extensions")
	assert.Equal(t, "version 2.0.0", worlds[0].expansion("/kit"))
	run("uninstall", "npm:@me/kit")
	assert.NoDirExists(t, filepath.Join(worlds[0].agentDir, "npm/node_modules/@me/kit"))
}

func TestGitAndLocalPackagesAreLeftAsPiLeavesThem(t *testing.T) {
	p := newPublisher(t)
	run, worlds := takingTurns(t, p)
	p.publish("needed", "1.0.0")
	p.push("kit", "v1", "")
	for _, w := range worlds {
		w.write("mine/prompts/mine.md", "my own")
		w.settings(object{"packages": []any{object{"source": "https://git.example.com/me/kit", "themes": []string{}}}})
	}
	run("install", "git:git.example.com/me/kit")
	p.push("kit", "v2", `{"dependencies": {"needed": "1"}, "devDependencies": {}}`)
	run("update", "https://git.example.com/me/kit")
	assert.Equal(t, "version v2", worlds[0].expansion("/kit"))
	assert.DirExists(t, filepath.Join(worlds[0].agentDir, "git/git.example.com/me/kit/node_modules/needed"))
	run("install", "https://git.example.com/me/kit@v1")
	assert.Equal(t, "version v1", worlds[0].expansion("/kit"))
	run("install", "-l", "./mine")
	assert.Equal(t, "my own", worlds[1].expansion("-a", "/mine"))
	run("list", "--approve")
	run("remove", "git:git.example.com/me/kit")
}

func TestPackagesForOneRunAreKeptWherePiKeepsThem(t *testing.T) {
	p := newPublisher(t)
	run, worlds := takingTurns(t, p)
	p.publish("kit", "1.0.0")
	p.publish("kit", "2.0.0")
	p.push("cloned", "v1", "")
	run("-e", "npm:kit@1.0.0", "-e", "git:git.example.com/me/cloned@main", "-p", "/kit")
	assert.Equal(t, "version 1.0.0", lastWords(worlds[0].lastRequest()))
	p.push("cloned", "v2", "")
	assert.Equal(t, "version v2", worlds[1].expansion("--no-extensions", "-e", "git:git.example.com/me/cloned@main", "/cloned"))
	assert.Contains(t, worlds[1].run("-p", "/cloned").stderr, "no command /cloned")
}

func TestPiLoadsTheExtensionsThatWeFindAndSwitch(t *testing.T) {
	w := newWorld(t)
	for i, path := range []string{
		"project/.pi/extensions/a.js", "listed/b/index.js", ".pi/agent/extensions/off.js", ".pi/agent/extensions/on.js",
		"kit/extensions/c.js", "kit/extensions/d.js", "kit/extensions/e.js", "given.js",
	} {
		w.write(filepath.Join(w.home, path), fmt.Sprintf(`export default (pi) => pi.registerCommand("c%d", {handler() {}})`, i))
	}
	w.settings(object{
		"extensions": []string{"~/listed", "!on.js"}, "packages": []any{object{"source": "~/kit", "extensions": []string{}}},
	})
	given := filepath.Join(w.home, "given.js")
	find := func() []resources.Extension {
		settings, _ := config.Load(w.agentDir, w.path(".pi"))
		set, problems := resources.Load(w.env, w.project, settings.Layers, resources.Options{Extensions: []string{given}})
		require.Empty(t, problems)
		return set.Extensions
	}
	for _, e := range find() {
		if slices.Contains([]string{"off", "on", "kit/d"}, e.Name) {
			require.NoError(t, resources.SwitchExtension(t.Context(), w.env, w.agentDir, w.project, e.SourceInfo(), !e.Enabled))
		}
	}
	var ours, theirs []string
	for _, e := range slices.DeleteFunc(find(), func(e resources.Extension) bool { return !e.Enabled }) {
		ours = append(ours, fmt.Sprint(e.Path, " ", e.Source, " ", e.Scope, " ", e.Origin))
	}
	for _, command := range at(w.rpc(pi, "-a", "-e", given).do("get_commands"), "commands").([]any) {
		if from := at(command, "sourceInfo").(object); filepath.IsAbs(from["path"].(string)) {
			theirs = append(theirs, fmt.Sprint(from["path"], " ", from["source"], " ", from["scope"], " ", from["origin"]))
		}
	}
	assert.Len(t, ours, 5)
	assert.Equal(t, theirs, ours)
}

func TestAScriptWaitsForMissingPackages(t *testing.T) {
	p := newPublisher(t)
	w := p.connect(newWorld(t))
	p.publish("kit", "1.0.0")
	p.push("theirs", "v1", "")
	w.settings(object{"packages": []string{"npm:kit", "git:git.example.com/me/absent"}})
	w.writeJSON(".pi/settings.json", object{"packages": []string{"git:git.example.com/me/theirs"}})

	assert.Contains(t, w.run("--offline", "-a", "-p", "hi").stderr, "npm:kit is not installed")
	assert.Contains(t, w.run("--offline", "install", "npm:kit").stderr, "PI_OFFLINE")
	assert.Zero(t, p.requestCount())

	var together sync.WaitGroup
	together.Go(func() { assert.Equal(t, 0, w.run("-p", "/kit").code) })
	got := w.run("-p", "/kit")
	together.Wait()
	assert.Equal(t, 0, got.code)
	assert.Contains(t, got.stderr, "git.example.com/me/absent is not installed: git clone")
	assert.Equal(t, "version 1.0.0", lastWords(w.lastRequest()))
	assert.NoDirExists(t, filepath.Join(w.agentDir, "git/git.example.com"))
	assert.Contains(t, w.run("update", "git:git.example.com/me/theirs").stderr, "have no package")
	assert.Contains(t, w.run("install", "-l", "npm:kit").stderr, "not trusted")
	assert.NoDirExists(t, w.path(".pi/git"))

	w.run("-a", "-p", "/theirs")
	assert.Equal(t, "version v1", lastWords(w.lastRequest()))
}

func TestTheTerminalDoesNotWaitForMissingPackages(t *testing.T) {
	p := newPublisher(t)
	p.held = make(chan struct{})
	p.publish("kit", "1.0.0")
	w := p.connect(quietWorld(t, object{"packages": []string{"npm:kit"}}))
	// What an installation leaves that is cut short does not pass for the package.
	cut := w.command(archimedes, "-p", "hi")
	require.NoError(t, cut.Start())
	w.eventually("npm's directory", func() bool { return w.exists(filepath.Join(w.agentDir, "npm/node_modules/kit")) })
	require.NoError(t, cut.Process.Signal(os.Interrupt))
	require.Error(t, cut.Wait())
	w.write(filepath.Join(w.agentDir, "npm/node_modules/kit/package.json"), `{"name": "kit", "version": "1.0.0"}`)

	s := w.terminal(100, 30)
	s.await("Installing npm:kit…")
	s.typeText("/kit")
	close(p.held)
	s.await("Installed npm:kit.")
	s.typeText(" now")
	s.press("enter")
	s.await("version 1.0.0")
}

func TestPackageCommandsLoseNothing(t *testing.T) {
	p := newPublisher(t)
	w := p.connect(newWorld(t))
	p.push("kit", "v1", "")
	settings := w.write(filepath.Join(w.agentDir, "settings.json"), "{\n  // mine\n  \"theme\": \"dark\"\n}\n")
	before := w.read(settings)
	for want, args := range map[string][]string{
		"does not exist": {"install", "kit"}, "names no repository": {"install", "git:git.example.com/me/../.."},
		"put a prompt in quotes": {"update", "the", "docs"}, "have no package": {"remove", "npm:kit"},
		"git checkout": {"install", "git:git.example.com/me/kit@v9"},
	} {
		got := w.run(args...)
		assert.Equal(t, 1, got.code)
		assert.Contains(t, got.stderr, want)
	}
	assert.Equal(t, before, w.read(settings))
	w.succeed("install", "git:git.example.com/me/kit")
	assert.Contains(t, w.read(settings), "// mine")

	// Where a clone has lost its .git, git would take the repository round it, here that of the home, for the clone.
	clone := filepath.Join(w.agentDir, "git/git.example.com/me/kit")
	require.NoError(t, os.Rename(filepath.Join(clone, ".git"), filepath.Join(w.home, ".git")))
	p.push("kit", "v2", "")
	assert.Contains(t, w.run("update").stderr, "is not a clone")
	assert.NoDirExists(t, filepath.Join(w.home, "prompts"))
}
