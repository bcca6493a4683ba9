package editor

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

const statusEvery = 1500 * time.Millisecond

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

// wait reports false if ctx ends first.
func wait[T any](ctx context.Context, signal <-chan T) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}
