// Package acp serves editors over the Agent Client Protocol, with an engine for each of their sessions.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/client"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// Home is what the command line provides. Its functions may be called from any goroutine.
type Home struct {
	Version string
	// Store knows where the sessions of a project lie, or those of all projects for "".
	Store func(workDir string) session.Store
	// UnsavedDir is where the ids of sessions that have no file yet are kept.
	UnsavedDir string
	// HasCredentials reports whether any model can be asked.
	HasCredentials func() bool
	// Start runs an engine that has the editor's MCP servers beside the user's.
	Start func(s *session.Session, given []*servers.Server) Engine
}

// Engine is one that runs. Close ends its work, and then closes Conn.
type Engine struct {
	Conn  protocol.Conn
	Close func() error
	// Plugins are all that it may run.
	Plugins manifest.List
}

// agent answers the editor's requests, each on its own goroutine.
type agent struct {
	home   Home
	editor *sdk.AgentSideConnection
	// showsForms says that the editor takes elicitation requests.
	showsForms atomic.Bool
	// hasTerminal says that it can run a sign-in in a terminal.
	hasTerminal atomic.Bool
	unsaved     unsaved
	chats       sync.Map // sdk.SessionId → *chat

	// opening is held while a chat opens or closes, and guards ended.
	opening sync.Mutex
	ended   bool
}

// Serve returns once the input or ctx has ended, and all work with it. out is a file because those keep
// concurrent writes apart.
func Serve(ctx context.Context, home Home, in io.Reader, out *os.File) error {
	a := &agent{home: home, unsaved: unsaved(home.UnsavedDir)}
	messages, feed := io.Pipe()
	a.editor = sdk.NewAgentSideConnection(a, out, messages)
	a.editor.SetLogger(slog.New(slog.DiscardHandler)) // it would log whole messages, with any keys in them
	failed := make(chan error, 1)
	go func() {
		failed <- screen(in, feed, out)
		_ = feed.Close()
	}()
	var err error
	select {
	case <-ctx.Done():
	case <-a.editor.Done():
		_ = messages.Close()
		select {
		case err = <-failed:
		default:
			err = errors.New("the editor sent more notifications than can be queued")
		}
	}
	return errors.Join(err, a.closeAll())
}

func (a *agent) closeAll() error {
	a.opening.Lock()
	defer a.opening.Unlock()
	a.ended = true
	var closing []chan error
	for _, c := range a.chats.Range {
		closed := make(chan error, 1)
		closing = append(closing, closed)
		go func() { closed <- c.(*chat).engine.Close() }()
	}
	var errs []error
	for _, closed := range closing {
		errs = append(errs, <-closed)
	}
	return errors.Join(errs...)
}

func (a *agent) Initialize(_ context.Context, request sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	elicitation := request.ClientCapabilities.Elicitation
	a.showsForms.Store(elicitation != nil && elicitation.Form != nil)
	a.hasTerminal.Store(request.ClientCapabilities.Auth.Terminal)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "archimedes", Title: new("Archimedes"), Version: a.home.Version},
		AuthMethods:     a.authMethods(),
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: new(sdk.SessionListCapabilities), Resume: new(sdk.SessionResumeCapabilities),
				Close: new(sdk.SessionCloseCapabilities),
			},
		},
	}, nil
}

// Logout is not advertised, nor is DeleteSession; the SDK's interface has them all the same.
func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

// The error codes of JSON-RPC and ACP.
const (
	codeAuth     = -32000
	codeNotFound = -32002
	codeInvalid  = -32602
	codeInternal = -32603
	codeParse    = -32700
)

// refusal has its reason as the message, which is the part that editors show.
func refusal(code int, reason string) error { return sdk.NewRequestError(code, reason, nil) }

// reported gives an error the code that fits it.
func (a *agent) reported(err error) error {
	switch _, coded := errors.AsType[*sdk.RequestError](err); {
	case err == nil, coded, errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, client.ErrClosed):
		err = errClosed
	case errors.Is(err, models.ErrNoModel):
		return a.needsSignIn("No model is set up")
	case llm.FaultOf(err) == llm.Unauthorized:
		return a.needsSignIn(err.Error())
	}
	return refusal(codeInternal, err.Error())
}
