package lsp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"archimedes/internal/agent/tools/problems"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
)

const (
	// tsserverCommand is how TypeScript's server can be asked for errors. Its pushes do not say when they are complete.
	tsserverCommand = "typescript.tsserverRequest"
	// These errors mean "ask again".
	contentModified, serverCancelled = -32801, -32802
	retryPause                       = 100 * time.Millisecond
	maxComplaintBytes                = 300
)

// launch is all that it takes to start a server.
type launch struct {
	Spec
	program, root string
	env           environ.Env
	// policy is nil where there is no sandbox.
	policy *sandbox.Policy
}

// conn is the line to one process of a server.
type conn struct {
	launch
	rpc  *jsonrpc2.Conn
	feed *feed
	// pulls says that errors can be asked for. A server may announce that at any time.
	pulls        atomic.Bool
	asksTSServer bool

	kill context.CancelFunc
	// exited is closed when the process has gone, and ending then says how.
	exited chan struct{}
	ending error
}

// dial starts a process, which ends with ctx. The caller must initialize it.
func dial(ctx context.Context, l launch) (_ *conn, err error) {
	temp, err := os.MkdirTemp(l.env.Get("TMPDIR"), "archimedes-lsp-")
	if err != nil {
		return nil, err
	}
	stdin, input, inputErr := os.Pipe()
	output, stdout, outputErr := os.Pipe()
	complaints, stderr, complaintsErr := os.Pipe()
	defer closeAll(stdin, stdout, stderr)
	tidy := func() {
		closeAll(input, output, complaints)
		_ = os.RemoveAll(temp)
	}
	c := &conn{launch: l, feed: newFeed(), exited: make(chan struct{})}
	ctx, c.kill = context.WithCancel(ctx)
	var wait func() int
	err = errors.Join(inputErr, outputErr, complaintsErr)
	if err == nil {
		wait, err = shell.StartServer(ctx, &exec.Cmd{
			Path: l.program, Args: append([]string{l.program}, l.Command[1:]...), Dir: l.root,
			Env: l.environment(l.env, temp).With("PWD", l.root), Stdin: stdin, Stdout: stdout, Stderr: stderr,
		}, l.policy)
	}
	if err != nil {
		c.kill()
		tidy()
		return nil, err
	}
	stream := jsonrpc2.NewBufferedStream(pipes{output, input}, jsonrpc2.VSCodeObjectCodec{})
	c.rpc = jsonrpc2.NewConn(ctx, stream, c, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	lastWords := make(chan string, 1)
	go func() { lastWords <- ending(complaints) }()
	go func() {
		defer close(c.exited)
		code := wait()
		c.kill()
		_ = complaints.SetReadDeadline(time.Now().Add(retryPause))
		c.ending = errors.New(strings.TrimSuffix(fmt.Sprintf("it ended with code %d: %s", code, <-lastWords), ": "))
		tidy()
	}()
	return c, nil
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// ending reads a log to its end, and returns as one line the start of a Go panic, or else the last words.
func ending(stream io.Reader) string {
	var kept []byte
	panicked := false
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadSlice('\n')
		if !panicked && (bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))) {
			kept, panicked = slices.Clone(line[:min(len(line), maxComplaintBytes)]), true
		} else if !panicked {
			kept = append(kept, line...)
			kept = kept[max(len(kept)-maxComplaintBytes, 0):]
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return strings.Join(strings.Fields(shell.Clean(kept)), " ")
		}
	}
}

// close returns once the process has gone.
func (c *conn) close() {
	c.kill()
	<-c.exited
}

func (c *conn) initialize(ctx context.Context) error {
	var result struct {
		Capabilities struct {
			DiagnosticProvider     any
			ExecuteCommandProvider struct{ Commands []string }
		}
	}
	// A server in the sandbox cannot signal us, and would take that for our death if it knew our process.
	err := c.call(ctx, "initialize", object{
		"processId": nil, "clientInfo": object{"name": "Archimedes"}, "rootUri": uriOf(c.root),
		"workspaceFolders": c.folders(), "capabilities": clientCapabilities(), "initializationOptions": c.Options,
	}, &result)
	if err != nil {
		return err
	}
	if provider := result.Capabilities.DiagnosticProvider; provider != nil && provider != false {
		c.pulls.Store(true)
	}
	c.asksTSServer = slices.Contains(result.Capabilities.ExecuteCommandProvider.Commands, tsserverCommand)
	c.notify("initialized", object{})
	if len(c.Settings) > 0 {
		c.notify("workspace/didChangeConfiguration", object{"settings": c.Settings})
	}
	return nil
}

