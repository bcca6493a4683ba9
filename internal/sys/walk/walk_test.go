package walk

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"archimedes/internal/sys/environ"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

func plant(t require.TestingT, dir string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

func filesIn(ctx context.Context, env environ.Env, root string) []string {
	pool := NewPool()
	defer pool.Close()
	var paths []string
	for entry := range Tree(ctx, pool, env, root) {
		if !entry.IsDir {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

func TestTreeIgnoresWhatGitIgnores(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	env := environ.Env{"HOME=" + home, "USERPROFILE=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	git := func(args ...string) []string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, env
		output, err := cmd.Output()
		require.NoError(t, err)
		return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 })
	}
	git("init")
	for _, parent := range []string{"", "a/", "a/a/", "a/b/", "b/", "b/a/c/"} {
		for _, name := range []string{"c.go", "d", "x.log", "{d,e}", "#n", "!n", "s p"} {
			plant(t, dir, map[string]string{parent + name: ""})
		}
	}
	element := rapid.SampledFrom([]string{"a", "b", "c", "d", "*", "**", "*.log", "?.go", "[a-c]", "[!a]", "{d,e}", "{d,*}", `\#n`, `\!n`, "#n", `s\ p`})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(element, 1, 3).Draw(t, "elements"), "/") +
			rapid.SampledFrom([]string{"\n", "\n", "/\n", "  \n", "\r\n"}).Draw(t, "end")
	})
	rapid.Check(t, func(rt *rapid.T) {
		for _, file := range []string{".gitignore", "a/.gitignore", ".git/info/exclude"} {
			plant(rt, dir, map[string]string{file: "\ufeff" + strings.Join(rapid.SliceOfN(line, 0, 4).Draw(rt, file), "")})
		}
		plant(rt, home, map[string]string{".config/git/ignore": strings.Join(rapid.SliceOfN(line, 0, 1).Draw(rt, "global"), "")})
		require.ElementsMatch(rt, git("ls-files", "-z", "--others", "--exclude-standard"), filesIn(t.Context(), env, dir))
	})
}

func TestWhichRulesReachARoot(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir, map[string]string{
		".git/HEAD": "", ".gitignore": "*.log\n/src/gen\nvendor\n",
		"src/a.go": "", "src/a.log": "", "src/gen/b.go": "",
		"src/nested/.git": "gitdir: elsewhere", "src/nested/kept.log": "",
		"vendor/lib/c.log": "",
	})
	assert.Equal(t, []string{"a.go", "nested/kept.log"}, filesIn(t.Context(), nil, filepath.Join(dir, "src")))
	assert.Equal(t, []string{"c.log"}, filesIn(t.Context(), nil, filepath.Join(dir, "vendor", "lib")))
}

func TestSymlinksAreListedAndNotFollowed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	assert.Equal(t, []string{"loop"}, filesIn(t.Context(), nil, dir))
}

func TestPanicInWorkReachesTheCaller(t *testing.T) {
	pool := NewPool()
	defer pool.Close()
	begun := make(chan struct{})
	result := Ahead(pool, func() int { close(begun); panic("broken") })
	<-begun
	assert.PanicsWithValue(t, "broken", func() { result() })
}

func FuzzRules(f *testing.F) {
	f.Add("*.log\n!/a/**/[b-c\\\n{x}/\n", "a/b.log")
	f.Fuzz(func(t *testing.T, text, path string) {
		g := &ignores{dir: "/", rules: parseRules(text + "\n!*")}
		require.False(t, g.exclude("/"+path, true), "the last rule wins")
		g.rules = parseRules(text)
		g.exclude("/"+path, false)
	})
}
