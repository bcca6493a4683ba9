//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// turnsPerPrompt is how often a soaked agent asks the model before it settles. Its subagents' turns come on top.
const turnsPerPrompt = 20

// soaked is an agent whose runtime logs its collections and, at the end, its goroutines.
type soaked struct {
	*client
	log string
}

func (w *world) soak(name string) soaked {
	log := filepath.Join(w.home, name+".log")
	cmd := w.behind([]string{"sh", "-c", `GODEBUG=gctrace=1 exec "$@" 2>"$0"`, log}, "--mode", "rpc", "-n", name)
	return soaked{w.serve(cmd), log}
}

func (s soaked) work(turns int) (compactions int) {
	for range turns / turnsPerPrompt {
		records := s.prompt("work")
		require.Len(s.t, ofType(records, "turn_end"), turnsPerPrompt)
		require.NotContains(s.t, each(ofType(records, "tool_execution_end"), "isError"), "true")
		compactions += len(ofType(records, "compaction_end"))
		s.seen = nil
		s.model.Forget()
	}
	return compactions
}

// liveMB is the least that the last few collections left.
func (s soaked) liveMB() int {
	collections := regexp.MustCompile(`\d+->\d+->(\d+) MB`).FindAllStringSubmatch(s.read(s.log), -1)
	require.NotEmpty(s.t, collections)
	least := 1 << 30
	for _, collection := range collections[max(0, len(collections)-3):] {
		live, _ := strconv.Atoi(collection[1])
		least = min(least, live)
	}
	return least
}

// end kills the agent, which is the one way to have its goroutines listed.
func (s soaked) end() (goroutines, descriptors int) {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.cmd.Process.Pid))
	require.NoError(s.t, err)
	require.NoError(s.t, s.cmd.Process.Signal(syscall.SIGQUIT))
	s.wait()
	// The runtime's own come by the number of cores, and in both runs alike.
	goroutines = len(regexp.MustCompile(`(?m)^goroutine \d+ `).FindAllString(s.read(s.log), -1))
	require.NotZero(s.t, goroutines)
	return goroutines, len(open)
}

func TestFiveThousandTurnsLeakNothing(t *testing.T) {
	slow(t)
	w := newWorld(t)
	w.lifespan = 5 * patience
	w.models(object{"contextWindow": 10_000})
	w.settings(object{
		"compaction": object{"reserveTokens": 2000, "keepRecentTokens": 200}, "archimedes.subagent": object{"maxSubagents": 1000},
	})
	w.write("notes.txt", "notes\n")
	var turn atomic.Int64
	w.model.Respond(func(request scripted.Request) scripted.Step {
		if len(request.Tools) == 0 || lastWords(request) == "help" {
			return say("noted")
		}
		switch n := turn.Add(1); n % turnsPerPrompt {
		case 0:
			return say("done")
		case 1:
			return delegating("help")
		case 2:
			return call("bash", object{"command": "echo hello; rm -f count.txt"})
		case 3:
			return call("write", object{"path": "count.txt", "content": fmt.Sprint(n)})
		}
		return call("read", object{"path": "notes.txt"})
	})
	brief := w.soak("brief")
	brief.work(200)
	memory := brief.liveMB()
	goroutines, descriptors := brief.end()

	long := w.soak("long")
	assert.Greater(t, long.work(2400), 10, "compactions")
	long.do("new_session")
	long.work(200)
	afterLeaving := long.liveMB()
	assert.LessOrEqual(t, afterLeaving, memory+2)

	// A session is held whole, so it alone may add to the memory.
	long.work(2400)
	stored, held := len(w.read(at(long.do("get_state"), "sessionFile").(string)))>>20, long.liveMB()
	assert.LessOrEqual(t, held, memory+3*(stored+1))
	lastGoroutines, lastDescriptors := long.end()
	assert.LessOrEqual(t, lastGoroutines, goroutines+8)
	assert.LessOrEqual(t, lastDescriptors, descriptors+4)
	t.Logf("live MB: %d, then %d, and %d with a session of %d; goroutines: %d, %d; descriptors: %d, %d",
		memory, afterLeaving, held, stored, goroutines, lastGoroutines, descriptors, lastDescriptors)
}
