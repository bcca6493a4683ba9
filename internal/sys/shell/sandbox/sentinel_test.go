package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithoutAListenerAllThatAppearsDuringACommandIsMovedAside(t *testing.T) {
	dir := t.TempDir()
	during, late := filepath.Join(dir, "during"), filepath.Join(dir, "late")
	var s sentinel

	s.stand(&Policy{Rules: []Rule{{dir, Write}, {during, Read}, {late, Read}}})
	require.NoError(t, os.Mkdir(during, 0o700))
	s.standDown()
	require.NoError(t, os.Mkdir(late, 0o700))

	assert.Len(t, s.SetAside(), 1)
	assert.NoDirExists(t, during)
	assert.DirExists(t, late)
}
