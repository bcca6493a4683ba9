package imagepaste

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func droppedPaths(text string, windows bool) (paths []string) {
	for _, file := range droppedFiles(environ.Env{"HOME=/home/me", "USERPROFILE=/home/me"}, text, windows) {
		paths = append(paths, filepath.ToSlash(file.path))
	}
	return paths
}

func TestDropsAreReadAsEachTerminalWritesThem(t *testing.T) {
	for text, want := range map[string][]string{
		"/a/shot.png":                        {"/a/shot.png"},
		`/a/my\ shot\ \(1\).png /b.png `:     {"/a/my shot (1).png", "/b.png"},
		`'/a/it'\''s.png' "/b c.png"`:        {"/a/it's.png", "/b c.png"},
		"/a/9.41\u202fAM.png":                {"/a/9.41\u202fAM.png"},
		"file:///a/my%20shot.png\r\n~/b.png": {"/a/my shot.png", "/home/me/b.png"},
		"file://localhost/a.png":             {"/a.png"},
		"file://server/a.png":                nil,
		"look at /a.png":                     nil,
		"/a.png\nand prose":                  nil,
		"/a$(id).png":                        nil,
		"shot.png":                           nil,
	} {
		assert.Equal(t, want, droppedPaths(text, false), text)
	}
}

func TestDropsOnWindowsKeepTheirBackslashes(t *testing.T) {
	assert.Equal(t, []string{filepath.ToSlash(`C:\my shots\a.png`), filepath.ToSlash(`D:\b.png`), "C:/c d.png"},
		droppedPaths(`"C:\my shots\a.png" D:\b.png file:///C:/c%20d.png`, true))
	assert.Empty(t, droppedPaths(`\\server\share\a.png`, true))
}

func TestABarePathWithSpacesIsOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "it's my shot.png")
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	assert.Equal(t, []dropped{{path, path}}, droppedFiles(nil, path+"\n", runtime.GOOS == "windows"))
}

func FuzzWhatIsReplacedWasPasted(f *testing.F) {
	f.Add(`'/a'\''b' file:///c%20d ~/e\ f`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, windows := range []bool{false, true} {
			for _, file := range droppedFiles(nil, text, windows) {
				require.True(t, file.written != "" && strings.Contains(text, file.written))
			}
		}
	})
}
