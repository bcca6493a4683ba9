package packages

import (
	"path/filepath"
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
