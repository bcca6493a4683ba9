//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// tenfold runs a job once at a size, and once at ten times that. The job reports its own times.
func tenfold(b *testing.B, size int, job func(b *testing.B, w *world, size int) (pid int)) {
	for _, size := range []int{size, 10 * size} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			b.ReportMetric(peakMB(b, job(b, quietWorld(b, nil), size)), "peak-MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func peakMB(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return peak / 1024
}

func timed(b *testing.B, name string, work func()) {
	began := time.Now()
	work()
	b.ReportMetric(time.Since(began).Seconds()*1000, name+"-ms")
}

// awaitLong is await with time for a large job.
func (s *screen) awaitLong(text string) {
	require.True(s.t, s.eventually(patience, func() bool { return strings.Contains(s.text(), text) }), "no %q in\n%s", text, s.text())
}

// BenchmarkScaleSession opens sessions of 50 and 500 MB.
func BenchmarkScaleSession(b *testing.B) {
	tenfold(b, 21_000, func(b *testing.B, w *world, messages int) int {
		path, s := longSession(w, messages), (*screen)(nil)
		info, err := os.Stat(path)
		require.NoError(b, err)
		b.ReportMetric(float64(info.Size())/1e6, "file-MB")
		timed(b, "drawn", func() {
			s = w.emulate(w.command(archimedes, "--session", path), 160, 50)
			s.awaitLong(lastWord)
		})
		timed(b, "then-ready", func() { s.awaitLong("Ask for anything") })
		s.awaitStill(3 * time.Second)
		b.ReportMetric(s.medianEcho("αβγδεζηθι"), "echo-ms")
		return s.cmd.Process.Pid
	})
}

// BenchmarkScaleLine edits a word in a line of 1 and of 10 MB, as in a minified bundle.
func BenchmarkScaleLine(b *testing.B) {
	tenfold(b, 1_000_000, func(b *testing.B, w *world, size int) int {
		half := strings.Repeat("var a=b+1;", size/20)
		w.write("bundle.js", half+"before()"+half)
		w.model.Play(call("edit", object{"path": "bundle.js", "edits": []object{{"oldText": "before", "newText": "after"}}}), say(lastWord))
		s := onScreen(w, archimedes)
		timed(b, "edit", func() {
			s.submit("Edit")
			s.awaitLong(lastWord)
		})
		require.Contains(b, w.read("bundle.js"), "after()")
		return s.cmd.Process.Pid
	})
}

func BenchmarkScalePicker(b *testing.B) {
	tenfold(b, 1000, func(b *testing.B, w *world, sessions int) int {
		w.model.Play(say(strings.Repeat(prose, 100)))
		w.succeed("--session-id", "original", "-p", "Topic")
		original := w.sessions()[0]
		text := w.read(original)
		for n := range sessions {
			copied := strings.NewReplacer(`"original"`, fmt.Sprintf(`"copy%d"`, n), "Topic", fmt.Sprintf("Topic %05d.", n)).Replace(text)
			w.write(filepath.Join(filepath.Dir(original), fmt.Sprintf("copy%d.jsonl", n)), copied)
		}
		s := w.terminal(160, 50)
		timed(b, "list", func() {
			s.submit("/resume")
			s.awaitLong("Topic 0")
		})
		timed(b, "search", func() {
			s.typeText("00007")
			s.awaitLong("Topic 00007.")
		})
		return s.cmd.Process.Pid
	})
}

func BenchmarkScaleRepository(b *testing.B) {
	tenfold(b, 50_000, func(b *testing.B, w *world, files int) int {
		for n := range files {
			w.write(fmt.Sprintf("pkg%d/part%d/file%d.go", n/5000, n/100, n), fmt.Sprintf("package part // %d\n", n%1000))
		}
		w.write("zz/needle.go", "package needle\n")
		w.inGit("init")
		w.inGit("add", ".")
		w.inGit("-c", "gc.auto=0", "commit", "--quiet", "-m", "All")
		s := w.terminal(160, 50, "--tools", "+grep")
		timed(b, "mention", func() {
			s.typeText("@needl")
			s.awaitLong("needle.go")
		})
		s.press("escape", "ctrl+u")
		turn := func(name, prompt string, step scripted.Step) {
			w.model.Play(step, say(prompt+" is done."))
			timed(b, name, func() {
				s.submit(prompt)
				s.awaitLong(prompt + " is done.")
			})
			s.awaitGone("esc stops")
		}
		turn("grep", "The search", call("grep", object{"pattern": "package needle"}))
		require.Contains(b, lastWords(w.lastRequest()), "zz/needle.go")
		turn("command", "The change", call("bash", object{"command": "echo changed >zz/needle.go"}))
		s.awaitLong("1 file changed")
		timed(b, "revert", func() {
			s.submit("/rewind-revert")
			s.awaitLong("Reverted")
		})
		require.Equal(b, "package needle\n", w.read("zz/needle.go"))
		return s.cmd.Process.Pid
	})
}

// BenchmarkScaleDiff has every other line of a file changed, and the change drawn and reviewed.
func BenchmarkScaleDiff(b *testing.B) {
	tenfold(b, 10_000, func(b *testing.B, w *world, lines int) int {
		old := numbered("total += weigh(items) // step", lines, "\n")
		w.write("big.go", old)
		changed := regexp.MustCompile(`weigh(\(items\) // step \d*[02468]\n)`).ReplaceAllString(old, "count$1")
		w.models(object{"contextWindow": 100_000_000})
		writing := call("write", object{"path": "big.go", "content": changed})
		writing.Chunk = 64 << 10 // or the time would be the stream's
		var pages scripted.Step
		for offset := 1; offset <= lines; offset += 1000 {
			pages.Calls = append(pages.Calls, readStep("big.go", "offset", offset, "limit", 1000).Calls...)
		}
		w.model.Play(pages, writing, say(lastWord))
		s := w.terminal(160, 50)
		timed(b, "write", func() {
			s.submit("Change it")
			s.awaitLong(lastWord)
			s.awaitLong("1 file changed")
		})
		timed(b, "review", func() {
			s.submit("/changes")
			s.awaitLong("esc close")
		})
		return s.cmd.Process.Pid
	})
}

// BenchmarkScaleOutput has a command print so many MB.
func BenchmarkScaleOutput(b *testing.B) {
	tenfold(b, 100, func(b *testing.B, w *world, megabytes int) int {
		w.model.Play(call("bash", object{"command": fmt.Sprintf("yes 'compiling one of many packages' | head -c %dM", megabytes)}), say(lastWord))
		s := w.terminal(160, 50)
		timed(b, "run", func() {
			s.submit("Build")
			s.awaitLong(lastWord)
		})
		return s.cmd.Process.Pid
	})
}
