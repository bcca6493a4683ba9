package editor

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	statusEvery = 1500 * time.Millisecond
	// restEvery is how often a running agent is looked at. No event says that its last subagent has ended.
	restEvery = 250 * time.Millisecond
	// farewell is how long the end of a session waits for the editor to hear of it.
	farewell = time.Second
)

// status is the file that the person last worked in.
type status struct {
	FilePath   string `json:"filePath"`
	LanguageID string `json:"languageId"`
	IsDirty    bool   `json:"isDirty"`
	Selection  span   `json:"selection"`
	Errors     int    `json:"errors"`
	Warnings   int    `json:"warnings"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

func (s status) String() string {
	if s.FilePath == "" {
		return ""
	}
	start, end := s.Selection.Start, s.Selection.End
	place := fmt.Sprintf("%s:%d:%d", filepath.Base(s.FilePath), start.Line+1, start.Character+1)
	if start != end {
		place += fmt.Sprintf("–%d:%d", end.Line+1, end.Character+1)
	}
	if s.IsDirty {
		place += " ●"
	}
	parts := []string{place, s.LanguageID}
	if s.Errors > 0 {
		parts = append(parts, fmt.Sprint("✗", s.Errors))
	}
	if s.Warnings > 0 {
		parts = append(parts, fmt.Sprint("△", s.Warnings))
	}
	return strings.Join(parts, " ")
}

func (e *editor) showStatus(ctx context.Context) {
	for shown := ""; ctx.Err() == nil; {
		now, _ := call[status](ctx, e.bridge, "getStatus", nil) // an editor that is gone has no file
		if text := now.String(); text != shown {
			shown = text
			e.host.SetStatus(text)
		}
		wait(ctx, time.After(statusEvery))
	}
}

// reportSession lets the editor list the terminal's session, and open it again after a crash or a reload.
func (e *editor) reportSession() {
	report := func(ctx context.Context, method string, given params) {
		given["terminalId"] = e.bridge.terminal
		_, _ = call[jsonx.Value](ctx, e.bridge, method, given) // the agent works without it
	}
	started := make(chan struct{}, 1)
	plugin.On(e.host, func(*protocol.AgentStart) {
		select {
		case started <- struct{}{}:
		default:
		}
	})
	e.host.Go(func(ctx context.Context) {
		info := e.host.Info()
		report(ctx, "reportTerminalSession", params{"sessionFile": info.SessionFile, "sessionId": info.SessionID})
		for wait(ctx, started) {
			report(ctx, "reportSessionStatus", params{"status": "running"})
			for ctx.Err() == nil && e.host.Info().Running {
				wait(ctx, time.After(restEvery))
			}
			report(ctx, "reportSessionStatus", params{"status": "idle"})
		}
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
		defer cancel()
		report(last, "reportSessionStatus", params{"status": "closed"})
	})
}

// wait reports false if ctx ends first.
func wait[T any](ctx context.Context, signal <-chan T) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}
