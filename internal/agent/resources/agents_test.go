package resources

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
)

// agentHome writes files under a new home, and loads the agents of a directory in it.
func agentHome(t *testing.T, content files) func(workDir string, trusted bool) ([]Agent, []error) {
	h := newHome(t, content)
	agentDir := h.path(".pi/agent")
	return func(workDir string, trusted bool) ([]Agent, []error) {
		return LoadAgents(AgentPlaces(h.env(), agentDir, h.path(workDir)), agentDir, trusted)
	}
}

func agentNamed(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\n"
}

func TestAgentScopesAndTrust(t *testing.T) {
	load := agentHome(t, files{
		".agents/agents/a.md":      agentNamed("explore", "home"),
		".pi/agent/agents/b.MD":    agentNamed("Explore", "user"),
		".pi/agents/c.md":          agentNamed("explore", "never, since home is no project"),
		"repo/.git/HEAD":           "",
		"repo/.agents/agents/d.md": agentNamed("explore", "shared"),
		"repo/.pi/agents/e.md":     agentNamed("explore", "root"),
		"repo/.pi/agents/in/f.md":  agentNamed("explore", "too deep"),
		"repo/a/.pi/agents/g.md":   agentNamed("EXPLORE", "nearest"),
		"plain/.pi/agents/h.md":    agentNamed("explore", "no git"),
	})
	for _, c := range []struct {
		workDir string
		trusted bool
		want    string
	}{
		{"repo/a/b", true, "global home, global shared, user user, project root, project nearest"},
		{"repo/x", true, "global home, global shared, user user, project root"},
		{"repo/a/b", false, "global home, user user"},
		{"plain/x", true, "global home, user user, project no git"},
		{"plain", false, "global home, user user"},
		{"other", true, "global home, user user"},
	} {
		agents, problems := load(c.workDir, c.trusted)
		require.Empty(t, problems)
		var found []string
		for _, agent := range agents[len(builtinAgents()):] {
			found = append(found, agent.Scope+" "+agent.Description)
		}
		assert.Equal(t, c.want, strings.Join(found, ", "), c)
		assert.Equal(t, []Agent{agents[1], agents[len(agents)-1]}, AgentsInForce(agents))
	}
}

func TestLocalAgentsOutrankEveryScope(t *testing.T) {
	load := agentHome(t, files{
		".pi/agent/agents.local.json": `{"Explore": {"model": "small"}, /* mine */ "a": {"thinking": "LOW"}, "b": {"model": "inherit"},}`,
		"p/.pi/agents/a.md":           agentNamed("a", "d\nmodel: big\nthinking: high"),
		"p/.pi/agents/b.md":           agentNamed("b", "d\nmodel: big"),
	})
	agents, problems := load("p", true)
	require.Empty(t, problems)
	assert.Equal(t, []string{"small", "big", ""}, []string{agents[0].Model, agents[2].Model, agents[3].Model})
	assert.Equal(t, llm.LevelLow, agents[2].Thinking)
}

func TestAgentFilesAsPeopleTypeThem(t *testing.T) {
	for lines, want := range map[string]Agent{
		"tools: read, bash":                                    {Tools: []string{"read", "bash"}},
		"tools:\n- read\n# - bash\n- ls":                       {Tools: []string{"read", "ls"}},
		"Tools: [read, 'ls'] # not bash":                       {Tools: []string{"read", "ls"}},
		"tools: [read, # bash\n  ls]":                          {Tools: []string{"read", "ls"}},
		"tools: []":                                            {Tools: []string{}},
		"tools:\nmodel: Inherit":                               {},
		"thinking: High\nmaxDelegationDepth: 0":                {Thinking: llm.LevelHigh, MaxDepth: new(0)},
		"systemPrompt: Replace\ndisable-model-invocation: yes": {Replaces: true, Hidden: true},
	} {
		agent, err := parseAgent(agentNamed("a", "Use when: x\n"+lines) + "\nBody\n")
		want.Name, want.Description, want.Body = "a", "Use when: x", "Body"
		require.NoError(t, err, lines)
		assert.Equal(t, want, agent, lines)
	}
}

func TestABadAgentFileIsReportedAndLeftOut(t *testing.T) {
	for text, want := range map[string]string{
		"---\nname: a\n---\n":                        "needs a name and a description",
		"---\nname: a\ndescription: d\nBody":         "no closing ---",
		agentNamed("a", "d\nthinking: lots"):         "unknown thinking level",
		agentNamed("a", "d\ntools:\n  bash: false"):  "tools must be a list",
		agentNamed("a", "d\nsystemPrompt: both"):     "append or replace",
		agentNamed("a", "d\nmaxDelegationDepth: -1"): "whole number",
	} {
		agents, problems := agentHome(t, files{
			".pi/agent/agents/bad.md": text, ".pi/agent/agents/README.md": "# Mine", ".pi/agent/agents/good.md": agentNamed("good", "d"),
		})("p", false)
		require.Len(t, problems, 1, text)
		assert.ErrorContains(t, problems[0], want)
		assert.ErrorContains(t, problems[0], "bad.md")
		assert.Len(t, agents, len(builtinAgents())+1)
	}
}

func TestEditingAnAgentChangesOnlyWhatDiffers(t *testing.T) {
	const before = "\n---\n# Mine\nName: 'a'  # short\ntools:\n  - read # safe\n# - bash\n  - ls\n\ncolor: red\nmodel: big # dear\ndescription: >\n  Folded\n  text\n---\n\nOld\n\n"
	const after = "\n---\n# Mine\nName: 'a'  # short\ntools: grep # safe\n# - bash\n\ncolor: red\nmodel: big # dear\ndescription: >\n  Folded\n  text\nsystemPrompt: replace\n---\n\nNew\nbody\n\n"
	agent := Agent{Name: "a", Description: "Folded text", Tools: []string{"grep"}, Model: "big", Replaces: true, Body: "New\nbody"}
	for _, mark := range []string{"", "\ufeff", "\xff\xfe", "\xfe\xff"} {
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			saved := func(text string) []byte {
				content, err := encodeLike([]byte(mark), strings.ReplaceAll(text, "\n", newline))
				require.NoError(t, err)
				require.True(t, strings.HasPrefix(string(content), mark))
				return content
			}
			content, err := EditAgent(saved(before), agent)
			require.NoError(t, err)
			assert.Equal(t, string(saved(after)), string(content))
		}
	}
	_, err := EditAgent([]byte("---\n  name: a\n  description: d\n  model: big\n---\n"), Agent{Name: "a", Description: "d"})
	assert.ErrorContains(t, err, "text editor")
}

func FuzzEditAgent(f *testing.F) {
	f.Add(agentNamed("a", "d # c\ntools: [a]\nx: |\n  y")+"Body", "Use: it", "Text")
	f.Fuzz(func(t *testing.T, content, description, body string) {
		agent := Agent{Name: "b", Description: description, Body: body}
		once, err := EditAgent([]byte(content), agent)
		if err == nil {
			twice, err := EditAgent(once, agent)
			require.NoError(t, err)
			require.Equal(t, string(once), string(twice))
		}
	})
}
