//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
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

// BenchmarkSandbox has the model run a command that does nothing, and reports the time of the call.
func BenchmarkSandbox(b *testing.B) {
	const commands = 100
	for _, name := range []string{
		"off", "root", "a user", "landlock only", "off, .env", "root, .env", "a user, .env", "landlock only, .env",
	} {
		b.Run(name, func(b *testing.B) {
			machine, hasSecrets := strings.CutSuffix(name, ", .env")
			w, launcher := newWorld(b), machines[machine]
			w.shell("git init -q")
			if hasSecrets {
				w.write(".env", projectSecrets)
			}
			if machine == "off" {
				w.settings(object{"archimedes.permission": object{"sandbox": "off"}})
				launcher = machines["root"]
			}
			w.env = append(w.env, "HOME="+w.livedInHome())
			c := w.serve(w.behind(launcher, "--mode", "rpc"))
			batch := scripted.Step{Calls: slices.Repeat(running("/bin/true").Calls, commands)}
			for b.Loop() {
				w.model.Play(batch)
				require.Len(b, ofType(c.prompt("go"), "tool_execution_end"), commands)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*commands), "ms/command")
		})
	}
}

// BenchmarkSandboxedReads has the model read many small files, each of which the listener hears of.
func BenchmarkSandboxedReads(b *testing.B) {
	const files = 10_000
	for _, sandbox := range []string{"off", "on"} {
		b.Run(sandbox, func(b *testing.B) {
			w := newWorld(b)
			w.settings(object{"archimedes.permission": object{"sandbox": sandbox}})
			for i := range files {
				w.write(filepath.Join("src", strconv.Itoa(i/100), strconv.Itoa(i)), "text\n")
			}
			reading := w.inFile("sh", "cat src/*/* | wc -l")
			c := w.rpc(archimedes)
			for b.Loop() {
				w.model.Play(running(reading))
				c.prompt("go")
				require.Equal(b, strconv.Itoa(files), strings.TrimSpace(w.lastResult()))
			}
		})
	}
}

// BenchmarkSandboxedWrites has rewind watch in both cases, as it does by default.
func BenchmarkSandboxedWrites(b *testing.B) {
	for _, sandbox := range []string{"off", "on"} {
		b.Run(sandbox, func(b *testing.B) {
			w := newWorld(b)
			w.settings(object{"archimedes.permission": object{"sandbox": sandbox}})
			writing := w.inFile("bash", "mkdir -p node_modules; cd $(mktemp -dp node_modules); for i in {1..10000}; do : >$i; done; ls | wc -l")
			c := w.rpc(archimedes)
			for b.Loop() {
				w.model.Play(running(writing))
				c.prompt("go")
				require.Equal(b, "10000", strings.TrimSpace(w.lastResult()))
			}
		})
	}
}

// livedInHome copies the home to where there are no temporary files, and fills it. Landlock alone hides a file by
// granting each of its neighbours.
func (w *world) livedInHome() string {
	home := w.dirIn("/run")
	require.NoError(w.t, os.CopyFS(filepath.Join(home, ".pi", "agent"), os.DirFS(w.agentDir)))
	w.write(filepath.Join(home, ".ssh", "id_ed25519"), "")
	for i := range 100 {
		w.write(filepath.Join(home, strconv.Itoa(i)), "")
	}
	return home
}

// lastWord is drawn nowhere else, so even a renderer that sends only changed cells sends it whole.
const lastWord = "ЖЩЮ"

const prose = "### A step\n\nThe **cache** is keyed by `path`, so a rename is a miss.\n\n1. Stat it\n2. Read it\n\n" +
	"```go\nif info, err := os.Stat(path); err == nil {\n\treturn info.Size()\n}\n```\n\n"

// onScreen starts an agent in a terminal, and waits for the footer to name the model.
func onScreen(w *world, agent program, args ...string) *screen {
	s := w.emulate(w.command(agent, append(args, "--model", "completions/other")...), 160, 50)
	s.await("other")
	return s
}

func BenchmarkFirstScreen(b *testing.B) {
	sideBySide(b, func(b *testing.B, w *world, agent program) {
		var idle, memory float64
		for b.Loop() {
			s := onScreen(w, agent)
			b.StopTimer()
			s.awaitStill(3 * time.Second)
			before, _ := spent(b, s.cmd.Process.Pid)
			s.awaitStill(2 * time.Second)
			after, resident := spent(b, s.cmd.Process.Pid)
			idle, memory = idle+after-before, resident
			s.kill()
			b.StartTimer()
		}
		b.ReportMetric(idle/float64(b.N), "idle-CPU-ms")
		b.ReportMetric(memory, "MB")
	})
}

