// Package settings serves Studio's settings pages.
package settings

import (
	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/front/studio/settings/general"
	"archimedes/internal/front/studio/settings/library"
	"archimedes/internal/front/studio/settings/mcp"
	"archimedes/internal/front/studio/settings/providers"
	"archimedes/internal/front/studio/settings/secrets"
	"archimedes/internal/sys/calls"
)

// Register adds the methods. They call saved after each write that engines should take up.
func Register(t calls.Table, h home.Home, saved func(), extensionFailure func(path string) string) {
	files := edit.Files{Home: h, Secrets: secrets.NewMasker(), Saved: saved, ExtensionFailure: extensionFailure}
	providers.Register(t, files)
	library.Register(t, files)
	mcp.Register(t, files)
	general.Register(t, files)
}
