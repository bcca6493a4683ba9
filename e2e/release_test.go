//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustRun(t *testing.T, dir string, line ...string) {
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+installed(t, "../.tools/node/bin")+":"+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func theOne(t *testing.T, pattern string) string {
	found, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.Len(t, found, 1, pattern)
	return found[0]
}

func (w *world) takesTheTour(agent program) {
	s := w.emulate(w.command(agent, "demo"), 100, 44)
	s.await("│ A test is failing.")
	s.press("enter")
	s.awaitReply("All three tests pass now.")
	s.quit()
}

// subtest is for a further world of a test that has one, and so is parallel already.
type subtest struct{ testing.TB }

func (w *world) editsAFile(agent program) {
	w.write("a.txt", "first")
	w.model.Play(replacing("a.txt", "first", "second"))
	got := w.pipe(agent, "", "-p", "Edit it")
	assert.Equal(w.t, "done\n", got.stdout, got.stderr)
	assert.Equal(w.t, "second", w.read("a.txt"))
}

func assertNotices(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, part := range []string{"pi-ai", "The Go Authors", "github.com/spf13/cobra v", "Apache License", "\nmermaid ", "\nkatex "} {
		assert.True(t, strings.Contains(string(text), part), "%s lacks %q", path, part)
	}
}

func TestWhatIsReleasedRunsOutsideTheCheckout(t *testing.T) {
	slow(t)
	w, out := bareWorld(t), t.TempDir()
	mustRun(t, "..", "scripts/release.sh", out, "linux/"+runtime.GOARCH)
	mustRun(t, out, "sha256sum", "--check", "SHA256SUMS")
	mustRun(t, out, "tar", "-xzf", theOne(t, out+"/*.tar.gz"))
	mustRun(t, out, "mkdir", "-p", "deb/var/lib/dpkg", "pi")
	mustRun(t, out, "dpkg", "--root=deb", "--log=deb/log", "--install", theOne(t, out+"/*.deb"))
	mustRun(t, out, "tar", "-xzf", theOne(t, out+"/archimedes-pi-*.tgz"), "-C", "pi")
	editor := installed(t, "../.tools/vscode/share/code-server/out/node/entry.js")
	mustRun(t, out, "env", "HOME="+out, "EXTENSIONS_GALLERY={}", installed(t, "../.tools/vscode/bin/node"), editor, "--extensions-dir", "code",
		"--install-extension", theOne(t, out+"/*.vsix"))
	for _, pattern := range []string{"archimedes-*", "deb/usr/share/doc/archimedes", "pi/package", "code/*"} {
		assertNotices(t, theOne(t, filepath.Join(out, pattern, "NOTICE")))
	}
	for _, pattern := range []string{"deb/usr/bin", "code/*/bin"} {
		newWorld(subtest{t}).editsAFile(program(theOne(t, filepath.Join(out, pattern, "archimedes"))))
	}
	inPi := piWorld(subtest{t}, object{"packages": []string{out + "/pi/package"}})
	inPi.editsAFile(pi)
	assert.Contains(t, inPi.lastRequest().Tools, "subagent")
	w.takesTheTour(program(theOne(t, out+"/archimedes-*/archimedes")))
	w.servesStudio(program(out + "/deb/usr/bin/archimedes"))
}

func (w *world) servesStudio(agent program) {
	t := w.t
	studio := w.command(agent, "studio", "--no-open")
	link, err := studio.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, studio.Start())
	said := make([]byte, len("Studio is at"))
	_, _ = link.Read(said)
	assert.Equal(t, "Studio is at", string(said), "it has its pages")
	require.NoError(t, studio.Process.Kill())
	_ = studio.Wait()
}

// No engine runs here, so the Dockerfile's step that builds is run in a fresh clone.
func TestACloneBuildsTheWholeProgramAsTheDockerfileDoes(t *testing.T) {
	slow(t)
	w, clone := bareWorld(t), t.TempDir()
	mustRun(t, clone, "git", "clone", "--quiet", "file://"+installed(t, ".."), ".")
	step := regexp.MustCompile(`(?m)^RUN (make .*)`).FindStringSubmatch(w.read(clone + "/Dockerfile"))
	mustRun(t, clone, "sh", "-c", step[1])
	assertNotices(t, clone+"/bin/NOTICE")
	w.takesTheTour(program(clone + "/bin/archimedes"))
	w.servesStudio(program(clone + "/bin/archimedes"))
}
