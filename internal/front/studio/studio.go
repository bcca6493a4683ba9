// Package studio is the front end for pages: it serves the web app, and the methods that the app calls.
package studio

import (
	"context"

	"archimedes/internal/front/studio/chats"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/preferences"
	"archimedes/internal/front/studio/settings"
	"archimedes/internal/sys/calls"
)

// Studio serves any number of pages.
type Studio struct {
	// Methods are what pages may call.
	Methods calls.Table
	chats   *chats.Chats
}

// About is the program that serves.
type About struct {
	Version  string `json:"version"`
	AgentDir string `json:"agentDir"`
}

// New touches no file and starts nothing.
func New(h home.Home) *Studio {
	s := &Studio{Methods: calls.Table{}, chats: chats.New(h)}
	s.chats.Register(s.Methods)
	preferences.New(h).Register(s.Methods)
	settings.Register(s.Methods, h, s.chats.Reload, s.chats.ExtensionFailure)
	calls.Handle(s.Methods, "studio.about", func(context.Context, calls.None) (About, error) {
		return About{h.Version, h.AgentDir}, nil
	})
	return s
}

// Close stops all runs, and saves what is unsaved.
func (s *Studio) Close() error { return s.chats.Close() }
