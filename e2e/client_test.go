//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

// client drives an agent in RPC mode, knowing nothing of our types.
type client struct {
	*world
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr bytes.Buffer
	// seen holds every record read so far.
	seen  []object
	calls int
}

func (w *world) rpc(agent program, args ...string) *client {
	return w.serve(w.command(agent, append([]string{"--mode", "rpc"}, args...)...))
}

// serve starts a command that speaks RPC.
func (w *world) serve(cmd *exec.Cmd) *client {
	c := &client{world: w, cmd: cmd}
	c.cmd.Stderr = &c.stderr
	stdout, err := c.cmd.StdoutPipe()
	require.NoError(w.t, err)
	c.stdout = bufio.NewReader(stdout)
	c.stdin, err = c.cmd.StdinPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, c.cmd.Start())
	w.t.Cleanup(func() { _ = c.cmd.Wait() })
	return c
}

// send writes a command with members given as name, value, name, value, and returns its id.
func (c *client) send(kind string, members ...any) string {
	c.calls++
	record := object{"type": kind, "id": strconv.Itoa(c.calls)}
	for i := 0; i < len(members); i += 2 {
		record[members[i].(string)] = members[i+1]
	}
	require.NoError(c.t, json.NewEncoder(c.stdin).Encode(record))
	return record["id"].(string)
}

// until reads on to the next record of a type, or of any.
func (c *client) until(kind string) object {
	c.t.Helper()
	for {
		line, err := c.stdout.ReadBytes('\n')
		if err != nil {
			c.t.Fatalf("the agent ended (%v) before a %s.\nIts last records: %s\nIts stderr: %s", c.cmd.Wait(), kind, c.lastTypes(), &c.stderr)
		}
		var record object
		require.NoError(c.t, json.Unmarshal(line, &record), "stdout is for records alone")
		c.seen = append(c.seen, record)
		if record["type"] == kind || kind == "" {
			return record
		}
	}
}

func (c *client) lastTypes() (types []any) {
	for _, record := range c.seen[max(len(c.seen)-40, 0):] {
		types = append(types, record["type"])
	}
	return types
}

// response reads on to the response with an id.
func (c *client) response(id string) object {
	c.t.Helper()
	for {
		if record := c.until("response"); record["id"] == id {
			return record
		}
	}
}

// do sends a command that must succeed, and returns its data. It reads past the events before the response, so a test
// that awaits what a command sets off uses send, unless the response is sure to come first.
func (c *client) do(kind string, members ...any) any {
	c.t.Helper()
	response := c.response(c.send(kind, members...))
	require.Equal(c.t, true, response["success"], response)
	return response["data"]
}

// refusal sends a command that must fail, and returns the reason.
func (c *client) refusal(kind string, members ...any) string {
	c.t.Helper()
	response := c.response(c.send(kind, members...))
	require.Equal(c.t, false, response["success"], response)
	return response["error"].(string)
}

// prompt returns the records of a run, up to its settling.
func (c *client) prompt(message string) []object {
	c.t.Helper()
	start := len(c.seen)
	c.do("prompt", "message", message)
	c.until("agent_settled")
	return c.seen[start:]
}

// quit closes stdin and returns the exit code.
func (c *client) quit() int {
	require.NoError(c.t, c.stdin.Close())
	return c.wait()
}

func (c *client) wait() int {
	_, _ = io.Copy(io.Discard, c.stdout)
	_ = c.cmd.Wait()
	return c.cmd.ProcessState.ExitCode()
}

// at follows a dotted path of keys and indexes, of which negative ones count from the end. It is nil off the path.
func at(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case object:
			value = container[step]
		case []any:
			index, err := strconv.Atoi(step)
			if index < 0 {
				index += len(container)
			}
			if err != nil || index < 0 || index >= len(container) {
				return nil
			}
			value = container[index]
		default:
			return nil
		}
	}
	return value
}

// each returns what is at a path in each element of a list, as text.
func each(list any, path string) (values []string) {
	for _, element := range list.([]any) {
		values = append(values, fmt.Sprint(at(element, path)))
	}
	return values
}

// ofType picks records by their type.
func ofType(records []object, kind string) (picked []any) {
	for _, record := range records {
		if record["type"] == kind {
			picked = append(picked, record)
		}
	}
	return picked
}
