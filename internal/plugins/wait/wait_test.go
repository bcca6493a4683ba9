package wait

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/sys/shell"
)

func TestOnlyALongSleepAtTheTopLevelIsRefused(t *testing.T) {
	long := []string{
		"sleep 2", "sleep 1m", "sleep 1 1.5s", "/bin/sleep infinity", "make; sleep 30 && curl x", "timeout 9 sleep 5",
		"ls\nsleep 5",
	}
	for _, line := range long {
		assert.True(t, sleepsLong(line), line)
	}
	for _, line := range []string{
		"sleep 1.9", "sleep $n", "sleep 30 &", "until [ -e a ]; do sleep 5; done", "sh -c 'sleep 5'",
		"echo sleep 5", "ls # sleep 5",
		"cat >a.sh <<E\nsleep 5\nE", "./sleep.sh 5", "f() { sleep 5; }",
	} {
		assert.False(t, sleepsLong(line), line)
	}
}

func TestAReportHasTheStartAndTheEndOfWhatIsNew(t *testing.T) {
	j := &job{id: 1, command: "make\nmore", over: make(chan struct{})}
	j.write("one\n")
	assert.Equal(t, "Job 1 (make) is running.\none", j.report())
	assert.Equal(t, "Job 1 (make) is running. There is no new output.", j.report())
	start, end := strings.Repeat("s", shell.HeadBytes-1), strings.Repeat("e", maxUnread-shell.HeadBytes)
	j.write(start + "é12")
	j.write(end)
	j.end("exited with code 0")
	assert.Equal(t, "Job 1 (make) exited with code 0.\n"+start+"\n[… 3 bytes are left out …]\n"+end, j.report())
}

func TestOnlyAJobKeepsASessionOpen(t *testing.T) {
	busy := New().Capabilities.Busy
	assert.False(t, busy(nil))
	assert.False(t, busy([]byte(`{"entries": [{"kind": "wait", "id": 1}]}`)))
	assert.True(t, busy([]byte(`{"entries": [{"kind": "wait", "id": 1}, {"kind": "job", "id": 1}]}`)))
}
