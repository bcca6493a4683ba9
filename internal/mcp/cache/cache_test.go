package cache_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/mcp/cache"
)

const suites = `{"version": 1,
	"servers": {"s": {"configHash": "h", "tools": [{"name": "t", "inputSchema": {"type":"object"}}], "resources": [], "cachedAt": 1000, "theirs": 1}},
	"serverStatuses": {"s": {"status": "needs-auth", "at": 1000}}}`

func fileWith(t *testing.T, text string) cache.File {
	path := filepath.Join(t.TempDir(), "mcp-cache.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return cache.File(path)
}

func TestAnEntryHoldsForSevenDaysAndOneConfiguration(t *testing.T) {
	contents, week := fileWith(t, suites).Read(), time.UnixMilli(1000).Add(7*24*time.Hour)
	catalog, outcome := contents.Of("s", "h", week.Add(-time.Second))
	assert.Equal(t, "t", catalog.Tools[0].Name)
	assert.Equal(t, cache.NeedsAuth, outcome.Status)

	catalog, outcome = contents.Of("s", "h", week)
	assert.Nil(t, catalog)
	assert.Zero(t, outcome)
	catalog, _ = contents.Of("s", "changed", time.UnixMilli(1000))
	assert.Nil(t, catalog)
}

func TestWritersKeepEachOthersEntries(t *testing.T) {
	file, now := fileWith(t, suites), time.Now()
	var writers sync.WaitGroup
	var processes [3]cache.Saver
	for i := range 90 {
		writers.Go(func() {
			assert.NoError(t, processes[i%3].Save(file, fmt.Sprint(i),
				&cache.Catalog{Hash: "h", CachedAt: now.UnixMilli()}, cache.Outcome{}))
		})
	}
	writers.Wait()
	require.NoError(t, processes[0].Save(file, "0", nil, cache.Outcome{
		Status: cache.Failed, At: now.UnixMilli(), Hash: "other",
	}))
	for i := range 90 {
		catalog, outcome := file.Read().Of(fmt.Sprint(i), "h", now)
		assert.NotNil(t, catalog)
		assert.Zero(t, outcome)
	}
	text, _ := os.ReadFile(string(file))
	assert.Contains(t, string(text), `"theirs":1`)
}

func TestADamagedFileIsMadeAgainAndALaterVersionLeftAlone(t *testing.T) {
	for text, kept := range map[string]bool{
		suites[:90]: false, `{"version":1,"servers":[]}`: false, `{"version":2}`: true,
	} {
		file := fileWith(t, text)
		assert.Zero(t, file.Read())
		require.NoError(t, new(cache.Saver).Save(file, "s", &cache.Catalog{Hash: "h", CachedAt: time.Now().UnixMilli()},
			cache.Outcome{}))
		catalog, _ := file.Read().Of("s", "h", time.Now())
		assert.Equal(t, kept, catalog == nil, text)
	}
}
