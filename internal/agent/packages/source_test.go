package packages

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSourcesLeadToWherePiInstallsThem(t *testing.T) {
	for source, want := range map[string]string{
		"npm:kit":                                  "npm/node_modules/kit",
		"npm:@me/kit@npm:other@1":                  "npm/node_modules/@me/kit",
		"git:github.com/me/kit@feature/x":          "git/github.com/me/kit",
		"git:git@github.com:me/kit.git@v1":         "git/github.com/me/kit",
		"https://github.com/me/kit/":               "git/github.com/me/kit",
		"https://github.com/me/kit.git#main":       "git/github.com/me/kit",
		"ssh://git@git.example.com:2222/a/b/c.git": "git/git.example.com/a/b/c",
		"git:me/kit@a/b":                           "git/github.com/me/kit",
		"git:github:me/kit":                        "git/github.com/me/kit",
		"https://www.github.com/me/kit":            "git/github.com/me/kit",
		"https://www.example.com/me/kit":           "git/www.example.com/me/kit",
		"../kit@2":                                 "",
	} {
		parsed, err := Parse(source)
		require.NoError(t, err)
		if want == "" {
			assert.Equal(t, Local, parsed.Kind, source)
		} else {
			assert.Equal(t, filepath.FromSlash(want), Locate(nil, parsed, User, "").Dir, source)
		}
	}
}

func TestAGitSourceSaysWhatToCloneAndCheckOut(t *testing.T) {
	for text, want := range map[string][2]string{
		"git:example.com/me/kit@feature/x":      {"https://example.com/me/kit", "feature/x"},
		"git:git@example.com:me/kit.git@v1":     {"git@example.com:me/kit.git", "v1"},
		"git://example.com/me/kit":              {"git://example.com/me/kit", ""},
		"git:ssh://git@example.com:22/a/b#main": {"ssh://git@example.com:22/a/b", "main"},
		"git:gitlab:me/kit":                     {"https://gitlab.com/me/kit", ""},
		"https://github.com/me/kit/tree/dev":    {"https://github.com/me/kit", "dev"},
	} {
		source, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{source.URL, source.Version}, text)
	}
}

func FuzzASourceStaysInItsDirectory(f *testing.F) {
	for _, text := range []string{
		"npm:kit", "npm:../..", "npm:@a/../../b", "npm:", "npm:-g", "git:example.com/a/../../..", "git:", "git:a@b:/c",
		"https://../a/b", "git:example.com/a/b@--upload-pack=x", "git:-o@example.com:a/b", "https://example.com/a/.git",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source, err := Parse(text)
		if err != nil || source.Kind == Local {
			return
		}
		for _, scope := range []Scope{User, Temporary} {
			p := Locate(nil, source, scope, "base")
			require.True(t, strings.HasPrefix(p.Dir, p.root+string(filepath.Separator)), p.Dir)
			require.True(t, strings.HasPrefix(p.root, "base"+string(filepath.Separator)), p.root)
		}
		require.False(t, strings.HasPrefix(source.spec(), "-") || strings.HasPrefix(source.URL, "-"))
		require.False(t, source.Kind == Git && strings.HasPrefix(source.Version, "-"))
	})
}

func TestRangesAreReadAsNPMReadsThem(t *testing.T) {
	versions := []string{"0.0.3", "0.0.4", "0.2.3", "0.2.9", "0.3.0", "1.2.0", "1.2.5", "1.10.0", "2.0.0"}
	for wanted, allowed := range map[string]string{
		"1.2.5": "1.2.5", "=v1.2.5": "1.2.5", "1.2": "1.2.0 1.2.5", "1.x": "1.2.0 1.2.5 1.10.0", "~1.2.1": "1.2.5",
		"~1": "1.2.0 1.2.5 1.10.0", "^1.2.1": "1.2.5 1.10.0", "^0.2.3": "0.2.3 0.2.9", "^0.0.3": "0.0.3",
		"^0.0": "0.0.3 0.0.4", ">1.2": "1.10.0 2.0.0", ">= 0.3 <1.2.5": "0.3.0 1.2.0", "0.3 - 1.2": "0.3.0 1.2.0 1.2.5",
		"0.0.3 || ^2": "0.0.3 2.0.0", "2.0.0-beta.1": "", "next": strings.Join(versions, " "),
	} {
		got := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !satisfies(v, wanted) })
		assert.Equal(t, allowed, strings.Join(got, " "), wanted)
	}
	assert.True(t, slices.IsSortedFunc([]string{"", "1.0.0-a.2", "1.0.0-a.10", "1.0.0-b", "1.0.0", "1.0.1"}, compareVersions))
	assert.Positive(t, compareVersions("1.0.0", "1.0.0-rc.1"))
}
