//go:build e2e

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// BenchmarkWorkers has a repository of 5,000 files with uncommitted work, and four workers over ssh.
func BenchmarkWorkers(b *testing.B) {
	const workers, tasks, calls = 4, 100, 200
	w := newWorld(b)
	w.lifespan = 20 * time.Minute
	for i := range 5000 {
		w.write(fmt.Sprintf("src/%d/%d.go", i/50, i), strings.Repeat(fmt.Sprintf("// line of file %d\n", i), 100))
	}
	w.shell("git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first; echo x >a")
	configs, many := object{}, make([]object, tasks)
	var first *box
	for i := range workers {
		box := w.box().installed()
		first = cmp.Or(first, box)
		configs[fmt.Sprint("box", i)] = box.config(object{"maxRunning": 2})
	}
	for i := range many {
		many[i] = object{"task": "one of many", "worker": fmt.Sprint("box", i%workers)}
	}
	w.settings(object{
		"archimedes.subagent": object{"workers": configs, "maxSubagents": 1000}, "archimedes.sessionName": object{"enabled": false},
	})
	c := w.rpc(archimedes)

	// timeSteps returns when each of a subagent's requests came, from the start of the prompt.
	timeSteps := func(worker string, steps ...scripted.Step) (times []time.Duration) {
		began := time.Now()
		w.model.Respond(func(request scripted.Request) scripted.Step {
			if prompts(request)[0] == "task" {
				times = append(times, time.Since(began))
				return append(steps, say("done"))[len(times)-1]
			} else if request.Messages[len(request.Messages)-1].Role == "tool" {
				return say("done")
			}
			return call("subagent", object{"task": "task", "worker": worker})
		})
		c.prompt("go")
		return times
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	b.ReportMetric(ms(timeSteps("box0", running("true"))[1]), "cold-first-command-ms")
	var warm []float64
	for i := range 9 {
		w.write("a", strconv.Itoa(i))
		warm = append(warm, ms(timeSteps("box0", running("true"))[1]))
	}
	slices.Sort(warm)
	b.ReportMetric(warm[len(warm)/2], "warm-first-command-ms")

	for name, step := range map[string]scripted.Step{"command": running("true"), "write": writing("b")} {
		perCall := func(worker string) float64 {
			times := timeSteps(worker, step, scripted.Step{Calls: slices.Repeat(step.Calls, calls)})
			return ms(times[2]-times[1]) / calls
		}
		b.ReportMetric(perCall(""), "local-"+name+"-ms")
		b.ReportMetric(perCall("box0"), "remote-"+name+"-ms")
	}
	b.ReportMetric(ms(first.roundTrip()), "round-trip-ms")

	w.model.Forget()
	w.cast(cast{"many": {call("subagent", object{"tasks": many})}, "one of many": {running("echo x >made"), readStep("made")}})
	c = w.rpc(archimedes)
	began := time.Now()
	c.prompt("many")
	b.ReportMetric(time.Since(began).Seconds(), "100-tasks-s")
	require.Equal(b, tasks, strings.Count(w.toldTo("many")[0], "Its work is on the branch"))
	b.ReportMetric(peakMB(b, c.cmd.Process.Pid), "root-peak-MB")
	b.ReportMetric(0, "ns/op")
}

// roundTrip is the time in which cat returns a line over the same kind of connection.
func (b *box) roundTrip() time.Duration {
	const trips = 500
	t := b.world.t
	ssh := exec.CommandContext(t.Context(), "ssh", append(b.sshArgs(), "box", "cat")...)
	in, _ := ssh.StdinPipe()
	out, _ := ssh.StdoutPipe()
	require.NoError(t, ssh.Start())
	var began time.Time
	for i := range trips + 1 {
		if i == 1 {
			began = time.Now()
		}
		_, _ = in.Write([]byte{'\n'})
		_, err := out.Read(make([]byte, 1))
		require.NoError(t, err)
	}
	took := time.Since(began)
	require.NoError(t, errors.Join(in.Close(), ssh.Wait()))
	return took / trips
}
