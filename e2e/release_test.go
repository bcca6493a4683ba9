//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

func TestWhatIsReleasedRunsOutsideTheCheckout(t *testing.T) {
	slow(t)
	w, out := bareWorld(t), t.TempDir()
	mustRun(t, "..", "scripts/release.sh", out, "linux/"+runtime.GOARCH)
	mustRun(t, out, "sha256sum", "--check", "SHA256SUMS")
	mustRun(t, out, "tar", "-xzf", theOne(t, out+"/*.tar.gz"))
	mustRun(t, out, "dpkg-deb", "--extract", theOne(t, out+"/*.deb"), "deb")
	theOne(t, out+"/archimedes-*/NOTICE")
	theOne(t, out+"/deb/usr/share/doc/archimedes/NOTICE")
	theOne(t, out+"/*.vsix")
	theOne(t, out+"/archimedes-pi-*.tgz")
	w.takesTheTour(program(theOne(t, out+"/archimedes-*/archimedes")))

	studio := w.command(program(out+"/deb/usr/bin/archimedes"), "studio", "--no-open")
	link, err := studio.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, studio.Start())
	said := make([]byte, len("Studio is at"))
	_, _ = link.Read(said)
	assert.Equal(t, "Studio is at", string(said), "it has its pages")
	require.NoError(t, studio.Process.Kill())
	_ = studio.Wait()
}

func TestACloneBuildsWithGoAlone(t *testing.T) {
	slow(t)
	w, clone := bareWorld(t), t.TempDir()
	mustRun(t, clone, "git", "clone", "--quiet", "file://"+installed(t, ".."), ".")
	mustRun(t, clone, "make", "binary")
	w.takesTheTour(program(clone + "/bin/archimedes"))
}
