//go:build unix

package safefile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/safefile"
	"archimedes/internal/store/safefile/fulldisk"
)

func oldFile(t *testing.T, name string) (dir, path string) {
	dir = safefile.RealPath(t.TempDir())
	path = filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte("old content"), 0o644))
	return dir, path
}

func write(path, text string) error { return safefile.Write(path, []byte(text), safefile.Options{}) }

func contentOf(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func modeOf(t *testing.T, path string) os.FileMode {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func assertFiles(t *testing.T, count int, dir string) {
	children, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, children, count)
}

func TestWriteKeepsSymlinkAndMode(t *testing.T) {
	dir, script := oldFile(t, "script")
	link := filepath.Join(dir, "link")
	require.NoError(t, os.Chmod(script, 0o775))
	require.NoError(t, os.Symlink("script", link))
	require.NoError(t, write(link, "new"))
	assert.Equal(t, "new", contentOf(t, script))
	assert.Equal(t, os.FileMode(0o775), modeOf(t, script))
	assert.Equal(t, os.ModeSymlink, modeOf(t, link).Type())
	assertFiles(t, 2, dir)
}

func TestWriteReachesEveryHardLink(t *testing.T) {
	dir, path := oldFile(t, strings.Repeat("n", 255))
	require.NoError(t, os.Link(path, filepath.Join(dir, "twin")))
	require.NoError(t, write(path, "new"))
	assert.Equal(t, "new", contentOf(t, filepath.Join(dir, "twin")))
	assertFiles(t, 2, dir)
}

func TestWriteThroughADanglingLinkCreatesItsTarget(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink("dotfiles/auth.json", filepath.Join(dir, "link")))
	require.NoError(t, safefile.Write(filepath.Join(dir, "link"), []byte("new"), safefile.Options{Mode: 0o600}))
	assert.Equal(t, os.FileMode(0o600), modeOf(t, filepath.Join(dir, "dotfiles", "auth.json")))
}

func TestWriteRefusesLoopsAndWhatIsNoFile(t *testing.T) {
	dir := t.TempDir()
	for name, target := range map[string]string{
		"self": "self", "ping": "pong", "pong": "ping", "deeper": "deeper/deeper",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	for _, name := range []string{"self", "ping", "ping/file", "deeper", "pipe", "."} {
		assert.Error(t, write(filepath.Join(dir, name), "new"), name)
	}
	assertFiles(t, 5, dir)
}

func TestAFailedWriteLeavesTheOldContent(t *testing.T) {
	if !fulldisk.Isolate(t) {
		return
	}
	for _, room := range []uint64{4, 100} { // too little for a backup, and enough
		for _, names := range []int{1, 2} {
			dir, path := oldFile(t, "file")
			if names == 2 {
				require.NoError(t, os.Link(path, filepath.Join(dir, "twin")))
			}
			fulldisk.During(t, room, func() { assert.ErrorIs(t, write(path, strings.Repeat("x", 200)), syscall.EFBIG) })
			assert.Equal(t, "old content", contentOf(t, path))
			assertFiles(t, names, dir)
		}
	}
}

func TestAReaderNeverSeesHalfAFile(t *testing.T) {
	_, path := oldFile(t, "file")
	versions := []string{"old content", strings.Repeat("a", 100_000), strings.Repeat("b", 50_000)}
	var writers sync.WaitGroup
	defer writers.Wait()
	for _, version := range versions {
		writers.Go(func() {
			for range 10 {
				assert.NoError(t, write(path, version))
			}
		})
	}
	for range 500 {
		content := contentOf(t, path)
		require.True(t, slices.Contains(versions, content), "read %d bytes that are no version", len(content))
	}
}
