// Command eval has agents do small tasks with a real model, and judges each by its outcome.
// See docs/internals/eval.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type options struct {
	url, model, key, only, out, scratch string
	runs, requests, window, replyTokens int
	temperature                         float64
	timeout                             time.Duration
}

func main() {
	log.SetFlags(0)
	o := options{key: cmp.Or(os.Getenv("EVAL_KEY"), "none")}
	flag.StringVar(&o.url, "url", "", "the base `URL` of an OpenAI-style server, whose key is $EVAL_KEY")
	flag.StringVar(&o.model, "model", "", "the model's `id`")
	flag.StringVar(&o.only, "tasks", "", "do only the tasks with these comma-separated `names`")
	flag.StringVar(&o.out, "out", "bin/eval", "write the transcripts to this `folder`")
	flag.IntVar(&o.runs, "runs", 1, "try each task this often, with the seeds 1, 2 and so on")
	flag.IntVar(&o.requests, "requests", 8, "judge a task after this many requests")
	flag.IntVar(&o.window, "window", 32768, "the model's context window, in `tokens`")
	flag.IntVar(&o.replyTokens, "reply", 4096, "the longest reply, in `tokens`")
	flag.Float64Var(&o.temperature, "temperature", 0, "sample at this temperature")
	flag.DurationVar(&o.timeout, "timeout", 15*time.Minute, "judge a task after this long")
	flag.Parse()
	if err := o.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (o *options) run(agents []string) error {
	chosen := slices.DeleteFunc(tasks(), func(t task) bool {
		return o.only != "" && !slices.Contains(strings.Split(o.only, ","), t.name)
	})
	if o.url == "" || o.model == "" || len(agents) == 0 || len(chosen) == 0 {
		return errors.New("usage: make eval URL=http://127.0.0.1:8080/v1 MODEL=id [ARGS='-tasks create,bug']")
	}
	// The path is part of each prompt, so a random one would keep a run from being repeated.
	o.scratch = filepath.Join(os.TempDir(), "archimedes-eval")
	if err := os.Mkdir(o.scratch, 0o700); err != nil {
		return fmt.Errorf("%w; remove it if no other run is under way", err)
	}
	defer os.RemoveAll(o.scratch)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	fmt.Printf("%-12s %-10s %7s %9s %8s %13s %6s\n", "agent", "task", "solved", "requests", "tokens",
		"failed calls", "time")
	totals := make([]score, len(agents))
	for i, agent := range agents {
		for _, t := range chosen {
			s, err := o.try(ctx, agent, t)
			if err != nil {
				return err
			}
			printRow(agent, t.name, s)
			totals[i].add(s)
		}
	}
	fmt.Println()
	for i, agent := range agents {
		printRow(agent, "all", totals[i])
	}
	return nil
}

// try makes every run of one task.
func (o *options) try(ctx context.Context, agent string, t task) (total score, err error) {
	agent, err = filepath.Abs(agent)
	if err != nil {
		return total, err
	}
	for seed := 1; seed <= o.runs; seed++ {
		var transcript strings.Builder
		s, err := o.attempt(ctx, agent, t, seed, &transcript)
		name := fmt.Sprintf("%s-%s-%d.jsonl", filepath.Base(agent), t.name, seed)
		if err := errors.Join(err, writeFile(filepath.Join(o.out, name), []byte(transcript.String()))); err != nil {
			return total, err
		}
		total.add(s)
	}
	return total, nil
}

func printRow(agent, task string, s score) {
	fmt.Printf("%-12s %-10s %7s %9d %8d %13s %5.0fs\n", filepath.Base(agent), task, fmt.Sprint(s.solved, "/", s.tasks),
		s.requests, s.tokens, fmt.Sprint(s.failedCalls, "/", s.calls), s.took.Seconds())
}
