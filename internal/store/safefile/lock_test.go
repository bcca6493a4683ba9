package safefile_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/safefile"
)

func age(t *testing.T, path string) {
	require.NoError(t, os.MkdirAll(path, 0o700))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
}

func TestRivalsForAStaleLockTakeTurns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	age(t, path+".lock")
	age(t, path+".lock.break")
	var holders atomic.Int32
	var rivals sync.WaitGroup
	for range 20 {
		rivals.Go(func() {
			unlock, err := safefile.Lock(t.Context(), path, time.Minute)
			if assert.NoError(t, err) {
				assert.EqualValues(t, 1, holders.Add(1))
				assert.DirExists(t, path+".lock")
				holders.Add(-1)
				unlock()
			}
		})
	}
	rivals.Wait()
	assert.NoDirExists(t, path+".lock")
}

func TestALiveLockIsKeptFreshAndWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "file")
		unlock, err := safefile.Lock(t.Context(), path, 10*time.Second)
		require.NoError(t, err)
		defer unlock()

		_, err = safefile.Lock(t.Context(), path, 10*time.Second)
		assert.ErrorContains(t, err, "another process holds it")
		info, err := os.Stat(path + ".lock")
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now(), info.ModTime(), 3*time.Second)

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = safefile.Lock(ctx, path, 10*time.Second)
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestAHolderThatWasTakenForDeadLeavesItsSuccessorsLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	unlock, err := safefile.Lock(t.Context(), path, time.Minute)
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(path+".lock", time.Time{}, time.Now().Add(time.Minute)))
	unlock()
	assert.DirExists(t, path+".lock")
}
