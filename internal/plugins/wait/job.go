package wait

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/shell"
)

// maxUnread is the bytes of a job's output that are kept until the model reads them.
const maxUnread = shell.MaxBytes

// maxRecent is the bytes of it that the person can see.
const maxRecent = 16 << 10

// outcome is how a command ended.
type outcome struct {
	ran shell.Result
	err error
}

// job is a command in the background, or one that may go there.
type job struct {
	id int
	// key tells it from the jobs of other processes.
	key     string
	command string
	since   time.Time
	stop    context.CancelCauseFunc
	// outcome is for a call that still waits for the command. Otherwise adopted has what takes it off the list.
	outcome chan outcome
	adopted chan func()
	// over is closed once ending is set.
	over chan struct{}

	mu sync.Mutex
	// unread lacks so many bytes as are dropped, after its first shell.HeadBytes.
	unread  []byte
	dropped int
	// recent ends with the latest output, for the person, whatever the model has read.
	recent []byte
	// ending completes "Job 1 …", and is "" while it runs.
	ending string
}

func (j *job) write(chunk string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.recent = append(j.recent, chunk...)
	if len(j.recent) > 2*maxRecent {
		j.recent = slices.Delete(j.recent, 0, len(j.recent)-maxRecent)
	}
	j.unread = append(j.unread, chunk...)
	if excess := len(j.unread) - maxUnread; excess > 0 {
		j.unread = slices.Delete(j.unread, shell.HeadBytes, shell.HeadBytes+excess)
		j.dropped += excess
	}
}

// read takes the output since the last read.
func (j *job) read() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	output := string(j.unread)
	if j.dropped > 0 {
		gap := fmt.Sprintf("\n[… %d bytes are left out …]\n", j.dropped)
		output = output[:shell.HeadBytes] + gap + output[shell.HeadBytes:]
	}
	j.unread, j.dropped = nil, 0
	return strings.TrimRight(strings.ToValidUTF8(output, ""), "\n")
}

// latest returns the last lines of the output.
func (j *job) latest() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	text := string(j.recent[max(len(j.recent)-maxRecent, 0):])
	if _, whole, cut := strings.Cut(text, "\n"); len(j.recent) >= maxRecent && cut && whole != "" {
		text = whole
	}
	return strings.ToValidUTF8(text, "")
}

func (j *job) end(how string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ending = how
	close(j.over)
}

func (j *job) running() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ending == ""
}

func (j *job) status() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.name() + " " + cmp.Or(j.ending, "is running") + "."
}

func (j *job) name() string {
	command, _, _ := strings.Cut(j.command, "\n")
	return fmt.Sprintf("Job %d (%.80s)", j.id, command)
}

// report is the status with the output since the last report.
func (j *job) report() string {
	status := j.status()
	if output := j.read(); output != "" {
		return status + "\n" + output
	}
	return status + " There is no new output."
}