func (c *conn) folders() []object {
	return []object{{"uri": uriOf(c.root), "name": filepath.Base(c.root)}}
}

// notify leaves a broken line to the next call.
func (c *conn) notify(method string, params object) {
	_ = c.rpc.Notify(context.Background(), method, params)
}

func (c *conn) call(ctx context.Context, method string, params object, result any) error {
	for {
		err := c.rpc.Call(ctx, method, params, result)
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case !refused:
			return err
		case refusal.Code != contentModified && refusal.Code != serverCancelled:
			return refusedError(refusal.Message)
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// refusedError is the answer of a server that is still in working order.
type refusedError string

func (e refusedError) Error() string { return string(e) }

// canPull reports whether pull works.
func (c *conn) canPull() bool { return c.asksTSServer || c.pulls.Load() }

// pull asks for the errors of an open file.
func (c *conn) pull(ctx context.Context, path string) (found []problems.Problem, err error) {
	if !c.asksTSServer {
		var report struct{ Items []diagnostic }
		err = c.call(ctx, "textDocument/diagnostic", object{"textDocument": documentID(path)}, &report)
		return errorsOf(path, report.Items), err
	}
	for _, kind := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var report struct {
			Body []struct {
				Start          struct{ Line int }
				Text, Category string
			}
		}
		params := object{"command": tsserverCommand, "arguments": []any{kind, object{"file": uriOf(path)}}}
		if err := c.call(ctx, "workspace/executeCommand", params, &report); err != nil {
			return nil, err
		}
		for _, d := range report.Body {
			if d.Category == "error" {
				found = append(found, problems.Problem{Path: path, Message: d.Text, Line: d.Start.Line - 1})
			}
		}
	}
	return found, nil
}

// incoming has the members of all that we understand of a server's messages.
type incoming struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version"`
	Diagnostics []diagnostic `json:"diagnostics"`
	Token       any          `json:"token"`
	Value       struct {
		Kind string `json:"kind"`
	} `json:"value"`
	Quiescent bool `json:"quiescent"`
	Items     []struct {
		Section string `json:"section"`
	} `json:"items"`
	Registrations []struct {
		Method string `json:"method"`
	} `json:"registrations"`
}

// Handle implements jsonrpc2.Handler.
func (c *conn) Handle(ctx context.Context, rpc *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var message incoming
	if request.Params != nil {
		_ = jsonx.UnmarshalLoosely(*request.Params, &message) // what has another shape says nothing
	}
	var answer any
	switch request.Method {
	case "textDocument/publishDiagnostics":
		if path := pathOf(message.URI); path != "" && !c.asksTSServer {
			c.feed.push(path, *cmp.Or(message.Version, new(unversioned)), errorsOf(path, message.Diagnostics))
		}
	case "$/progress":
		// Errors do not wait for clangd's index.
		if token := fmt.Sprint(message.Token); token != "backgroundIndexProgress" {
			c.feed.setWorking(token, message.Value.Kind != "end")
		}
	case "experimental/serverStatus": // rust-analyzer's word for whether it has loaded the project
		c.feed.setWorking(request.Method, !message.Quiescent)
	case "client/registerCapability":
		for _, registered := range message.Registrations {
			c.pulls.CompareAndSwap(false, registered.Method == "textDocument/diagnostic")
		}
	case "workspace/configuration":
		sections := []any{}
		for _, item := range message.Items {
			sections = append(sections, c.setting(item.Section, c.root))
		}
		answer = sections
	case "workspace/workspaceFolders":
		answer = c.folders()
	case "workspace/applyEdit":
		answer = object{"applied": false}
	}
	if !request.Notif {
		// The server may not read before it has written all, and we are its reader.
		go rpc.Reply(ctx, request.ID, answer) //nolint:errcheck // The next call finds a broken line.
	}
}

func (c *conn) isOpen() bool {
	select {
	case <-c.rpc.DisconnectNotify():
		return false
	default:
		return true
	}
}
