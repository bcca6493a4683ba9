//go:build unix

package session_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/safefile/fulldisk"
	"archimedes/internal/store/session"
)

func TestADeletedFileComesBackWholeAndPrivate(t *testing.T) {
	s := started(t, "a")
	require.NoError(t, os.RemoveAll(filepath.Dir(s.Path())))
	say(t, s, "b")
	assert.Equal(t, []string{"a", "b"}, spoken(read(t, s.Path())))
	info, err := os.Stat(s.Path())
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestAnOlderCopyInTheFilesPlaceIsCompleted(t *testing.T) {
	s := started(t, "a")
	older := fileWith(t, contentOf(t, s.Path()))
	say(t, s, "b")
	require.NoError(t, os.Rename(older, s.Path()))
	say(t, s, "c")
	assert.Equal(t, idsOf(s.Entries()), idsOf(read(t, s.Path()).Entries()))
}

func TestAStrangersFileInTheFilesPlaceIsLeftAlone(t *testing.T) {
	s := started(t, "a")
	require.NoError(t, os.Rename(fileWith(t, "# Notes\n"), s.Path()))
	require.ErrorContains(t, s.Append(said("b")), "not a session file")
	assert.Equal(t, "# Notes\n", contentOf(t, s.Path()))

	require.NoError(t, os.Remove(s.Path()))
	require.NoError(t, s.Close())
	assert.Equal(t, []string{"a", "b"}, spoken(read(t, s.Path())))
}

func TestEntriesWaitOutAFullDisk(t *testing.T) {
	if !fulldisk.Isolate(t) {
		return
	}
	long := strings.Repeat("x", 500)
	for _, room := range []uint64{0, 30, 400} {
		s := started(t)
		var failures int
		fulldisk.During(t, room, func() {
			for _, text := range []string{"a", long, "b"} {
				if err := s.Append(said(text)); err != nil {
					assert.ErrorIs(t, err, syscall.EFBIG)
					failures++
				}
			}
			dir := t.TempDir()
			_, err := s.Copy(session.Spec{Dir: dir})
			require.ErrorIs(t, err, syscall.EFBIG)
			left, _ := os.ReadDir(dir)
			assert.Empty(t, left)
		})
		assert.GreaterOrEqual(t, failures, 2)
		require.NoError(t, s.Close())
		assert.Equal(t, []string{"a", long, "b"}, spoken(read(t, s.Path())))
		assert.Zero(t, read(t, s.Path()).Damaged())
	}
}
