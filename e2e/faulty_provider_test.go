//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// Stalled streams and overflows have their tests beside those of retries and of compaction.
func TestAFaultyProviderCostsOneReplyAtMost(t *testing.T) {
	writes := []scripted.Call{{Name: "write", Args: object{"path": "never", "content": "x"}}}
	faults := []struct {
		name    string
		step    scripted.Step
		retried bool
		says    string
	}{
		{"cut after a call", scripted.Step{Thinking: "plan", Calls: writes, Cut: true}, true, "without a finish reason"},
		{"cut inside an event", scripted.Step{Raw: `data: {"type":"mess`}, true, "cannot be read"},
		{"garbled", scripted.Step{Raw: "data: {\"a\":\xff\x00]]\n\n"}, true, "cannot be read"},
		{"of another shape", scripted.Step{Raw: "data: [1,2]\n\n"}, true, "cannot be read"},
		{"nested", scripted.Step{Raw: "data: " + strings.Repeat(`{"a":`, 200_000) + "\n\n"}, true, "cannot be read"},
		{"empty", scripted.Step{Raw: "\n"}, true, "without a finish reason"},
		{"a proxy's page", scripted.Step{Raw: "<html><body>Sign in to the Wi-Fi</body></html>"}, false, "Sign in to the Wi-Fi"},
		{"an oversized event", scripted.Step{Raw: "data: " + strings.Repeat("x", 33<<20), Stall: true}, false, "more than 32 MB"},
		{"an oversized reply", scripted.Step{Calls: slices.Repeat(writes, 4097)}, false, "4096 blocks"},
		{"429", scripted.Step{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After-Ms": {"1"}}}, true, "429"},
		{"500", scripted.Step{Status: http.StatusInternalServerError, Body: strings.Repeat("trace ", 1<<18)}, true, "500"},
		{"502", scripted.Step{Status: http.StatusBadGateway, Body: "<html>Bad Gateway</html>"}, true, "502"},
		{"503", scripted.Step{Status: http.StatusServiceUnavailable, Body: `{"error":`}, true, "503"},
		{"529", scripted.Step{Status: 529}, true, "529"},
	}
	onEveryProvider(t, func(t *testing.T, provider string) {
		w := newWorld(t)
		c := w.serve(w.capped("--mode", "rpc", "--model", provider+"/m", "-n", "Faulty"))
		for _, fault := range faults {
			w.model.Play(fault.step)
			records := c.prompt(fault.name)
			var reasons []string
			for _, ended := range ofType(records, "message_end") {
				if reason, failed := at(ended, "message.errorMessage").(string); failed {
					reasons = append(reasons, reason)
				}
			}
			require.Len(t, reasons, 1, fault.name)
			assert.Contains(t, reasons[0], fault.says, fault.name)
			assert.Less(t, len(reasons[0]), 3000, fault.name)
			assert.Equal(t, fault.retried, len(ofType(records, "auto_retry_start")) == 1, "%s: %.200s", fault.name, reasons[0])
			if !fault.retried {
				c.prompt("again")
			}
			assert.Equal(t, "done", at(c.do("get_last_assistant_text"), "text"), fault.name)
		}
		assert.NoFileExists(t, w.path("never"))
		assert.Zero(t, c.quit())
	})
}
