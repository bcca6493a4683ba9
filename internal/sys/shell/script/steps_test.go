package script

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func bash(line string) (output string, exitCode int) {
	cmd := exec.Command("bash", "-c", line)
	printed, _ := cmd.Output()
	return string(printed), cmd.ProcessState.ExitCode()
}

func TestStepsDoWhatTheirLineDoes(t *testing.T) {
	_, err := exec.LookPath("bash")
	require.NoError(t, err)
	commands := []string{
		"true", "false", "echo 'a  b'", "echo c | tr c d", `echo "$(cat <<'E'` + "\n&& e\nE\n)\"", "ls /none",
	}
	rapid.Check(t, func(t *rapid.T) {
		parts := []string{rapid.SampledFrom(commands).Draw(t, "first")}
		for range rapid.IntRange(1, 3).Draw(t, "more") {
			parts = append(parts, rapid.SampledFrom([]string{" && ", " || ", "; ", "\n"}).Draw(t, "joint"),
				rapid.SampledFrom(commands).Draw(t, "next"))
		}
		line := strings.Join(parts, "")
		var all strings.Builder
		var output string
		var code int
		for _, step := range Steps(line) {
			if step.Follows(code) {
				output, code = bash(step.Text)
				all.WriteString(output)
			}
		}
		wanted, wantedCode := bash(line)
		require.Equal(t, wanted, all.String())
		require.Equal(t, wantedCode, code)
	})
}

func TestALineWhoseStepsShareStateIsNotTakenApart(t *testing.T) {
	for _, line := range []string{
		"a=1; b", "export A=1 && b", "a; echo $?", "set -e; a; b", "a & b", "! a && b", "{ a; b; } && c",
		"f() { a; }; f", "for i in 1; do a; done; b", "source x && b", "a && exit; b", "$(a) && b", "a && (",
	} {
		assert.Nil(t, Steps(line), line)
	}
}
