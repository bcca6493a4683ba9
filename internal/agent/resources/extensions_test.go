package resources

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// extensionNames puts a minus before those that are off.
func extensionNames(set *Set) string {
	var names []string
	for _, e := range set.Extensions {
		names = append(names, map[bool]string{false: "-"}[e.Enabled]+e.Name)
	}
	return strings.Join(names, " ")
}

func TestExtensionsComeInPisOrder(t *testing.T) {
	h := newHome(t, files{
		"agent/settings.json": `{"extensions": ["~/listed.mjs", "!off.ts", "-builtin:mcp"],
			"packages": ["npm:@me/one", {"source": "git:example.com/me/kit", "extensions": ["!b.ts"]}, "~/bare", "~/ours"]}`,
		"listed.mjs": "", "agent/extensions/off.ts": "", "agent/extensions/same.ts": "", "agent/extensions/.hidden.ts": "",
		"agent/extensions/built/package.json":  `{"pi": {"extensions": ["dist/index.js", "gone.ts"]}}`,
		"agent/extensions/built/dist/index.js": "", "agent/extensions/deep/er/index.ts": "",
		"agent/npm/node_modules/@me/one/package.json": `{"pi": {"extensions": ["./src"]}}`,
		"agent/npm/node_modules/@me/one/src/index.ts": "", "agent/npm/node_modules/@me/one/src/helper.ts": "",
		"agent/git/example.com/me/kit/extensions/a.ts": "", "agent/git/example.com/me/kit/extensions/b.ts": "",
		"bare/index.ts": "", "bare/helper.ts": "",
		"ours/package.json": `{"name": "archimedes-pi"}`, "ours/extensions/todo.ts": "",
		"repo/app/.pi/settings.json": `{"extensions": ["../tool.ts"]}`, "repo/app/tool.ts": "",
		"repo/app/.pi/extensions/same/index.ts": "", "given/extensions/x.ts": "", "given/skills/s/SKILL.md": "",
	})
	h.Extensions = []string{h.path("given"), h.path("ours/extensions/todo.ts")}
	set := h.mustLoad()
	assert.Equal(t, "given tool same listed built -off same-2 @me/one kit/a -kit/b bare", extensionNames(set))
	assert.Equal(t, Extension{
		Path: h.path("agent/npm/node_modules/@me/one/src/index.ts"), Name: "@me/one", Enabled: true,
		Source: "npm:@me/one", Scope: "user", Origin: "package", BaseDir: h.path("agent/npm/node_modules/@me/one"),
	}, set.Extensions[7])

	h.untrusted = true
	assert.Equal(t, "given listed built -off same @me/one kit/a -kit/b bare", extensionNames(h.mustLoad()))

	h.NoExtensions, h.NoSkills = true, true
	h.Extensions = append(h.Extensions, h.path("agent/extensions/off.ts"), h.path("gone.ts"))
	set, err := h.load()
	assert.ErrorContains(t, err, "gone.ts does not exist")
	assert.Equal(t, "given off", extensionNames(set))
	assert.Equal(t, "s", commands(set))
}

func TestOurPackageIsKnownByItsRealManifest(t *testing.T) {
	entry, err := filepath.Abs("../../../pi/extensions/todo.ts")
	require.NoError(t, err)
	assert.True(t, isOurs(entry))
}

func TestASwitchChangesOneExtensionAndNothingElse(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"a", "{\n  // mine\n  \"extensions\": [\"+extensions/a.ts\"]\n}", "{\n  // mine\n  \"extensions\": [\"-extensions/a.ts\"]\n}"},
		{"a", `{"extensions": ["-./extensions/a.ts"]}`, `{"extensions": ["+extensions/a.ts"]}`},
		{"c", `{"extensions": ["kit/extensions/c.ts"]}`, `{"extensions": ["kit/extensions/c.ts", "-kit/extensions/c.ts"]}`},
		{"kit/c", `{"packages": ["kit"]}`, `{"packages": [{"source": "kit", "extensions": ["-extensions/c.ts"]}]}`},
		{
			"kit/c", `{"packages": [{"source": "kit", /* none */ "extensions": []}]}`,
			`{"packages": [{"source": "kit", /* none */ "extensions": ["!*", "+extensions/c.ts"]}]}`,
		},
		{"bare", `{"packages": [{"source": "bare", "extensions": ["-index.ts"]}]}`, `{"packages": ["bare"]}`},
	} {
		h := newHome(t, files{
			"agent/settings.json": c.before, "agent/extensions/a.ts": "", "agent/extensions/b.ts": "",
			"agent/kit/extensions/c.ts": "", "agent/kit/extensions/d.ts": "", "agent/bare/index.ts": "",
		})
		want := h.mustLoad().Extensions
		e := &want[slices.IndexFunc(want, func(e Extension) bool { return e.Name == c.name })]
		e.Enabled = !e.Enabled
		require.NoError(t, SwitchExtension(t.Context(), h.env(), h.path("agent"), h.path(h.work), e.SourceInfo(), e.Enabled))
		assert.Equal(t, want, h.mustLoad().Extensions, c.before)
		saved, err := os.ReadFile(h.path("agent/settings.json"))
		require.NoError(t, err)
		squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
		assert.Equal(t, squeeze(c.after), squeeze(string(saved)))
	}
}
