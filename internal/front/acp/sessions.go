package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/store/session"
	"archimedes/internal/term"
)

const pageSize = 50

func (a *agent) NewSession(ctx context.Context, request sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	c, err := a.open(ctx, request.Cwd, request.McpServers, func(workDir string) (*session.Session, error) {
		return a.emptySession(workDir, ""), nil
	})
	if err != nil {
		return sdk.NewSessionResponse{}, a.reported(err)
	}
	a.unsaved.add(string(c.id))
	now := c.currentChoices()
	return sdk.NewSessionResponse{SessionId: c.id, Modes: now.modes(), ConfigOptions: now.options()}, nil
}

func (a *agent) LoadSession(ctx context.Context, request sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	c, err := a.open(ctx, request.Cwd, request.McpServers, a.stored(request.SessionId))
	if err != nil {
		return sdk.LoadSessionResponse{}, a.reported(err)
	}
	c.locked(c.feed.replay)
	now := c.currentChoices()
	return sdk.LoadSessionResponse{Modes: now.modes(), ConfigOptions: now.options()}, nil
}

func (a *agent) ResumeSession(
	ctx context.Context, request sdk.ResumeSessionRequest,
) (sdk.ResumeSessionResponse, error) {
	c, err := a.open(ctx, request.Cwd, request.McpServers, a.stored(request.SessionId))
	if err != nil {
		return sdk.ResumeSessionResponse{}, a.reported(err)
	}
	now := c.currentChoices()
	return sdk.ResumeSessionResponse{Modes: now.modes(), ConfigOptions: now.options()}, nil
}

func (a *agent) emptySession(workDir, id string) *session.Session {
	return session.New(session.Spec{ID: id, WorkDir: workDir, Dir: a.home.Store(workDir).DirFor(workDir)})
}

// stored opens a session that an editor knows. One that is open here starts anew, since it may be given other servers.
func (a *agent) stored(id sdk.SessionId) func(workDir string) (*session.Session, error) {
	return func(workDir string) (*session.Session, error) {
		missing := refusal(codeNotFound, fmt.Sprintf("%s has no saved session %s", workDir, id))
		open, _ := a.chat(id)
		if open != nil && open.workDir != workDir {
			return nil, missing
		}
		if err := a.close(id); err != nil {
			return nil, err
		}
		for file := range a.home.Store(workDir).Recent(workDir) {
			if file.Header.ID == string(id) {
				return session.Resume(file.Path, workDir, true)
			}
		}
		if open == nil && !a.unsaved.has(string(id)) {
			return nil, missing
		}
		return a.emptySession(workDir, string(id)), nil
	}
}

// open takes the context of the request, whose end says that the response has been written.
func (a *agent) open(
	request context.Context, workDir string, given []sdk.McpServer, find func(workDir string) (*session.Session, error),
) (*chat, error) {
	if info, err := os.Stat(workDir); !filepath.IsAbs(workDir) || err != nil || !info.IsDir() {
		return nil, refusal(codeInvalid, fmt.Sprintf("cwd must be the absolute path of a directory, not %q", workDir))
	}
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.ended {
		return nil, errClosed
	}
	s, err := find(filepath.Clean(workDir))
	if err != nil {
		return nil, err
	}
	definitions, problems := definitionsOf(given)
	header := s.Header()
	engine := a.home.Start(s, definitions)
	c := newChat(a, header, Engine{Conn: engine.Conn, Plugins: engine.Plugins, Close: func() error {
		defer a.unsaved.settle(s)
		return engine.Close()
	}})
	for _, problem := range problems {
		c.note(problem.Error())
	}
	if err := c.greet(request); err != nil {
		return nil, errors.Join(err, c.engine.Close())
	}
	a.chats.Store(c.id, c)
	context.AfterFunc(request, c.release)
	return c, nil
}

func (a *agent) CloseSession(_ context.Context, request sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	return sdk.CloseSessionResponse{}, a.reported(a.close(request.SessionId))
}

// close is for a caller that holds opening.
func (a *agent) close(id sdk.SessionId) error {
	found, open := a.chats.LoadAndDelete(id)
	if !open {
		return nil
	}
	c := found.(*chat)
	c.cancelTurn()
	err := c.engine.Close()
	<-c.client.Done()
	return err
}

func (a *agent) chat(id sdk.SessionId) (*chat, error) {
	if c, open := a.chats.Load(id); open {
		return c.(*chat), nil
	}
	return nil, refusal(codeNotFound, fmt.Sprintf("the session %s is not open", id))
}

// ListSessions has the number of sessions to pass over as its cursor.
func (a *agent) ListSessions(_ context.Context, request sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	page := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	workDir, first, seen := "", 0, 0
	if request.Cwd != nil {
		workDir = filepath.Clean(*request.Cwd)
	}
	if request.Cursor != nil {
		var err error
		first, err = strconv.Atoi(*request.Cursor)
		if err != nil || first < 0 {
			return page, refusal(codeInvalid, "the cursor is not one that a list gave")
		}
	}
	for file := range a.home.Store(workDir).Recent(workDir) {
		seen++
		if seen <= first {
			continue
		}
		if len(page.Sessions) == pageSize {
			page.NextCursor = new(strconv.Itoa(first + pageSize))
			break
		}
		page.Sessions = append(page.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(file.Header.ID), Cwd: file.Header.WorkDir,
			Title:     new(fmt.Sprintf("%.100s", term.OneLine(file.Title()))),
			UpdatedAt: new(file.Modified.UTC().Format(time.RFC3339)),
		})
	}
	return page, nil
}
