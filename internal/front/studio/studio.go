// Package studio is the front end for pages: it serves the web app, and the methods that the app calls.
package studio

import (
	"archimedes/internal/front/studio/calls"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/preferences"
	"archimedes/internal/front/studio/settings"
)

// Studio serves any number of pages.
type Studio struct {
	// Methods are what pages may call.
	Methods calls.Table
}

// New touches no file and starts nothing.
func New(h home.Home) *Studio {
	s := &Studio{Methods: calls.Table{}}
	preferences.New(h).Register(s.Methods)
	settings.Register(s.Methods, h, func() {})
	return s
}
