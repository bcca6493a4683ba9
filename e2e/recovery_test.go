//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func TestBrokenStreamsAreRetriedAndForgotten(t *testing.T) {
	for provider := range providers {
		t.Run(provider, func(t *testing.T) {
			w := newWorld(t)
			w.settings(object{"httpIdleTimeoutMs": 1000, "retry": object{"baseDelayMs": 1, "maxRetries": 6}})
			w.model.Play(scripted.Step{Text: "cut", Cut: true}, scripted.Step{Text: "broke", StreamError: true},
				scripted.Step{Text: "stalled", Stall: true}, scripted.Step{Status: http.StatusTooManyRequests}, say("whole"))
			got := w.run("--model", provider+"/m", "-p", "hi")
			assert.Equal(t, "whole\n", got.stdout)
			assert.Contains(t, got.stderr, "retry 4 of 6")
			assert.Len(t, w.lastRequest().Messages, 1)
		})
	}
}

func TestWhatCannotPassIsNotRetried(t *testing.T) {
	w := newWorld(t)
	w.model.Play(scripted.Step{Status: http.StatusBadRequest},
		scripted.Step{Status: http.StatusTooManyRequests, Body: `{"error":{"code":"insufficient_quota","message":"pay up"}}`})
	assert.Contains(t, w.run("-p", "hi").stderr, "400")
	assert.Contains(t, w.run("-p", "hi").stderr, "pay up")
	assert.Len(t, w.model.Requests(), 2)
}

func TestRetriesEnd(t *testing.T) {
	w := newWorld(t)
	w.model.Respond(func(scripted.Request) scripted.Step { return scripted.Step{Status: http.StatusBadGateway} })
	records := w.rpc(archimedes).prompt("hi")
	assert.Equal(t, []string{"1", "2", "4"}, each(ofType(records, "auto_retry_start"), "delayMs"))
	assert.Equal(t, []string{"true", "true", "true", "false"}, each(ofType(records, "agent_end"), "willRetry"))
	assert.Contains(t, at(ofType(records, "auto_retry_end"), "0.finalError"), "502")
}

func TestALongRetryAfterIsCappedAndCancellable(t *testing.T) {
	w := newWorld(t)
	w.model.Play(scripted.Step{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3600"}}})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "hi")
	assert.InDelta(t, 60_000, c.until("auto_retry_start")["delayMs"], 0)
	c.send("abort_retry")
	assert.Equal(t, false, c.until("auto_retry_end")["success"])
	c.until("agent_settled")
	c.prompt("again")
}

func TestIncompleteCallsNeverRun(t *testing.T) {
	w := newWorld(t)
	w.model.Play(call("write", scripted.RawArgs(`{"path":"a","content":"ab`)),
		scripted.Step{Length: true, Calls: []scripted.Call{{Name: "write", Args: object{"path": "a", "content": "ab"}}}})
	records := w.rpc(archimedes).prompt("write")
	assert.Equal(t, []string{"true", "true"}, each(ofType(records, "tool_execution_end"), "isError"))
	assert.NoFileExists(t, w.path("a"))
}

// threeCalls starts a turn whose first call hangs, and returns that command's process id.
func threeCalls(w *world, args ...string) (*client, int) {
	w.model.Play(scripted.Step{Thinking: "plan", Calls: []scripted.Call{
		{Name: "bash", Args: object{"command": "echo $$; tail -f /dev/null; touch next"}},
		{Name: "write", Args: object{"path": "second", "content": ""}},
		{Name: "read", Args: object{"path": "third"}},
	}})
	c := w.rpc(archimedes, args...)
	c.do("prompt", "message", "go")
	for {
		printed, _ := at(c.until("tool_execution_update"), "partialResult.content.0.text").(string)
		if pid, err := strconv.Atoi(strings.TrimSpace(printed)); err == nil {
			return c, pid
		}
	}
}

func requireGone(t *testing.T, pid int) {
	require.Eventually(t, func() bool { return syscall.Kill(pid, 0) != nil }, patience, 5*time.Millisecond)
}

func TestEveryWayToStopLeavesAValidHistory(t *testing.T) {
	signal := func(signal syscall.Signal) func(*testing.T, *client, int) {
		return func(t *testing.T, c *client, _ int) {
			require.NoError(t, c.cmd.Process.Signal(signal))
			assert.Equal(t, 128+int(signal), c.wait())
		}
	}
	for name, stop := range map[string]func(t *testing.T, c *client, shell int){
		"abort":     func(_ *testing.T, c *client, _ int) { c.do("abort"); c.quit() },
		"hang-up":   signal(syscall.SIGHUP),
		"terminate": signal(syscall.SIGTERM),
		"end of input": func(t *testing.T, c *client, _ int) {
			assert.Zero(t, c.quit())
		},
		"kill": func(t *testing.T, c *client, shell int) {
			require.NoError(t, c.cmd.Process.Kill())
			c.wait()
			_ = syscall.Kill(-shell, syscall.SIGKILL) // a killed agent can reap nothing
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c, shell := threeCalls(w, "--model", "messages/m")
			stop(t, c, shell)
			if name != "kill" {
				requireGone(t, shell)
			}
			assert.NoFileExists(t, w.path("next"))
			assert.NoFileExists(t, w.path("second"))

			for provider := range providers {
				w.succeed("--fork", w.sessions()[0], "--model", provider+"/m", "-p", "go on")
				var roles []string
				for _, message := range w.lastRequest().Messages {
					roles = append(roles, message.Role)
				}
				assert.Equal(t, []string{"user", "assistant", "tool", "tool", "tool", "user"}, roles, provider)
			}
		})
	}
}

func TestTypedTextSurvivesAnEarlyExit(t *testing.T) {
	w := newWorld(t)
	w.model.Play(scripted.Step{Thinking: "only thought", Hold: make(chan struct{})})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "my long prompt")
	c.until("message_update")
	assert.Contains(t, w.read(w.sessions()[0]), "my long prompt", "it is saved before the reply")
	c.do("follow_up", "message", "and a queued one")
	c.quit()

	w.succeed("-c", "-p", "still there?")
	assert.Equal(t, []scripted.Message{
		{Role: "user", Text: "my long prompt"}, {Role: "user", Text: "and a queued one"}, {Role: "user", Text: "still there?"},
	}, w.lastRequest().Messages)
}

func TestAClosedStdoutStopsTheWork(t *testing.T) {
	w := newWorld(t)
	w.model.Play(call("bash", object{"command": "echo $$ > pid; while :; do echo more; sleep .05; done"}))
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	cmd := w.command(archimedes, "--mode", "json", "go")
	cmd.Stdout = writer
	require.NoError(t, cmd.Start())
	require.NoError(t, writer.Close())
	var pid int
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(w.path("pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	}, patience, 5*time.Millisecond)

	require.NoError(t, reader.Close())
	require.EqualError(t, cmd.Wait(), "exit status 1")
	requireGone(t, pid)
}
