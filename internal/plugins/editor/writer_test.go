package editor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/watch"
)

// window answers each method with what serve returns.
func window(t *testing.T, serve func(method string) any) *Bridge {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Method string `json:"method"`
		}
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, jsonx.Unmarshal(body, &request))
		_, _ = w.Write(jsonx.MustMarshal(params{"result": serve(request.Method)}))
	}))
	t.Cleanup(server.Close)
	return &Bridge{url: server.URL, client: server.Client()}
}

func TestARevertWaitsForASaveAndTellsOfALaterOne(t *testing.T) {
	for _, savedLater := range []bool{false, true} {
		path := filepath.Join(safefile.RealPath(t.TempDir()), "a.txt")
		require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
		var savedAt atomic.Int64
		var warned atomic.Bool
		bridge := window(t, func(method string) any {
			switch method {
			case "holdSaves": // a save is under way, and ends
				assert.NoError(t, os.WriteFile(path, []byte("saved"), 0o600))
				savedAt.Store(time.Now().UnixMilli())
				return []string{path}
			case "getSaveTimes":
				return map[string]int64{path: savedAt.Load()}
			case "warnOfSaves":
				warned.Store(true)
			}
			return nil
		})

		settle := bridge.Change(t.Context(), []string{path})
		require.NoError(t, safefile.Write(path, []byte("reverted"), safefile.Options{}))
		require.NotZero(t, savedAt.Load())
		if savedLater {
			savedAt.Store(time.Now().UnixMilli() + 1)
		}
		settle()

		content, _ := os.ReadFile(path)
		assert.Equal(t, "reverted", string(content))
		assert.Equal(t, savedLater, warned.Load())
	}
}

func TestAJobIsToldOnceOfEachSaveThatMayHaveCrossedIt(t *testing.T) {
	later := time.Now().Add(time.Hour).UnixMilli()
	bridge := window(t, func(method string) any {
		if method == "holdSaves" {
			return []string{"/written", "/spared", "/saved before"}
		}
		return map[string]int64{"/written": later, "/spared": later, "/saved before": 1}
	})
	var all writers
	job := all.addCommand(newWriter(t.Context(), bridge))
	job.Before(watch.Call{Op: watch.Write, Path: "/written"})
	job.Before(watch.Call{Op: watch.Write, Path: "/saved before"})
	written, crossed := all.collect("1")
	assert.Empty(t, written)
	assert.Equal(t, []string{"/written"}, crossed)

	job.Unwatched(true)
	job.End(false)
	written, crossed = all.collect("2")
	assert.ElementsMatch(t, []string{"/written", "/saved before"}, written)
	assert.Equal(t, []string{"/spared"}, crossed)
}
