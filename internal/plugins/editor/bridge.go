package editor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

const (
	tokenVariable = "PI_VSCODE_BRIDGE_TOKEN"
	patience      = 10 * time.Second
	// maxWait is the longest that the extension waits, for language servers or for a command to pass on.
	maxWait      = 30 * time.Second
	maxReplySize = 64 << 20
)

// Bridge is the line to the VS Code window that started the program.
type Bridge struct {
	url, token string
	client     *http.Client
	// terminal is "" outside a terminal of the extension's.
	terminal    string
	showsStatus bool
}

// Find returns nil if no editor started the program. The environment that it returns lacks the token, so that no
// command of the agent's can drive the editor, or print the token into a session.
func Find(env environ.Env) (*Bridge, environ.Env) {
	url, socket := env.Get("PI_VSCODE_BRIDGE_URL"), env.Get("PI_VSCODE_BRIDGE_SOCKET")
	if env.Get(tokenVariable) == "" || url+socket == "" {
		return nil, env
	}
	transport := new(http.Transport) // it takes no proxy
	if socket != "" {
		url = "http://localhost"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, socket) }
	}
	return &Bridge{
		url: url + "/rpc", token: env.Get(tokenVariable), client: &http.Client{Transport: transport},
		terminal: env.Get("PI_VSCODE_TERMINAL_ID"), showsStatus: env.Get("PI_VSCODE_STATUS_BAR") != "0",
	}, env.Without(tokenVariable)
}

// PassOn puts the token back, for another program that is to host the plugin. The bridge may be nil.
func (b *Bridge) PassOn(env environ.Env) environ.Env {
	if b == nil {
		return env
	}
	return env.With(tokenVariable, b.token)
}

type params map[string]any

func call[Result any](ctx context.Context, b *Bridge, method string, given params) (Result, error) {
	return callWithin[Result](ctx, patience, b, method, given)
}

// await is call for a method in which the extension waits itself.
func await[Result any](ctx context.Context, b *Bridge, method string, given params) (Result, error) {
	return callWithin[Result](ctx, patience+maxWait, b, method, given)
}

func callWithin[Result any](
	ctx context.Context, limit time.Duration, b *Bridge, method string, given params,
) (none Result, _ error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	body := jsonx.MustMarshal(params{"method": method, "params": given})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.url, bytes.NewReader(body))
	if err != nil {
		return none, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Pi-Vscode-Authorization", b.token)
	response, err := b.client.Do(request)
	if err != nil {
		return none, fmt.Errorf("VS Code does not answer: %w", err)
	}
	defer response.Body.Close()

	var reply struct {
		Result Result `json:"result"`
		Error  string `json:"error"`
	}
	body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplySize))
	if err == nil {
		err = jsonx.Unmarshal(body, &reply)
	}
	if response.StatusCode != http.StatusOK {
		return none, errors.New("VS Code: " + cmp.Or(reply.Error, response.Status))
	} else if err != nil {
		return none, fmt.Errorf("VS Code's answer cannot be read: %w", err)
	}
	return reply.Result, nil
}
