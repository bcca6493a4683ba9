package remote

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/sys/jsonx"
)

// manualQueue runs jobs at once, and timers when the test does.
type manualQueue struct{ timers []func() }

func (*manualQueue) Post(job func()) { job() }

func (q *manualQueue) After(_ time.Duration, job func()) func() {
	q.timers = append(q.timers, job)
	return func() {}
}

type silentProgram struct{}

func (silentProgram) Set(string, any) {}

func (silentProgram) Ask(string, any, func(jsonx.Value, error)) func() string {
	return func() string { return "it" }
}

func TestKeysKeepTheirOrderAndStopWaitingForAProgramThatIsStuck(t *testing.T) {
	queue := new(manualQueue)
	layer := &Layer{Queue: queue, Warn: func(...error) {}}
	layer.Connect(silentProgram{}).Show(Scene{Listens: true})
	typed := ""
	press := func(key string) {
		layer.Send(Input{}, func(verdict Verdict) {
			assert.True(t, verdict.Pass)
			typed += key
		})
	}
	press("a")
	press("b")
	queue.timers[0]()
	press("c")
	assert.Equal(t, "a", typed)
	queue.timers[1]()
	assert.Equal(t, "abc", typed)
	assert.False(t, layer.WantsKeys())
}
