package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
)

const (
	// keptBytes of what a server prints besides messages explain why it failed.
	keptBytes     = 1 << 10
	maxDebugBytes = 256 << 10
	// lastWords is how long a server's exit and the end of its output may be apart.
	lastWords = 300 * time.Millisecond
)

func (c *connection) dialStdio() (*mcp.ClientSession, error) {
	spec := c.server.spec
	env, own := spec.Place.Env, environ.Env(nil)
	for name, typed := range spec.Server.Env {
		value, err := c.expand(typed, isSecretName(name))
		if err != nil {
			return nil, fmt.Errorf("env.%s: %w", name, err)
		}
		c.server.pool.noteSecret(name, value)
		env = env.With(name, value)
		own = own.With(name, value)
	}
	dir, err := c.expandWord(env, "cwd", spec.Dir)
	if err != nil {
		return nil, err
	}
	dir = env.Abs(spec.WorkDir, dir)
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("cwd: %w", err)
	}
	args, err := c.commandLine(env, dir)
	if err != nil {
		return nil, err
	}
	if inherit := c.server.pool.Inherit; inherit != nil {
		env = append(inherit(env), own...) // the last of a name counts
	}
	return c.greet(func() (_ mcp.Transport, err error) {
		c.hangUp()
		p := &process{conn: c, writing: make(chan struct{}, 1)}
		p.Service, err = shell.StartService(args, dir, env, stderr{p})
		if err != nil {
			return nil, err
		}
		c.hangUp = p.Stop
		return p, nil
	})
}

// commandLine starts with the program's path.
func (c *connection) commandLine(env environ.Env, dir string) ([]string, error) {
	spec := c.server.spec
	program, err := c.expandWord(env, "command", spec.Command)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(program, `/\`) {
		program, _ = exec.LookPath(env.Abs(dir, program))
	} else {
		program = env.Program(program)
	}
	if program == "" && strings.Contains(spec.Command, " ") {
		return nil, errors.New(`there is no such program; "command" takes the program alone, and "args" the rest`)
	} else if program == "" {
		return nil, fmt.Errorf("there is no program %s", spec.Command)
	}
	args := []string{program}
	for _, typed := range spec.Args {
		arg, err := c.expandWord(env, "args", typed)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

// process is the stdio transport. The SDK's gives up at the first line that is no message, and many servers log there.
type process struct {
	*shell.Service
	conn    *connection
	lines   *bufio.Scanner
	writing chan struct{}
	// failure is kept because the SDK hands a later call only its text, inside words of its own.
	failure atomic.Pointer[error]

	mu sync.Mutex
	// said is the end of its stderr, and noise that of the lines on stdout that were no messages.
	said, noise []byte
	debugged    int
}

func (p *process) Connect(context.Context) (mcp.Connection, error) {
	p.lines = bufio.NewScanner(p.Output)
	p.lines.Buffer(nil, maxMessageBytes)
	p.conn.process.Store(p)
	go func() {
		select {
		case <-p.Exited:
			time.AfterFunc(lastWords, p.Stop) // a child of its own may hold the pipe open
		case <-p.conn.ctx.Done():
			p.Stop()
		}
	}()
	return p, nil
}

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for skipped := 0; p.lines.Scan(); {
		line := p.lines.Bytes()
		if message := messageIn(line); message != nil {
			return message, nil
		}
		p.keep(&p.noise, line, "\n")
		skipped += len(line) + 1
		if skipped > maxMessageBytes {
			return nil, p.fail(fmt.Errorf("it printed over %d MB that is not MCP", maxMessageBytes>>20))
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, p.fail(errTooLarge)
	}
	return nil, p.gone()
}

// messageIn returns nil for noise. A prompt or a spinner may have left the line unfinished before an answer; a request
// after other text is the server's log of one of ours.
func messageIn(line []byte) jsonrpc.Message {
	if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
		if message, err := jsonrpc.DecodeMessage(mend(bytes.Clone(line))); err == nil {
			return message
		}
	}
	if start := bytes.Index(line, []byte(`{"`)); start > 0 {
		message, _ := jsonrpc.DecodeMessage(mend(bytes.Clone(line[start:])))
		if answer, ok := message.(*jsonrpc.Response); ok {
			return answer
		}
	}
	return nil
}

// Write gives up on a server that has stopped reading when ctx does. The message is still written whole, or not at all.
func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := p.Input.Write(append(line, '\n'))
		<-p.writing
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return p.gone()
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close does not wait: the SDK calls it under a lock.
func (p *process) Close() error {
	go p.Stop()
	return nil
}

func (p *process) SessionID() string { return "" }

func (p *process) gone() error {
	select {
	case <-p.Exited:
		return p.fail(fmt.Errorf("the server ended (%s)%s", p.Ending(), p.printed()))
	case <-time.After(2 * lastWords):
		return p.fail(fmt.Errorf("the server closed its end of the connection%s", p.printed()))
	}
}

func (p *process) fail(err error) error {
	p.failure.CompareAndSwap(nil, &err)
	return transportError{err}
}

func (p *process) keep(kept *[]byte, text []byte, end string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// More is kept than shown, so that a secret is not cut in two before it is taken out.
	const room = 8 * keptBytes
	*kept = append(append(*kept, text[max(0, len(text)-room):]...), end...)
	if len(*kept) > 2*room {
		*kept = append((*kept)[:0], (*kept)[len(*kept)-room:]...)
	}
}

// printed returns the server's last words as the end of a sentence, or "".
func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := p.conn.secrets.without(cmp.Or(string(bytes.TrimSpace(p.said)), string(bytes.TrimSpace(p.noise))))
	if len(text) > keptBytes {
		text = "…" + text[len(text)-keptBytes:]
	}
	if text == "" {
		return ""
	}
	return "; it printed: " + strings.ToValidUTF8(text, "")
}

type stderr struct{ *process }

func (s stderr) Write(text []byte) (int, error) {
	s.keep(&s.said, text, "")
	if server := s.conn.server; server.spec.Debug && s.debugged < maxDebugBytes {
		shown := s.conn.secrets.without(strings.TrimSpace(string(text)))
		s.debugged += len(text)
		if s.debugged >= maxDebugBytes {
			shown += "\n(no more of this is shown)"
		}
		server.printed(shown)
	}
	return len(text), nil
}
