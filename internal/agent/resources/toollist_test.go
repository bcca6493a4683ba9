package resources

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func agentWith(lines string) (Agent, error) {
	return parseAgent("---\nname: a\ndescription: b\n" + lines + "\n---\n")
}

func TestDeniedToolsAreReadHoweverTheyAreTyped(t *testing.T) {
	for _, lines := range []string{
		"disallowedTools: Bash, Edit", "DisallowedTools : Bash Edit # why", "disallowedTools:Bash,Edit", "exclude tools: [Bash, 'Edit']",
		"disallowed-tools:\n  - Bash # why\n  - Edit", "excludeTools: Bash\nexcludeTools: Edit", "\"excludeTools\": Bash\ndisallowed_tools:\n- Edit",
	} {
		agent, err := agentWith(lines)
		require.NoError(t, err, lines)
		assert.Equal(t, []string{"Bash", "Edit"}, agent.Denied, lines)
		assert.Nil(t, agent.Tools, lines)
	}
}

func TestALimitThatCannotBeReadRefusesTheFile(t *testing.T) {
	for lines, want := range map[string]string{
		" disallowedTools: Bash":          "disallowedTools must start its line",
		"metadata:\n  excludeTools: Bash": "excludeTools must start its line",
		" tools: Read":                    "tools must start its line",
		"excludeTools:\n  bash: true":     "excludeTools must be a list of names",
		"disallowedTools Bash":            "front matter",
	} {
		_, err := agentWith(lines)
		assert.ErrorContains(t, err, want, lines)
	}
}

func TestARuleStaysWithItsTool(t *testing.T) {
	for _, lines := range []string{"tools: Read, Bash(git * main, x)", "tools: [Read, Bash(git * main, x)]", "tools: Read Bash (git * main, x)"} {
		agent, err := agentWith(lines)
		require.NoError(t, err, lines)
		assert.Equal(t, []string{"Read", "Bash(git * main, x)"}, agent.Tools, lines)
	}
}
