package tools

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAnEditorThatWouldWaitIsRefused(t *testing.T) {
	for _, line := range []string{"vim a", "cd src && vi", "TERM=xterm nano a b", "env nvim a | cat"} {
		assert.ErrorContains(t, refuseEditor(line), "would wait for keys", line)
	}
	for _, line := range []string{
		"vim --version", "vim -es -c wq a", "vim +PlugInstall +qall", "echo :wq | vim a", "vim a <keys",
		"command -v vim", "which vi", "type nano", "./view a", "gh pr view 1", "echo vim a",
		"cat >s <<E\nvim a\nE", "emacs --batch -l a.el",
	} {
		assert.NoError(t, refuseEditor(line), line)
	}
}
