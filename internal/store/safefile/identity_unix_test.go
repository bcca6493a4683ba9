//go:build unix

package safefile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileThatAnotherWriterJustReplacedIsNotTakenForAHardLink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	opened, err := os.Create(path)
	require.NoError(t, err)
	defer opened.Close()

	require.NoError(t, Write(path, []byte("new content"), Options{}))
	assert.False(t, mayHaveHardLinks(opened))
}
