package wait

import (
	"cmp"
	"context"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/term"
	"archimedes/plugin"
	"archimedes/protocol"
)

const jobsHelp i18n.ID = "Watch the output of the background jobs"

const (
	noOutput = "No output yet."
	// toldLines is how many lines of each job /jobs gives a client that does not draw the list.
	toldLines = 15
)

// Output is the end of what a running job has printed, as plain text.
type Output struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
}

// These take an Entry with only its ID. Whoever watches asks again and again, so a job costs nothing unwatched.
var (
	outputAction = plugin.Action[Entry, Output]{Plugin: id, Name: "output"}
	// peekAction has the output sent as news, for a view.
	peekAction = plugin.Action[Entry, plugin.None]{Plugin: id, Name: "peek"}
	peeked     = plugin.News[Output]{Plugin: id}
)

func (r *registry) serveOutput(root plugin.Host) {
	outputAction.Serve(root, func(_ context.Context, job Entry) (Output, error) { return r.output(job.ID), nil })
	peekAction.On(root, func(_ context.Context, job Entry) error {
		peeked.Emit(root, r.output(job.ID))
		return nil
	})
	tell := func(context.Context, string) error {
		root.Notify(protocol.SeverityInfo, cmp.Or(r.lastLines(), "No job is running."))
		return nil
	}
	root.AddCommand(plugin.Command{Name: "jobs", Description: jobsHelp, Run: tell, Fallback: true})
}

// output is empty for a job that has ended, since that may happen as a view asks.
func (r *registry) output(jobID int) Output {
	for _, e := range r.listed() {
		if e.job != nil && e.ID == jobID {
			return Output{jobID, asOnScreen(e.job.latest())}
		}
	}
	return Output{ID: jobID}
}

// asOnScreen keeps only the last state of a line that was drawn again and again, as a progress bar is.
func asOnScreen(output string) string {
	var lines []string
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		lines = append(lines, term.Clean(line[strings.LastIndexByte(line, '\r')+1:]))
	}
	return strings.Join(lines, "\n")
}

func (r *registry) lastLines() string {
	var jobs []string
	for _, e := range r.listed() {
		if e.job != nil {
			lines := strings.Split(cmp.Or(r.output(e.ID).Text, noOutput), "\n")
			jobs = append(jobs, e.job.name()+"\n"+strings.Join(lines[max(len(lines)-toldLines, 0):], "\n"))
		}
	}
	return strings.Join(jobs, "\n\n")
}
