//go:build unix

package agentstore

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/agent/resources"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	scout     = "---\nname: scout\ndescription: Looks\n---\nLook.\n"
	userScout = "agent/agents/scout.md"
	local     = "agent/agents.local.json"
)

type home struct {
	Store
	t   require.TestingT
	dir string
}

func newHome(t require.TestingT, dir string, files map[string]string) home {
	agentDir := filepath.Join(dir, "agent")
	places := resources.AgentPlaces(environ.Env{"HOME=" + dir}, agentDir, filepath.Join(dir, "project"))
	h := home{Store{places, agentDir, true}, t, dir}
	for name, content := range files {
		h.write(name, content)
	}
	return h
}

func (h home) path(name string) string { return filepath.Join(h.dir, name) }

func (h home) write(name, content string) {
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	require.NoError(h.t, os.WriteFile(h.path(name), []byte(content), 0o644))
}

func (h home) read(name string) string {
	content, err := os.ReadFile(h.path(name))
	require.NoError(h.t, err)
	return string(content)
}

// open starts a change of the definition that counts, as a client gets it.
func (h home) open(name string) (change Change) {
	agents := h.Roster().namesakes(name, nil)
	require.NotEmpty(h.t, agents, h.Roster())
	require.NoError(h.t, jsonx.Unmarshal(jsonx.MustMarshal(Change{Agent: agents[0], Was: &agents[0]}), &change))
	return change
}

func (h home) edit(name string, edit func(*resources.Agent)) error {
	change := h.open(name)
	edit(&change.Agent)
	return h.Save(context.Background(), change)
}

