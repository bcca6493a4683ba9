// Package preferences keeps Studio's own settings.
package preferences

import (
	"context"

	"archimedes/internal/front/studio/calls"
	"archimedes/internal/front/studio/home"
)

// Values are the preferences in force.
type Values struct {
	Language              string  `json:"language"`
	Theme                 string  `json:"theme"`
	ChatFontSize          int     `json:"chatFontSize"`
	ChatSendShortcut      string  `json:"chatSendShortcut"`
	ChatMermaidTheme      string  `json:"chatMermaidTheme"`
	ChatBackgroundImage   string  `json:"chatBackgroundImage"`
	ChatBackgroundOpacity float64 `json:"chatBackgroundOpacity"`
}

// Store is safe for concurrent use.
type Store struct {
	changes calls.Changes
}

// New reads nothing yet.
func New(home.Home) *Store { return new(Store) }

// Register adds the methods preferences.*.
func (s *Store) Register(t calls.Table) {
	calls.Stream(t, "preferences.watch", func(ctx context.Context, _ calls.None, send func(Values) error) error {
		return s.changes.Follow(ctx, 0, func() error {
			return send(Values{
				Language: "auto", Theme: "auto", ChatFontSize: 13, ChatSendShortcut: "enter", ChatMermaidTheme: "default",
				ChatBackgroundOpacity: 1,
			})
		})
	})
}
