package editor

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
)

func TestACommandIsPausedForASaveUntilTheEditorIsLost(t *testing.T) {
	paused := make(chan []int, 1)
	lost := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Method string `json:"method"`
			Params struct {
				Paused bool  `json:"paused"`
				PIDs   []int `json:"pids"`
			} `json:"params"`
		}
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, jsonx.Unmarshal(body, &request))
		if request.Params.Paused {
			paused <- request.Params.PIDs
			<-lost
		}
		select {
		case <-lost:
			panic(http.ErrAbortHandler)
		default:
			answers := params{"holdSaves": []string{}, "shouldPause": []string{"/notes.txt"}}
			_, _ = w.Write(jsonx.MustMarshal(params{"result": answers[request.Method]}))
		}
	}))
	t.Cleanup(server.Close)
	w := newWriter(t.Context(), &Bridge{url: server.URL, client: server.Client()})
	ctx, cancel := context.WithCancel(t.Context())
	var ended error
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, ended = shell.Run(ctx, shell.Command{
			Script: "# unwatched\nsleep 600", Dir: t.TempDir(), Env: os.Environ(),
			Watch: func(context.Context) shell.Watcher { return w },
		})
	}()

	pids := <-paused
	all := func(state string) func() bool {
		return func() bool {
			for _, pid := range pids {
				if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); !strings.Contains(string(stat), state) {
					return false
				}
			}
			return len(pids) > 0
		}
	}
	assert.Eventually(t, all(") T "), time.Minute, time.Millisecond)
	assert.True(t, w.pauses.Load())
	close(lost)
	assert.Eventually(t, all(") S "), time.Minute, time.Millisecond)
	assert.Eventually(t, func() bool { return !w.pauses.Load() }, time.Minute, time.Millisecond)
	cancel()
	<-done
	require.NoError(t, ended)
}
