//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// inPairs takes turns between two ways, after one round that fills the caches, and reports their medians.
func inPairs(b *testing.B, without, with func() time.Duration) {
	const pairs = 30
	var plain, ours []time.Duration
	for range pairs + 1 {
		plain, ours = append(plain, without()), append(ours, with())
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times[1:]))[pairs/2].Seconds() * 1000
	}
	b.ReportMetric(median(plain), "pi-ms")
	b.ReportMetric(median(ours), "ours-ms")
	b.ReportMetric(median(ours)/median(plain), "ratio")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkPiStartsWithThePackage times the answer to get_state, and in a terminal the reply to a first prompt.
func BenchmarkPiStartsWithThePackage(b *testing.B) {
	plain, ours := quietWorld(b, object{"lastChangelogVersion": "99.0.0"}), piWorld(b, nil)
	b.Run("rpc", func(b *testing.B) {
		start := func(w *world) func() time.Duration {
			return func() time.Duration {
				began, c := time.Now(), w.rpc(pi)
				defer c.quit()
				c.do("get_state")
				return time.Since(began)
			}
		}
		inPairs(b, start(plain), start(ours))
	})
	b.Run("terminal", func(b *testing.B) {
		start := func(w *world) func() time.Duration {
			return func() time.Duration {
				began, s := time.Now(), w.emulate(w.command(pi, "--no-session", "Hello"), 100, 30)
				defer s.kill()
				s.await("done")
				return time.Since(began)
			}
		}
		inPairs(b, start(plain), start(ours))
	})
}

// fourSubagents returns the time from the model's call to the fourth child's request.
func (w *world) fourSubagents(agent program, args ...string) time.Duration {
	w.write(filepath.Join(w.agentDir, "agents", "worker.md"), "---\nname: worker\ndescription: Works\n---\nWork.\n")
	var called, fourth atomic.Pointer[time.Time]
	var children atomic.Int32
	w.model.Respond(func(request scripted.Request) scripted.Step {
		if lastWords(request) == "Go" {
			called.Store(new(time.Now()))
			return call("subagent", object{"tasks": slices.Repeat([]object{{"agent": "worker", "task": "Work"}}, 4)})
		}
		if children.Add(1) == 4 {
			fourth.Store(new(time.Now()))
		}
		return say("done")
	})
	require.Equal(w.t, "done\n", w.pipe(agent, "", append(args, "-p", "Go")...).stdout)
	return fourth.Load().Sub(*called.Load())
}

func BenchmarkFourSubagentsInsidePi(b *testing.B) {
	plain, ours, example := quietWorld(b, nil), piWorld(b, nil), installed(b, piExamples+"subagent/index.ts")
	inPairs(b, func() time.Duration { return plain.fourSubagents(pi, "-e", example) }, func() time.Duration { return ours.fourSubagents(pi) })
}
