package wait

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"archimedes/internal/sys/shell"
)

// maxUnread is the bytes of a job's output that are kept until the model reads them.
const maxUnread = shell.MaxBytes

// job is a command in the background.
type job struct {
	id int
	// key tells it from the jobs of other processes.
	key     string
	command string
	stop    context.CancelCauseFunc
	// over is closed once ending is set.
	over chan struct{}

	mu      sync.Mutex
	unread  []byte
	dropped int
	// ending completes "Job 1 …", and is "" while it runs.
	ending string
}

func (j *job) write(chunk string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unread = append(j.unread, chunk...)
	excess := max(len(j.unread)-maxUnread, 0)
	j.unread, j.dropped = j.unread[excess:], j.dropped+excess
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
	j.mu.Lock()
	defer j.mu.Unlock()
	output, dropped := strings.TrimRight(strings.ToValidUTF8(string(j.unread), ""), "\n"), j.dropped
	j.unread, j.dropped = nil, 0
	switch {
	case output == "":
		return status + " There is no new output."
	case dropped > 0:
		return fmt.Sprintf("%s The first %d bytes of its new output are left out.\n%s", status, dropped, output)
	}
	return status + "\n" + output
}
