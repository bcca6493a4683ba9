//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// BenchmarkExtensions compares no extension with three, each of which adds a tool and checks every call.
func BenchmarkExtensions(b *testing.B) {
	const calls = 200
	for _, count := range []int{0, 3} {
		w := extensionWorld(b)
		w.lifespan = 10 * time.Minute
		for n := range count {
			w.extension(fmt.Sprint("e", n), fmt.Sprintf(`tool("t%d", async () => text("")); pi.on("tool_call", () => {});`, n))
		}
		b.Run(fmt.Sprint("first frame/", count), func(b *testing.B) {
			for b.Loop() {
				s := onScreen(w, archimedes)
				b.StopTimer()
				s.kill()
				b.StartTimer()
			}
		})
		b.Run(fmt.Sprint("ready/", count), func(b *testing.B) {
			w.rpc(archimedes).do("get_commands") // this fills Node's and Pi's caches of compiled code
			for b.Loop() {
				c := w.rpc(archimedes)
				c.do("get_commands")
				b.StopTimer()
				c.quit()
				b.StartTimer()
			}
		})
		b.Run(fmt.Sprint("call/", count), func(b *testing.B) {
			var batch scripted.Step
			for n := range calls {
				name := fmt.Sprint("file", n)
				w.write(name, "text")
				batch.Calls = append(batch.Calls, call("read", object{"path": name}).Calls...)
			}
			c := w.rpc(archimedes)
			c.do("get_commands")
			for b.Loop() {
				w.model.Play(batch)
				require.Len(b, ofType(c.prompt("go"), "tool_execution_end"), calls)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*calls), "ms/call")
		})
	}
}
