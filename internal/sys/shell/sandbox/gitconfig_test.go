package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	coreSection   = "[core]\n\tbare = false\n\thooksPath = none\n"
	remoteSection = "[remote \"origin\"]\n\turl = /elsewhere\n"
	mainSection   = "[branch \"main\"]\n\tremote = origin\n\tmerge = refs/heads/main\n\tdescription = x\n"
	gitConfig     = coreSection + mainSection + remoteSection
)

var configChanges = map[string]bool{
	gitConfig: true, coreSection + remoteSection: true,
	gitConfig + "[branch \"a/b\"]\n\tremote = origin\n\tmerge = refs/heads/a/b\n\trebase = true\n": true,
	gitConfig + "[branch \"a#1\"]\n\tremote = .\n\tmerge = \"refs/heads/a#1\"\n":                   true,
	coreSection + "\tworktree = ../../lib\n" + mainSection + remoteSection:                         true,

	gitConfig + "[branch \"a\"]\n\tremote = ./planted\n":                        false,
	gitConfig + "[branch \"a\"]\n\tpushRemote = ./planted\n":                    false,
	gitConfig + "[branch \"a\"]\n\tmergeOptions = -s x\n":                       false,
	gitConfig + "[branch \"a\"] [core] fsmonitor = x\n":                         false,
	gitConfig + "[branch \"a\"]\n [core]\n\tfsmonitor = x\n":                    false,
	gitConfig + "[core]\n\tfsmonitor = x\n":                                     false,
	strings.Replace(gitConfig, "\thooksPath", "[branch \"a\"]\n\thooksPath", 1): false,
	strings.Replace(gitConfig, "[branch \"main\"]\n", "", 1):                    false,
	strings.Replace(gitConfig, "heads/main\n", "heads/main\\\n", 1):             false,
	coreSection + "\tworktree = ../../other\n" + mainSection + remoteSection:    false,
	gitConfig + "\tworktree = ../../lib\n":                                      false,
	coreSection + mainSection:                                                   false,
}

func isLib(dir string) bool { return dir == "../../lib" }

func TestGitMayChangeOnlyUpstreamsAndWorkTrees(t *testing.T) {
	for after, allowed := range configChanges {
		assert.Equal(t, allowed, isHarmless(gitConfig, after, isLib), after)
	}
}

// Git itself says what a file means.
func FuzzAnAllowedChangeLeavesAllOtherSettings(f *testing.F) {
	settings := func(t *testing.T, text string) []string {
		path := filepath.Join(t.TempDir(), "config")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		listed, err := exec.Command("git", "config", "--list", "--file", path).Output()
		require.NoError(t, err, text)
		return slices.DeleteFunc(strings.Split(string(listed), "\n"), func(line string) bool {
			return strings.HasPrefix(line, "branch.") || line == "core.worktree=../../lib"
		})
	}
	for after := range configChanges {
		f.Add(after)
	}
	f.Fuzz(func(t *testing.T, after string) {
		if isHarmless(gitConfig, after, isLib) {
			assert.Equal(t, settings(t, gitConfig), settings(t, after))
		}
	})
}
