//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sideBySide runs a benchmark for Pi and then for us, each after a start that fills its caches.
func sideBySide(b *testing.B, bench func(b *testing.B, w *world, agent program)) {
	for _, name := range []string{"pi", "archimedes"} {
		b.Run(name, func(b *testing.B) {
			w, agent := newWorld(b), map[string]program{"pi": pi, "archimedes": archimedes}[name]
			w.models(object{"contextWindow": 100_000_000})
			require.Zero(b, w.pipe(agent, "", "-p", "warm up").code)
			bench(b, w, agent)
		})
	}
}

// spent returns a process's CPU time so far and its resident memory, from Linux's /proc.
func spent(b *testing.B, pid int) (cpuMs, memoryMB float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(b, err)
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	field := func(n int) float64 {
		value, err := strconv.ParseFloat(fields[n], 64)
		require.NoError(b, err)
		return value
	}
	const msPerTick = 10
	return (field(11) + field(12)) * msPerTick, field(21) * float64(os.Getpagesize()) / (1 << 20)
}

func BenchmarkRPCReady(b *testing.B) {
	sideBySide(b, func(b *testing.B, w *world, agent program) {
		var memory float64
		for b.Loop() {
			c := w.rpc(agent)
			c.do("get_state")
			b.StopTimer()
			_, memory = spent(b, c.cmd.Process.Pid)
			c.quit()
			b.StartTimer()
		}
		b.ReportMetric(memory, "MB")
	})
}

func BenchmarkOneShot(b *testing.B) {
	sideBySide(b, func(b *testing.B, w *world, agent program) {
		for b.Loop() {
			require.Equal(b, "done\n", w.pipe(agent, "", "-p", "hello").stdout)
		}
	})
}

func BenchmarkTwoHundredTurns(b *testing.B) {
	sideBySide(b, func(b *testing.B, w *world, agent program) {
		w.write("main.go", strings.Repeat("func step(x int) int { return x*7 + len(\"étape\") }\n", 150))
		var cpu, memory float64
		for b.Loop() {
			for range 200 {
				w.model.Play(call("read", object{"path": "main.go"}))
			}
			c := w.rpc(agent)
			c.do("get_state")
			before, _ := spent(b, c.cmd.Process.Pid)
			require.Len(b, ofType(c.prompt("read it"), "tool_execution_end"), 200)
			after, resident := spent(b, c.cmd.Process.Pid)
			cpu, memory = cpu+after-before, resident
			c.quit()
		}
		b.ReportMetric(0, "ns/op") // mostly the scripted server's
		b.ReportMetric(cpu/float64(b.N), "CPU-ms")
		b.ReportMetric(memory, "MB")
	})
}
