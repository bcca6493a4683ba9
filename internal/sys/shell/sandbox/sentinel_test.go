package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/shell/watch"
)

func TestOnlyWhatACallCouldHaveMadeIsMovedAside(t *testing.T) {
	dir := t.TempDir()
	early, during, file := filepath.Join(dir, "early"), filepath.Join(dir, "during"), filepath.Join(dir, "file")
	s := newSentinel(&Policy{Rules: []Rule{{dir, Write}, {early, Read}, {during, Read}, {file, Read}}})

	require.NoError(t, os.Mkdir(early, 0o700))
	s.Proceeds(&watch.Pending{Process: -1, Makes: watch.Directories})
	s.mu.Lock() // no look comes between the call and its effect
	s.doubt = watch.Directories
	require.NoError(t, os.Mkdir(during, 0o700))
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	s.mu.Unlock()

	assert.Len(t, s.SetAside(), 1)
	assert.DirExists(t, early)
	assert.NoDirExists(t, during)
	assert.FileExists(t, file)
}

func TestWithoutAListenerAllThatAppearsDuringACommandIsMovedAside(t *testing.T) {
	dir := t.TempDir()
	during, late := filepath.Join(dir, "during"), filepath.Join(dir, "late")
	s := newSentinel(&Policy{Rules: []Rule{{dir, Write}, {during, Read}, {late, Read}}})

	s.setBlind(true)
	require.NoError(t, os.Mkdir(during, 0o700))
	s.setBlind(false)
	require.NoError(t, os.Mkdir(late, 0o700))

	assert.Len(t, s.SetAside(), 1)
	assert.NoDirExists(t, during)
	assert.DirExists(t, late)
}

func TestACallOfOneThreadIsDoubtedOnlyIfALinkCouldMisleadIt(t *testing.T) {
	dir := t.TempDir()
	for _, test := range []struct {
		calls     []watch.Pending
		isDoubted bool
	}{
		{[]watch.Pending{{Name: "lock"}}, false},
		{[]watch.Pending{{Name: "guarded"}}, true},
		{[]watch.Pending{{Name: "way", LinksTo: "guarded"}, {Name: "lock"}}, true},
	} {
		s := newSentinel(&Policy{Rules: []Rule{{dir, Write}, {filepath.Join(dir, "guarded"), Read}}})
		for _, call := range test.calls {
			call.Process, call.Makes = -1, watch.Files
			s.Proceeds(&call)
		}
		s.mu.Lock()
		assert.Equal(t, test.isDoubted, s.timer != nil, test.calls)
		s.mu.Unlock()
	}
}