func TestWhatIsSavedLoadsAndTheRestStays(t *testing.T) {
	words := rapid.Custom(func(t *rapid.T) string {
		pieces := []string{"word", " ", ": ", " # ", "\n", "\n---\n", "'", `"`, `\`, "[", "{", "*", "- ", "true", "null", "7", "漢", "\t", "\u2028", "\x1b", "|"}
		return strings.TrimSpace(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), ""))
	})
	others := []string{"# a comment\n", "color: red   # warm\n", "mcp: true\n", "hooks:\n  name: inner\n  model: inner\n", "hint: Use when: ever\n", "notes: |\n  tools: none\n"}
	own := []string{"Name: scout\n", "description: >\n  Looks\n  around\n", "tools:\n  - read\n  - ls\n", "model: big\n", "thinking: low\n", "maxDelegationDepth: 1\n"}
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		dir := tempDir()
		fields := rapid.Permutation(append(own[:len(own):len(own)], others...)).Draw(t, "fields")
		mark, newline := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		h := newHome(t, dir, map[string]string{
			userScout: mark + strings.ReplaceAll("---\n"+strings.Join(fields, "")+"---\nLook.\n", "\n", newline),
			local:     `{"other": {"model": "x"}, "scout": {/* why */ "extra": 1}}`,
		})
		require.NoError(t, os.Chmod(h.path(userScout), 0o640))
		for name, rounds := "scout", 2; rounds > 0; rounds-- {
			change := h.open(name)
			name = rapid.SampledFrom([]string{"scout", "Scout", "true", "1.0"}).Draw(t, "name")
			change.Agent = resources.Agent{
				Name: name, Description: words.Filter(func(s string) bool { return s != "" }).Draw(t, "description"), Body: words.Draw(t, "body"),
				Scope:    rapid.SampledFrom([]string{User, Project, Global}).Draw(t, "scope"),
				Tools:    rapid.SampledFrom([][]string{nil, {}, {"read", "ls"}, {"*"}, {"mcp__*", "bash"}}).Draw(t, "tools"),
				Model:    rapid.SampledFrom([]string{"", "big", "a/b:high"}).Draw(t, "model"),
				Thinking: rapid.SampledFrom(append(llm.Levels(), "")).Draw(t, "thinking"),
				Hidden:   rapid.Bool().Draw(t, "hidden"), Replaces: rapid.Bool().Draw(t, "replaces"), MaxDepth: change.Was.MaxDepth,
			}
			require.NoError(t, h.Save(context.Background(), change))

			loaded := h.open(name).Agent
			change.Agent.Path = loaded.Path
			require.Equal(t, change.Agent, loaded)
			require.Len(t, h.Roster().Entries, 3)
			info, err := os.Stat(loaded.Path)
			require.NoError(t, err)
			require.Equal(t, os.FileMode(0o640), info.Mode())
			rest, marked := strings.CutPrefix(h.read(strings.TrimPrefix(loaded.Path, dir)), mark+"---")
			require.True(t, marked)
			require.Equal(t, strings.Count(rest, "\n"), strings.Count(rest, newline))
			for _, field := range fields {
				if strings.Contains(strings.Join(others, ""), field) {
					_, rest, marked = strings.Cut(rest, strings.ReplaceAll(field, "\n", newline))
					require.True(t, marked, field)
				}
			}
			require.Contains(t, h.read(local), `{"other": {"model": "x"}, "`+name+`": {/* why */ "extra": 1`)
		}
	})
}

func TestAModelChangesWhereItComesFromAndOnlyIfAsked(t *testing.T) {
	const typed = "---\nname: scout\ndescription: Looks\nmodel: big # costly\nthinking: LOW\nworker: box\n---\nLook.\n"
	const claudes = ".claude/agents/scout.md"
	for _, path := range []string{userScout, claudes} {
		h := newHome(t, t.TempDir(), map[string]string{path: typed})
		require.NoError(t, h.edit("scout", func(a *resources.Agent) { a.Description = "Peeks" }))
		described := strings.Replace(typed, "Looks", "Peeks", 1)
		assert.Equal(t, described, h.read(path))
		assert.NoFileExists(t, h.path(local))

		for _, model := range []string{"small", ""} {
			require.NoError(t, h.edit("scout", func(a *resources.Agent) { a.Model = model }))
			assert.Equal(t, model, h.open("scout").Agent.Model)
			if path == claudes {
				assert.Equal(t, described, h.read(path), "Claude Code knows none of our models")
			} else {
				assert.NoFileExists(t, h.path(local))
			}
		}
	}
}

func TestASymlinkStaysOne(t *testing.T) {
	h := newHome(t, t.TempDir(), map[string]string{"dotfiles/s.md": scout, "agent/agents/spy.md": "# Not an agent"})
	require.NoError(t, os.Symlink("../../dotfiles/s.md", h.path(userScout)))
	require.NoError(t, h.edit("scout", func(a *resources.Agent) { a.Name = "spy" }))
	assert.Equal(t, h.path("agent/agents/spy-2.md"), h.open("spy").Was.Path)
	require.NoError(t, h.edit("spy", func(a *resources.Agent) { a.Scope = Project }))
	require.NoError(t, h.edit("spy", func(a *resources.Agent) { a.Body = "Peek." }))
	require.NoError(t, h.Delete(t.Context(), h.open("spy")))
	assert.Len(t, h.Roster().Entries, 2)
	assert.Equal(t, "---\nname: spy\ndescription: Looks\n---\nPeek.\n", h.read("dotfiles/s.md"))
	assert.Equal(t, "# Not an agent", h.read("agent/agents/spy.md"))
}

func TestWhatChangedOnDiskIsNotOverwrittenUnasked(t *testing.T) {
	h := newHome(t, t.TempDir(), map[string]string{userScout: scout})
	change := h.open("scout")
	change.Agent.Body = "Mine."
	h.write(userScout, scout+"Theirs.\n")
	require.ErrorIs(t, h.Save(t.Context(), change), ErrChanged)
	require.ErrorIs(t, h.Delete(t.Context(), change), ErrChanged)
	assert.Contains(t, h.read(userScout), "Theirs.")

	change.Overwrite = true
	h.write(userScout, "---\nname: scout\n")
	require.ErrorContains(t, h.Save(t.Context(), change), "does not load")
	assert.Equal(t, "---\nname: scout\n", h.read(userScout))
	require.NoError(t, os.Remove(h.path(userScout)))
	require.NoError(t, h.Save(t.Context(), change))
	assert.Equal(t, "Mine.", h.open("scout").Agent.Body)
}

func TestAFailedSaveChangesNothing(t *testing.T) {
	const entry = `{"scout": {"model": "big"}}`
	for content, want := range map[string]string{`{"scout": `: "agents.local.json", `{"x": {"thinking": "lots"}}`: "agents.local.json", entry: "not a directory"} {
		h := newHome(t, t.TempDir(), map[string]string{userScout: scout, local: content, "project/.pi": "a file"})
		require.ErrorContains(t, h.edit("scout", func(a *resources.Agent) { a.Name, a.Scope = "spy", Project }), want)
		assert.Equal(t, scout+content, h.read(userScout)+h.read(local))
	}
}

func TestOnlyListedFilesAreTouched(t *testing.T) {
	h := newHome(t, t.TempDir(), map[string]string{"notes.md": scout, "agent/agents/bad.md": "---\nname: x\n---\n"})
	outside := Change{Was: &resources.Agent{Name: "scout", Path: h.path("notes.md")}}
	require.Error(t, h.Delete(t.Context(), outside))
	require.ErrorContains(t, h.Delete(t.Context(), h.open("explore")), "has a file")
	require.NoError(t, h.Delete(t.Context(), Change{Was: &h.Roster().Entries[2].Agent}))
	assert.NoFileExists(t, h.path("agent/agents/bad.md"))
	assert.FileExists(t, h.path("notes.md"))
}

func TestNamesakesShareTheirEntry(t *testing.T) {
	h := newHome(t, t.TempDir(), map[string]string{userScout: scout, local: `{"Scout": {"model": "big"}}`})
	require.NoError(t, h.Save(t.Context(), Change{Agent: resources.Agent{Name: "scout", Description: "d", Scope: Project}}))
	assert.Equal(t, "big", h.open("scout").Agent.Model)
	require.NoError(t, h.edit("scout", func(a *resources.Agent) { a.Name = "spy" }))
	require.NoError(t, h.Delete(t.Context(), h.open("spy")))
	assert.JSONEq(t, `{"Scout": {"model": "big"}}`, h.read(local))
	require.NoError(t, h.edit("scout", func(a *resources.Agent) { a.Model = "" }))
	assert.JSONEq(t, `{}`, h.read(local))
}

func TestBytesThatAreNotUTF8SurviveOtherChanges(t *testing.T) {
	h := newHome(t, t.TempDir(), map[string]string{userScout: scout + "Caf\xe9\n"})
	require.NoError(t, h.edit("scout", func(a *resources.Agent) { a.Description = "Peeks" }))
	assert.Equal(t, strings.Replace(scout, "Looks", "Peeks", 1)+"Caf\xe9\n", h.read(userScout))
}

func TestNamesAreChecked(t *testing.T) {
	h := newHome(t, t.TempDir(), map[string]string{userScout: scout})
	for _, c := range [][3]string{
		{"../x", User, "a name is"},
		{"-x", User, "a name is"},
		{"é", User, "a name is"},
		{"", User, "a name is"},
		{strings.Repeat("x", 65), User, "a name is"},
		{"x", Builtin, "the scope must be"},
		{"SCOUT", User, "already, in scout.md"},
		{"scout", Project, "this one wins"},
		{"scout", Global, "that one wins"},
		{"explore", Global, "overrides the built-in"},
	} {
		said, err := h.Roster().Check(Change{Agent: resources.Agent{Name: c[0], Scope: c[1], Description: "d"}})
		assert.Equal(t, said == "", err != nil, c)
		if err != nil {
			said = err.Error()
		}
		assert.Contains(t, said, c[2])
	}
	h.Trusted = false
	require.ErrorContains(t, h.edit("scout", func(a *resources.Agent) { a.Scope = Project }), "not trusted")
}
