package sessionname

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTidyFindsTheTitle(t *testing.T) {
	for reply, title := range map[string]string{
		"Fix the login bug": "Fix the login bug",
		"**Title:** “Fix the login bug.”\r\nAnything":  "Fix the login bug",
		"<think>a\nb</think>\n\n# Parser: empty input": "Parser: empty input",
		"one two three four five six seven eight nine": "one two three four five six seven eight",
		"bell\a and\x1b escape":                        "bell and escape",
		strings.Repeat("界", 200):                       strings.Repeat("界", maxLength),
		" \"\" ":                                       "",
	} {
		assert.Equal(t, title, tidy(reply))
	}
}