// BenchmarkStream draws replies that arrive in 32 characters every 4 ms.
func BenchmarkStream(b *testing.B) {
	fence := func(lines int) string {
		return "```go\n" + numbered("total += weigh(items, \"kind\") // step", lines, "\n")
	}
	table := func(rows int) string {
		return "| File | Kind | Line |\n|---|---|--:|\n" + numbered("| `internal/a.go` | a **changed** file |", rows, " |\n") + "\n"
	}
	for _, reply := range [][2]string{
		{"prose", strings.Repeat(prose, 240)},
		{"fence-1x", fence(450)},
		{"fence-4x", fence(1800)},
		{"table-1x", table(200)},
		{"table-10x", table(2000)},
	} {
		b.Run(reply[0], func(b *testing.B) {
			sideBySide(b, func(b *testing.B, w *world, agent program) {
				var cpu float64
				for b.Loop() {
					w.model.Play(scripted.Step{Text: reply[1] + lastWord, Pace: 4 * time.Millisecond})
					s := onScreen(w, agent, "--no-session")
					s.awaitStill(2 * time.Second)
					before, _ := spent(b, s.cmd.Process.Pid)
					s.submit("Explain")
					require.True(b, s.eventually(patience, func() bool { return strings.Contains(s.text(), lastWord) }))
					after, _ := spent(b, s.cmd.Process.Pid)
					cpu += after - before
					s.kill()
				}
				b.ReportMetric(0, "ns/op") // the pace's
				b.ReportMetric(cpu/float64(b.N), "CPU-ms")
			})
		})
	}
}

// longSession is a short one that we wrote, over and over. Its messages come in fours.
func longSession(w *world, messages int) string {
	w.write("main.go", strings.Repeat("func step(x int) int { return x*7 + len(\"étape\") }\n", 150))
	w.model.Play(call("read", object{"path": "main.go"}), say(prose))
	w.succeed("--session", w.path("short.jsonl"), "-p", "Explain main.go")
	lines := strings.Split(strings.TrimSpace(w.read("short.jsonl")), "\n")
	long, parent := []string{lines[0]}, any(nil)
	for n := range messages {
		var entry object
		require.NoError(w.t, json.Unmarshal([]byte(lines[len(lines)-4+n%4]), &entry))
		entry["id"], entry["parentId"], parent = fmt.Sprintf("%08x", n), parent, fmt.Sprintf("%08x", n)
		line, err := json.Marshal(entry)
		require.NoError(w.t, err)
		long = append(long, string(line))
	}
	long[messages] = strings.Replace(long[messages], "A step", lastWord, 1)
	return w.write("long.jsonl", strings.Join(long, "\n")+"\n")
}

// medianEcho types keys that are not on screen, out of step with the frames, and returns milliseconds.
func (s *screen) medianEcho(keys string) float64 {
	var echoes []float64
	for _, key := range keys {
		time.Sleep(200*time.Millisecond + rand.N(50*time.Millisecond))
		start := time.Now()
		s.send(string(key))
		s.await(string(key))
		echoes = append(echoes, time.Since(start).Seconds()*1000)
	}
	return median(echoes)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func BenchmarkResume(b *testing.B) {
	sideBySide(b, func(b *testing.B, w *world, agent program) {
		path := longSession(w, 20_000)
		var echo, memory float64
		for b.Loop() {
			s := onScreen(w, agent, "--session", path)
			s.await(lastWord)
			b.StopTimer()
			s.awaitStill(3 * time.Second)
			echo += s.medianEcho("αβγδεζηθι")
			_, memory = spent(b, s.cmd.Process.Pid)
			s.kill()
			b.StartTimer()
		}
		b.ReportMetric(echo/float64(b.N), "echo-ms")
		b.ReportMetric(memory, "MB")
	})
}

// BenchmarkFirstRequest is made in a terminal, where every tool is declared.
func BenchmarkFirstRequest(b *testing.B) {
	sideBySide(b, func(b *testing.B, w *world, agent program) {
		onScreen(w, agent, "Hello").await("done")
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(len(w.lastRequest().Body)), "request-bytes")
	})
}

// BenchmarkFourSubagents gives Pi its example extension.
func BenchmarkFourSubagents(b *testing.B) {
	sideBySide(b, func(b *testing.B, w *world, agent program) {
		var args []string
		if agent == pi {
			args = []string{"-e", installed(b, piExamples+"subagent/index.ts")}
		}
		var times []float64
		for b.Loop() {
			times = append(times, w.fourSubagents(agent, args...).Seconds()*1000)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(times), "ms")
	})
}

// BenchmarkStartWithMCP alternates between starts with no MCP server and with 1,000 cached tools of 30.
func BenchmarkStartWithMCP(b *testing.B) {
	none, many := newWorld(b), newWorld(b)
	many.manyTools()
	compare := func(name string, start func(*world) (stop func())) {
		b.Run(name, func(b *testing.B) {
			took := map[*world][]float64{}
			for b.Loop() {
				for _, w := range []*world{none, many} {
					began := time.Now()
					stop := start(w)
					took[w] = append(took[w], time.Since(began).Seconds()*1000)
					stop()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(took[none]), "none-ms")
			b.ReportMetric(median(took[many]), "many-ms")
		})
	}
	compare("rpc", func(w *world) func() {
		c := w.rpc(archimedes)
		c.do("get_state")
		return func() { c.quit() }
	})
	compare("screen", func(w *world) func() { return onScreen(w, archimedes).kill })
	compare("answer", func(w *world) func() {
		require.Equal(b, "done\n", w.run("-p", "hello").stdout)
		return func() {}
	})
}
