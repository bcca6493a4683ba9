//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// peer is an agent's own executable, its way to run one prompt, and the file that points it at a server.
type peer struct {
	name, pattern string
	args          []string
	file, config  string
}

const ourModels = `{"providers": {"s": {"api": "openai-completions", "baseUrl": %q, "apiKey": "k", "models": [{"id": "m"}]}}}`

var peers = []peer{
	{"archimedes", string(archimedes), []string{"-p"}, ".pi/agent/models.json", ourModels},
	{"archimedes-without-plugins", string(archimedes), []string{"-ne", "-p"}, ".pi/agent/models.json", ourModels},
	{"pi", string(pi), []string{"-p"}, ".pi/agent/models.json", ourModels},
	{
		"codex", "../.tools/peers/node_modules/@openai/codex-linux-*/vendor/*/bin/codex",
		[]string{"exec", "--skip-git-repo-check"},
		".codex/config.toml", "model = 'm'\nmodel_provider = 's'\n[model_providers.s]\nname = 's'\nbase_url = %q\nwire_api = 'responses'\n",
	},
	{
		"opencode", "../.tools/peers/node_modules/opencode-linux-*64/bin/opencode",
		[]string{"run", "-m", "s/m"},
		".config/opencode/opencode.json", `{"provider": {"s": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q}, "models": {"m": {}}}}}`,
	},
	{
		"crush", "../.tools/crush/bin/crush",
		[]string{"run"},
		".config/crush/crush.json",
		`{"options": {"disable_provider_auto_update": true, "disable_metrics": true}, "providers": {"s": {"type": "openai-compat",
		"base_url": %q, "api_key": "k", "models": [{"id": "m", "name": "m", "context_window": 128000, "default_max_tokens": 4000}]}}}`,
	},
}

// BenchmarkPeers runs each agent until its first request that declares tools, which gets no answer.
func BenchmarkPeers(b *testing.B) {
	interfaces, err := net.Interfaces()
	require.NoError(b, err)
	require.False(b, slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }),
		"other agents must not reach a network: use make bench")
	for _, agent := range peers {
		b.Run(agent.name, func(b *testing.B) {
			found, _ := filepath.Glob(agent.pattern)
			if len(found) == 0 {
				b.Skip("it is not installed: scripts/install.sh peers")
			}
			w, sizes := bareWorld(b), make(chan int)
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte(`"tools":[{`)) {
					sizes <- len(body)
					<-r.Context().Done()
				}
			}))
			defer server.Close()
			w.write(filepath.Join(w.home, agent.file), fmt.Sprintf(agent.config, server.URL+"/v1"))
			var times, memory []float64
			var size int
			start := func() {
				cmd, began := w.command(program(found[0]), append(agent.args, "hello")...), time.Now()
				var output strings.Builder
				cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &output, &output, &syscall.SysProcAttr{Setpgid: true}
				require.NoError(b, cmd.Start())
				defer func() { _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait() }()
				select {
				case size = <-sizes:
				case <-time.After(patience):
					b.Fatalf("no request came:\n%s", &output)
				}
				_, resident := spent(b, cmd.Process.Pid)
				times, memory = append(times, time.Since(began).Seconds()*1000), append(memory, resident)
			}
			start() // it fills the caches
			for b.Loop() {
				start()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times[1:]), "ms")
			b.ReportMetric(median(memory[1:]), "MB")
			b.ReportMetric(float64(size), "request-bytes")
		})
	}
}
