package resources

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/tool"
)

// home is a user's directory with a repository, in which the working directory is "repo/app".
type home struct {
	t         *testing.T
	dir       string
	work      string
	untrusted bool
	Options
}

type files map[string]string

// newHome gives a file without content a description, which is its path.
func newHome(t *testing.T, content files) *home {
	h := &home{t: t, dir: filepath.Join(t.TempDir(), "a [home]"), work: "repo/app"}
	require.NoError(t, os.MkdirAll(h.path("repo/.git"), 0o700))
	for name, text := range content {
		if text == "" {
			text = "---\ndescription: " + name + "\n---\nThe body."
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
		require.NoError(t, os.WriteFile(h.path(name), []byte(text), 0o600))
	}
	return h
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

func (h *home) env() environ.Env { return environ.Env{"HOME=" + h.dir, "USERPROFILE=" + h.dir} }

func (h *home) load() (*Set, error) {
	project := config.ProjectDir(h.path(h.work))
	if h.untrusted {
		project = ""
	}
	settings, problems := config.Load(h.path("agent"), project)
	require.Empty(h.t, problems)
	set, problems := Load(h.env(), h.path(h.work), settings.Layers, h.Options)
	return set, errors.Join(append(problems, set.MissingErrors()...)...)
}

func (h *home) mustLoad() *Set {
	set, err := h.load()
	require.NoError(h.t, err)
	return set
}

func commands(set *Set) string {
	var names []string
	for _, skill := range set.Skills {
		names = append(names, skill.Name)
	}
	for _, template := range set.Templates {
		names = append(names, "/"+template.Name)
	}
	return strings.Join(names, " ")
}

func TestTheNearestSkillKeepsASharedName(t *testing.T) {
	order := []string{
		"flag", "repo/app/.pi/listed", "repo/app/.pi/skills", "repo/app/.agents/skills", "repo/.agents/skills",
		"listed", "agent/skills", ".agents/skills", "agent/pkg/skills",
	}
	content := files{
		"agent/settings.json":        `{"skills": ["~/listed"], "packages": ["./pkg"]}`,
		"repo/app/.pi/settings.json": `{"skills": ["listed"]}`,
	}
	for _, dir := range order {
		content[dir+"/x/SKILL.md"] = ""
	}
	h := newHome(t, content)
	h.Skills = []string{h.path("flag")}
	for i, dir := range order {
		set, err := h.load()
		require.Len(t, set.Skills, 1)
		assert.Equal(t, dir+"/x/SKILL.md", set.Skills[0].Description)
		if i < len(order)-1 {
			assert.ErrorContains(t, err, `has the name "x" too`)
		}
		require.NoError(t, os.Remove(set.Skills[0].Source.Path))
	}
}

func TestAnUntrustedProjectGivesOnlyItsInstructions(t *testing.T) {
	h := newHome(t, files{
		"repo/app/.pi/skills/a/SKILL.md": "", "repo/.agents/skills/b/SKILL.md": "", "repo/app/.pi/prompts/c.md": "",
		"repo/app/.pi/SYSTEM.md": "project system", "repo/app/.pi/APPEND_SYSTEM.md": "project append", "repo/AGENTS.md": "instructions",
		"agent/SYSTEM.md": "user system", "agent/APPEND_SYSTEM.md": "user append",
	})
	assert.Equal(t, "a b /c", commands(h.mustLoad()))
	assert.Regexp(t, `(?s)^project system\n\nproject append\n\n<instructions`, h.mustLoad().SystemPrompt(nil, nil, slices.Clone))

	h.untrusted = true
	assert.Empty(t, commands(h.mustLoad()))
	assert.Regexp(t, `(?s)^user system\n\nuser append\n\n<instructions`, h.mustLoad().SystemPrompt(nil, nil, slices.Clone))

	h.Options = Options{System: "flag system", Append: []string{"flag append"}, NoInstructions: true}
	assert.Regexp(t, `(?s)^flag system\n\nflag append\n\nplugin\n\nWorking directory`, h.mustLoad().SystemPrompt(nil, []string{"", "plugin"}, slices.Clone))
}

func TestOnlyAProjectsOwnFilesNeedTrust(t *testing.T) {
	for name, want := range map[string]bool{
		"repo/app/.pi/settings.json": true, "repo/app/.pi/SYSTEM.md": true, "repo/.agents/skills/a/SKILL.md": true,
		"repo/app/.pi/notes.txt": false, "repo/.pi/settings.json": false, ".agents/skills/a/SKILL.md": false,
	} {
		h := newHome(t, files{name: ""})
		assert.Equal(t, want, NeedsTrust(h.env(), h.path(h.work)), name)
	}
	h, link := newHome(t, files{".agents/skills/a/SKILL.md": ""}), filepath.Join(t.TempDir(), "home")
	require.NoError(t, os.Symlink(h.dir, link))
	assert.False(t, NeedsTrust(environ.Env{"HOME=" + link, "USERPROFILE=" + link}, h.path("no-repository")))
}

func (h *home) instructions() (texts []string) {
	for _, file := range h.mustLoad().Instructions {
		texts = append(texts, file.Text)
	}
	return texts
}

func TestInstructionsRunFromTheUserDownToTheWorkingDirectory(t *testing.T) {
	h := newHome(t, files{
		"agent/AGENTS.md": "\ufeffthe\r\nuser\r\n", "CLAUDE.md": "home", "repo/AGENTS.md": "repo", "repo/CLAUDE.md": "second choice",
		"repo/app/AGENTS.override.md": "override", "repo/app/AGENTS.md": "overridden", "repo/app/lib/AGENTS.md": "below",
	})
	assert.Equal(t, []string{"the\nuser", "home", "repo", "override"}, h.instructions())
}

func TestAWorktreeInsideItsRepositoryReadsOnlyItsOwnCopy(t *testing.T) {
	h := newHome(t, files{
		"repo/AGENTS.md": "main", "repo/app/AGENTS.md": "worktree", "repo/.git/worktrees/app/commondir": "../..\n",
	})
	for _, main := range []string{h.path("repo"), ".."} {
		require.NoError(t, os.WriteFile(h.path("repo/app/.git"), []byte("gitdir: "+main+"/.git/worktrees/app\n"), 0o600))
		assert.Equal(t, []string{"worktree"}, h.instructions())
	}
	require.NoError(t, os.Remove(h.path("repo/app/AGENTS.md")))
	assert.Equal(t, []string{"main"}, h.instructions())
}

func TestDiscoveryTakesWhatPiTakes(t *testing.T) {
	h := newHome(t, files{
		"agent/skills/group/deep/SKILL.md": "", "agent/skills/group/deep/inner/SKILL.md": "", "agent/skills/group/nested.md": "",
		"agent/skills/loose.md": "", "agent/skills/README.md": "# Read me", "agent/skills/.hidden/SKILL.md": "",
		"agent/skills/node_modules/dep/SKILL.md": "", "agent/skills/Two Words/skill.md": "",
		".agents/skills/top.md": "", ".agents/skills/group/shared.md": "",
		"agent/prompts/a.md": "", "agent/prompts/b.txt": "", "agent/prompts/sub/c.md": "",
		"agent/extensions/one.ts": "", "agent/extensions/two/index.js": "", "agent/extensions/data/notes.txt": "",
	})
	require.NoError(t, os.Symlink(h.path("agent/skills"), h.path("agent/skills/group/loop")))
	require.NoError(t, os.Symlink(h.path("agent/skills/group/deep"), h.path(".agents/skills/again")))
	set := h.mustLoad()
	assert.Equal(t, "Two-Words deep loose shared /a", commands(set))
	assert.Equal(t, "one two", extensionNames(set))

	h.Options = Options{NoSkills: true, NoTemplates: true, Templates: []string{h.path("agent/prompts")}, Skills: []string{h.path("agent/skills")}}
	assert.Equal(t, "Two-Words deep loose /a /c", commands(h.mustLoad()))
}

func TestSettingsNarrowWhatIsFound(t *testing.T) {
	for _, c := range []struct{ user, project, want string }{
		{`["!a*"]`, `[]`, "b"},
		{`["!*", "+skills/a1", "+./skills/a2/SKILL.md", "-skills/a2"]`, `[]`, "a1"},
		{`["-a1", "-~/agent/skills/b"]`, `[]`, "a1 a2"},
		{`["~/more", "d*"]`, `[]`, "d a1 a2 b"},
		{`[]`, `["~/agent/skills/b", "-~/agent/skills/b"]`, "a1 a2"},
	} {
		h := newHome(t, files{
			"agent/settings.json": `{"skills":` + c.user + `}`, "repo/app/.pi/settings.json": `{"skills":` + c.project + `}`,
			"agent/skills/a1/SKILL.md": "", "agent/skills/a2/SKILL.md": "", "agent/skills/b/SKILL.md": "",
			"more/c/SKILL.md": "", "more/d/SKILL.md": "",
		})
		assert.Equal(t, c.want, commands(h.mustLoad()), c)
	}
}

func TestPackagesLoadWhatTheirManifestAndFiltersAllow(t *testing.T) {
	const installed = "agent/npm/node_modules/@me/kit/"
	entry := func(members string) string { return `{"source": "npm:@me/kit@1.2", ` + members + `}` }
	for _, c := range []struct{ manifest, user, project, want string }{
		{`{}`, `"npm:@me/kit"`, ``, "a b /p"},
		{`{"image": "logo.png"}`, `"npm:@me/kit"`, ``, "a b /p"},
		{`{"skills": ["./skills", "!b"], "prompts": ["./other/*"]}`, `"npm:@me/kit"`, ``, "a /q"},
		{`{"skills": ["skills/a"]}`, entry(`"skills": ["+skills/b"]`), ``, "a"},
		{`{}`, entry(`"skills": []`), ``, "/p"},
		{`{}`, entry(`"skills": ["skills/b"], "prompts": ["!*.md"]`), ``, "b"},
		{`{}`, `"npm:@me/kit"`, `"npm:@me/kit@2"`, "projects"},
		{`{}`, entry(`"skills": ["-skills/a"]`), entry(`"autoload": false, "skills": ["+skills/a"], "prompts": ["-prompts/p.md"]`), "a b"},
		{`{}`, entry(`"skills": []`), entry(`"autoload": false, "skills": ["*", "!a"]`), "b /p"},
	} {
		h := newHome(t, files{
			"agent/settings.json": `{"packages":[` + c.user + `]}`, "repo/app/.pi/settings.json": `{"packages":[` + c.project + `]}`,
			installed + "package.json": `{"version": "1.2.0", "pi":` + c.manifest + `}`, installed + "skills/a/SKILL.md": "", installed + "skills/b/SKILL.md": "",
			installed + "prompts/p.md": "", installed + "other/q.md": "", installed + "other/LICENSE": "", installed + "other/.draft.md": "",
			"repo/app/.pi/npm/node_modules/@me/kit/skills/projects/SKILL.md": "",
			"repo/app/.pi/npm/node_modules/@me/kit/package.json":             `{"version": "2.0.0"}`,
		})
		assert.Equal(t, c.want, commands(h.mustLoad()), c)
	}
}

func TestThemesComeFromTheSamePlaces(t *testing.T) {
	h := newHome(t, files{
		"agent/settings.json": `{"themes": ["listed.json"], "packages": ["kit"]}`, "agent/kit/package.json": `{"pi": {"themes": ["*/c.json"]}}`,
		"agent/listed.json": "{}", "agent/themes/b.json": "{}", "agent/themes/README.md": "", "agent/kit/looks/c.json": "{}",
	})
	assert.Equal(t, []string{h.path("agent/listed.json"), h.path("agent/themes/b.json"), h.path("agent/kit/looks/c.json")}, h.mustLoad().Themes)
}

func TestWhatCannotLoadIsNamedAndTheRestLoads(t *testing.T) {
	set, err := newHome(t, files{
		"agent/settings.json": `{"skills": ["gone", "plain.md", "notes.txt"], "prompts": ["~/*.md"], "packages": ["npm:absent", "./nowhere", 7]}`,
		"agent/plain.md":      "text", "agent/notes.txt": "", "agent/skills/good/SKILL.md": "", "agent/skills/bare/SKILL.md": "# Bare",
		"agent/prompts/bad.md": "---\ndescription: x\njust some words\n---\n",
	}).load()
	assert.Equal(t, "good", commands(set))
	for _, complaint := range []string{
		"gone does not exist", "plain.md is not loaded: its front matter has no description", "does not end in .md", "only narrows",
		"absent is not installed", "nowhere does not exist", "each of packages", "SKILL.md is not loaded", "bad.md: front matter: yaml: line 3",
	} {
		assert.ErrorContains(t, err, complaint)
	}
}

func TestSkillsAreOfferedOnlyWhenTheModelCanAndMayReadThem(t *testing.T) {
	h := newHome(t, files{
		"agent/skills/auto/SKILL.md":   "---\ndescription: |\n  Two\n  lines\n---\nThe body.",
		"agent/skills/manual/SKILL.md": "---\ndescription: Secret\ndisable-model-invocation: True\n---\nThe body.",
	})
	set := h.mustLoad()
	var read tool.Tool
	read.Name = "read"
	prompt := set.SystemPrompt([]tool.Tool{read}, nil, slices.Clone)
	assert.Contains(t, prompt, "- auto ("+h.path("agent/skills/auto/SKILL.md")+"): Two lines\n")
	assert.NotRegexp(t, "Secret|The body", prompt)
	assert.NotContains(t, set.SystemPrompt(nil, nil, slices.Clone), "Two lines")

	text, err := set.Expand("/skill:manual  do\nit")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^<skill name="manual" location="[^"]+SKILL.md">\n.*\nThe body.\n</skill>\n\ndo\nit$`, text)
	require.NoError(t, os.RemoveAll(h.path("agent")))
	_, err = set.Expand("/skill:manual")
	assert.ErrorIs(t, err, os.ErrNotExist)
}
