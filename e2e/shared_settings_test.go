//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"archimedes/internal/store/config"
)

// studio starts Studio as an editor does.
func (w *world) studio() *client { return w.serve(w.command(archimedes, "studio", "--stdio")) }

func (c *client) begin(method string, params object) {
	require.NoError(c.t, json.NewEncoder(c.stdin).Encode(object{"id": 1, "method": method, "params": params}))
}

// returned reads the result of the one call which was begun, and must succeed.
func (c *client) returned() any {
	line, err := c.stdout.ReadBytes('\n')
	require.NoError(c.t, err)
	var reply object
	require.NoError(c.t, json.Unmarshal(line, &reply))
	require.Nil(c.t, reply["error"])
	return reply["result"]
}

func TestTenProcessesAndPiSaveSettingsAtOnce(t *testing.T) {
	w := newWorld(t)
	path := filepath.Join(w.agentDir, "settings.json")
	// Pi writes in place, so a reader needs the lock too.
	saved := func() (settings object) {
		unlock, err := config.Lock(t.Context(), path)
		require.NoError(t, err)
		defer unlock()
		require.NoError(t, json.Unmarshal([]byte(w.read(path)), &settings))
		return settings
	}
	theirs := w.rpc(pi, "--no-session")
	theirs.do("get_state")
	var ours []*client
	for range 10 {
		ours = append(ours, w.studio())
	}
	want := saved()
	for round := range 20 {
		mode := []string{"all", "one-at-a-time"}[round%2]
		want["steeringMode"] = mode
		for i, c := range ours {
			if i == round%len(ours) {
				theirs.send("set_steering_mode", "mode", mode)
			}
			key := fmt.Sprintf("round%dprocess%d", round, i)
			want[key] = true
			c.begin("settings.save", object{"was": object{}, "values": object{key: true}})
		}
		for _, c := range ours {
			c.returned()
		}
		// Pi gives a busy lock up after 200 ms. It then saves with its next change, so it gets one of another key,
		// which would not bring back a value that it had saved and we had overwritten.
		want["followUpMode"] = mode
		theirs.do("set_follow_up_mode", "mode", mode)
		for deadline := time.Now().Add(patience); saved()["followUpMode"] != mode; {
			require.True(t, time.Now().Before(deadline), "Pi does not save")
			theirs.do("set_follow_up_mode", "mode", mode)
		}
		require.Equal(t, want, saved(), "round %d", round)
	}
}
