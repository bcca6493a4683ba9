package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// score is how an agent did on one task, or on many.
type score struct {
	solved, tasks, requests, tokens, calls, failedCalls int
	took                                                time.Duration
}

func (s *score) add(other score) {
	*s = score{
		s.solved + other.solved, s.tasks + other.tasks, s.requests + other.requests, s.tokens + other.tokens,
		s.calls + other.calls, s.failedCalls + other.failedCalls, s.took + other.took,
	}
}

// attempt has an agent try a task, and writes its events to transcript. The folders have the same names each time,
// so that a server can keep the system prompt in its cache.
func (o *options) attempt(ctx context.Context, agent string, t task, seed int, transcript io.Writer) (score, error) {
	home, project := filepath.Join(o.scratch, "home"), filepath.Join(o.scratch, "project")
	if err := errors.Join(o.prepareHome(home, seed), t.prepare(ctx, project)); err != nil {
		return score{}, err
	}
	running, stop := context.WithTimeout(ctx, o.timeout)
	defer stop()
	cmd := exec.CommandContext(running, agent, "--mode", "json", "--no-session", "--model", "eval/"+o.model, t.prompt)
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "PI_OFFLINE=1", "EVAL_KEY=" + o.key}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // which ends its commands too
	var complaints bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = project, &complaints, 10*time.Second
	events, err := cmd.StdoutPipe()
	if err != nil {
		return score{}, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return score{}, err
	}
	s, last := o.follow(events, transcript, stop)
	_ = cmd.Wait() // Only the outcome counts.
	s.took = time.Since(began)
	switch {
	case last == nil:
		return s, fmt.Errorf("%s got no reply: %s", agent, &complaints)
	case s.tokens == 0 && last.StopReason == llm.StopError:
		return s, fmt.Errorf("%s got no reply: %s", agent, last.ErrorMessage)
	case t.isDone(ctx, project, answerIn(last)):
		s.solved = 1
	}
	return s, ctx.Err()
}

// answerIn returns "" unless the model ended its work with this reply.
func answerIn(last *llm.Message) string {
	if last.StopReason != llm.StopDone {
		return ""
	}
	return last.Content.Text()
}

// follow counts an agent's events, and stops it when it asks for more requests than it may make.
func (o *options) follow(events io.Reader, transcript io.Writer, stop func()) (s score, last *llm.Message) {
	s.tasks = 1
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var event struct {
			Type    string      `json:"type"`
			Message llm.Message `json:"message"`
		}
		if jsonx.Unmarshal(lines.Bytes(), &event) != nil {
			continue
		}
		if event.Type == "turn_start" && s.requests == o.requests {
			stop()
			break
		}
		if event.Type != "message_end" {
			continue
		}
		fmt.Fprintln(transcript, lines.Text())
		switch m := &event.Message; {
		case m.Role == llm.RoleAssistant && m.Usage != nil:
			s.requests, s.tokens, last = s.requests+1, s.tokens+m.Usage.Tokens(), m
		case m.Role == llm.RoleToolResult && m.IsError:
			s.calls, s.failedCalls = s.calls+1, s.failedCalls+1
		case m.Role == llm.RoleToolResult:
			s.calls++
		}
	}
	if err := lines.Err(); err != nil {
		fmt.Fprintln(transcript, "the rest cannot be read:", err)
		stop()
	}
	_, _ = io.Copy(io.Discard, events)
	return s, last
}

func (o *options) prepareHome(home string, seed int) error {
	if err := emptyDir(home); err != nil {
		return err
	}
	type object = map[string]any
	model := object{
		"id": o.model, "contextWindow": o.window, "maxTokens": o.replyTokens,
		"samplingParams": object{"temperature": o.temperature, "seed": seed},
	}
	provider := object{
		"api": llm.OpenAICompletions, "baseUrl": o.url, "apiKey": "$EVAL_KEY", "models": []object{model},
		"compat": object{"maxTokensField": "max_tokens", "supportsStore": false},
	}
	// A model on a CPU may be silent for minutes, and a retry would count as one of its requests.
	settings := object{"httpIdleTimeoutMs": 0}
	return errors.Join(
		writeFile(filepath.Join(home, ".pi/agent/settings.json"), jsonx.MustMarshal(settings)),
		writeFile(filepath.Join(home, ".pi/agent/models.json"),
			jsonx.MustMarshal(object{"providers": object{"eval": provider}})),
	)
}
