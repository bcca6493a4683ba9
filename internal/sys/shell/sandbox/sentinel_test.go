package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/shell/watch"
)

func TestOnlyWhatAppearsDuringACallIsMovedAside(t *testing.T) {
	dir := t.TempDir()
	early, during, late := filepath.Join(dir, "early"), filepath.Join(dir, "during"), filepath.Join(dir, "late")
	s := newSentinel(&Policy{Rules: []Rule{{dir, Write}, {early, Read}, {during, Read}, {late, Read}}})
	gone := watch.Pending{Process: -1}

	require.NoError(t, os.Mkdir(early, 0o700))
	s.Proceeds(gone)
	assert.Empty(t, s.SetAside())

	s.setBlind(true)
	require.NoError(t, os.Mkdir(during, 0o700))
	s.setBlind(false)
	require.NoError(t, os.Mkdir(late, 0o700))
	s.Proceeds(gone)

	assert.Len(t, s.SetAside(), 1)
	assert.DirExists(t, early)
	assert.NoDirExists(t, during)
	assert.DirExists(t, late)
}
