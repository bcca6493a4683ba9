package loop

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

type attempt struct {
	args, words string
	fails       bool
	took        time.Duration
}

// turnsUntilStopped plays the calls of each turn, and returns 0 if the model is never stopped.
func turnsUntilStopped(calls func(turn string) []attempt) (turns int, told []int) {
	var r repeats
	for r.turn = 1; r.turn <= 500; r.turn++ {
		for _, a := range calls(strconv.Itoa(r.turn)) {
			result := &llm.Message{IsError: a.fails, Content: llm.Content{llm.Text(a.words)}}
			if r.count(llm.Block{Name: "bash", Arguments: jsonx.Value(a.args)}, outcome{result: result, took: a.took}) != "" {
				told = append(told, r.turn)
			}
		}
		if r.stuck != nil {
			return r.turn, told
		}
	}
	return 0, told
}

func TestRepeatedFailuresAreStoppedAndHonestWorkIsNot(t *testing.T) {
	test := attempt{args: "test", words: "FAIL", fails: true}
	for name, c := range map[string]struct {
		calls   func(turn string) []attempt
		stopped int
		told    []int
	}{
		"one call":             {func(string) []attempt { return []attempt{test} }, 12, []int{3, 9}},
		"twice in each turn":   {func(string) []attempt { return []attempt{test, test} }, 12, []int{3, 9}},
		"with the same read":   {func(n string) []attempt { return []attempt{{args: "read", words: n}, test} }, 12, []int{3, 9}},
		"in changing words":    {func(n string) []attempt { return []attempt{{args: "test", words: n, fails: true}} }, 38, []int{3, 28}},
		"polling with a pause": {func(string) []attempt { return []attempt{{args: "wait", took: time.Second}, test} }, 200, []int{3, 150}},
		"polling that works":   {func(string) []attempt { return []attempt{{args: "status"}} }, 0, []int{3}},
		"watching a change":    {func(n string) []attempt { return []attempt{{args: "status", words: n}} }, 0, nil},
		"editing in between":   {func(n string) []attempt { return []attempt{{args: "edit " + n}, test} }, 0, nil},
		"different failures":   {func(n string) []attempt { return []attempt{{args: n, fails: true}} }, 0, nil},
		"a flaky test":         {func(n string) []attempt { return []attempt{{args: "test", fails: n[len(n)-1]%2 == 0}} }, 0, nil},
	} {
		stopped, told := turnsUntilStopped(c.calls)
		assert.Equal(t, c.stopped, stopped, name)
		assert.Equal(t, c.told, told, name)
	}
}

func TestAStopSaysWhatTheCallPrinted(t *testing.T) {
	var r repeats
	result := &llm.Message{IsError: true, Content: llm.Content{llm.Text("cat: a: No such file\n\n[Exit code 1.]")}}
	for r.turn = 1; r.turn <= 12; r.turn++ {
		r.count(llm.Block{Name: "bash"}, outcome{result: result})
	}
	assert.ErrorContains(t, r.stuck, "cat: a: No such file [Exit code 1.]")
}
